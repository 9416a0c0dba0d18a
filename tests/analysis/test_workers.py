import os
import subprocess
import sys
from operator import call

import pytest

from bedside.analysis.workers import Workers


def test_workers_answer_from_other_processes_and_end_with_the_work():
    with Workers(2) as workers:
        pids = {workers.call(call, os.getpid) for _ in range(4)}

    assert pids == {process.pid for process in workers.processes}
    assert all(process.returncode is not None for process in workers.processes)


def test_what_a_worker_prints_is_not_taken_for_its_answer(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")

    with Workers(1) as workers:
        answers = workers.call(print, "I1\n."), workers.call(call, os.getpid)

    assert answers == (None, workers.processes[0].pid)


def test_the_work_of_a_killed_worker_is_done_here():
    with Workers(1) as workers:
        workers.processes[0].kill()
        workers.processes[0].wait()

        assert [workers.call(call, os.getpid) for _ in range(2)] == [os.getpid()] * 2


def test_the_work_is_done_here_where_no_process_can_start(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))

    with Workers(2) as workers:
        assert workers.call(call, os.getpid) == os.getpid()


def test_an_error_in_the_work_is_raised_as_it_is():
    with Workers(1) as workers, pytest.raises(ValueError, match="invalid literal"):
        workers.call(int, "many")


def test_a_worker_ends_when_its_pipe_closes_as_it_does_when_its_parent_is_killed():
    with Workers(1) as workers:
        (process,) = workers.processes
        process.stdin.close()

        assert process.wait(60) is not None


def test_a_script_without_a_main_guard_runs_once_and_one_beside_the_data_never(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "subprocess.py").write_text("open('ran', 'w')")
    (tmp_path / "script.py").write_text(
        "import operator, os\n"
        "from bedside.analysis.workers import Workers\n"
        "with Workers(1) as workers:\n"
        "    print(workers.call(operator.call, os.getppid) == os.getpid())\n"
    )

    run = subprocess.run(
        [sys.executable, "../script.py"], cwd=tmp_path / "data", capture_output=True, text=True
    )

    assert (run.stdout, run.stderr) == ("True\n", "")
    assert not (tmp_path / "data" / "ran").exists()
