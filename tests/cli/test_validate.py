import os
import subprocess
import sys

import pandas as pd
import pytest

import bedside
from bedside.api import progress
from bedside.cli import main
from tests.helpers import simulate


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate(300).rename(columns={"new": "new.v2"}).to_csv("patients.csv", index=False)
    return tmp_path


def run(line):
    return main(line.split())


def test_flags_a_study_file_and_keywords_are_one_study(folder):
    keys = {"outcome": "died", "time": "time", "risk": ["old", "new.v2"], "horizon": {"old": 4, "new.v2": 5}}
    keys |= {
        "harm": {"new.v2": 0.01},
        "cuts": {"level": [45, 55]},
        "thresholds": "0.1:0.3:0.1",
        "bootstrap": 30,
    }
    (folder / "study.toml").write_text(
        'data = "patients.csv"\noutcome = "died"\ntime = "time"\nrisk = ["old", "new.v2"]\nbootstrap = 999\n'
        'horizon = {old = 4, "new.v2" = 5}\nharm."new.v2" = 0.01\n'
        "cuts.level = [45, 55]\nthresholds = [0.1, 0.2, 0.3]"
    )

    assert run("validate study.toml --bootstrap 30 --format csv --out file") == 0
    assert (
        run(
            "validate patients.csv --outcome died --time time --risk old --risk new.v2 --horizon.old 4 "
            "--horizon.new.v2 5 --harm.new.v2 0.01 --cuts.level 45 --cuts.level 55 --thresholds 0.1:0.3:0.1 "
            "--bootstrap 30 --format csv"
        )
        == 0
    )

    expected = bedside.validate("patients.csv", **keys).estimates
    for out in ("file", "bedside-results"):
        pd.testing.assert_frame_equal(bedside.load(out).estimates, expected)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("patients.csv --outcome y --risk level", "level"),
        ("patients.csv --outcome y --risk old --treshold 0.1", "--thresholds"),
        ("patients.csv --outcome y --outcome died --risk old", "`outcome`"),
        ("patients.csv --outcome y --risk old --harm 0.1", "--harm.NAME"),
        ("patients.csv --outcome y --risk old --out patients.csv", "Cannot write"),
        ("absent.csv --outcome y --risk old", "absent.csv"),
        ("absent.toml", "absent.toml"),
        ("", "requires an argument"),
    ],
)
def test_bad_input_ends_in_status_2_with_one_message_and_nothing_written(folder, capsys, flags, cause):
    assert run(f"validate {flags} --format csv") == 2

    printed = capsys.readouterr()
    assert cause in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert [path.name for path in folder.iterdir()] == ["patients.csv"]


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--require auc>=0.6", 0),
        ("--require auc>=0.75", 4),
        ("--require auc>=0.75 --require brier<=0.01", 3),
        ("--min-sensitivity 0.99 --min-specificity 0.99", 3),
    ],
)
def test_the_exit_status_tells_how_the_requirements_stand(folder, flags, status):
    assert (
        run(f"validate patients.csv --outcome y --risk new.v2 --bootstrap 0 --format csv {flags}") == status
    )
    assert (folder / "bedside-results/estimates.csv").exists()


def test_reports_come_from_a_saved_result_without_the_data(folder):
    run("validate patients.csv --outcome y --risk old --thresholds 0.2 --bootstrap 50 --audience clinician")
    (folder / "patients.csv").unlink()

    assert run("report bedside-results --out again") == 0
    assert run("report bedside-results --audience technical") == 0

    page = "clinician.html"
    assert (folder / "again" / page).read_bytes() == (folder / "bedside-results" / page).read_bytes()
    assert {"technical.html", page, "estimates.csv"} <= {
        path.name for path in (folder / "bedside-results").iterdir()
    }


@pytest.mark.parametrize("name", bedside.examples.DEMOS)
def test_a_demo_leaves_a_study_that_gives_its_result_again(folder, name):
    assert run(f"demo {name} --format csv --out demo") == 0

    command = bedside.examples.DEMOS[name].command
    assert run(f"{command} demo/{name}.toml --format csv --out again") != 2

    tables = [path.name for path in (folder / "again").glob("*.csv")]
    assert tables
    assert all((folder / "again" / t).read_bytes() == (folder / "demo" / t).read_bytes() for t in tables)


def test_a_demo_keeps_an_edited_study(folder):
    (folder / "gbsg.toml").write_text("mine")

    assert run("demo gbsg --format csv --out .") == 0

    assert (folder / "gbsg.toml").read_text() == "mine"


def test_help_starts_with_the_keys_that_every_study_needs(capsys):
    assert run("validate --help") == 0

    printed = capsys.readouterr().out
    places = [printed.index(text) for text in ("─ Arguments", "--out ", "─ Outcome", "─ Models", "--seed")]
    assert places == sorted(places)
    assert "STR" not in printed


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("monitor", "--baseline-until"),
        ("recalibrate", "--method"),
        ("samplesize", "--auc"),
        ("demo", "--format"),
    ],
)
def test_help_shows_a_commands_own_keys_beside_out(command, flag, capsys):
    assert run(f"{command} --help") == 0

    assert flag in capsys.readouterr().out.split("─ Options")[1].split("╰")[0]


def test_help_names_every_demo(capsys):
    assert run("demo --help") == 0

    printed = capsys.readouterr().out
    assert [name for name in bedside.examples.DEMOS if name not in printed] == []


def test_two_values_after_one_flag_are_refused_with_the_mend(capsys):
    assert run("validate patients.csv --outcome died --risk old new.v2") == 2

    assert "'new.v2' belongs to no flag. Repeat a flag" in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    code = "import sys, bedside.cli as c; c.main(['--help'])"
    code += "; print({'pandas', 'numba', 'numpy'} & set(sys.modules))"

    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    assert "validate" in printed
    assert printed.endswith("set()\n")


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_bar_only_once_a_run_is_slow(monkeypatch):
    def shown(patience):
        screen, terminal = os.openpty()
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(progress, "PATIENCE", patience)
        with os.fdopen(terminal, "w") as stream:
            monkeypatch.setattr(sys, "stderr", stream)
            bedside.validate("patients.csv", outcome="y", risk="old", bootstrap=50)
            print("end", file=stream, flush=True)
            printed = os.read(screen, 4096)
        os.close(screen)
        return printed

    assert shown(600).strip() == b"end"
    assert b"Validating" in shown(0)


def test_only_a_run_that_compiles_says_so_in_one_line_even_into_a_pipe(folder):
    command = (
        "-m bedside validate patients.csv --outcome y --risk old --measures auc --bootstrap 0 --format csv"
    )
    cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}

    first, second = (
        subprocess.run(
            [sys.executable, *command.split()], env=cold, capture_output=True, text=True, check=True
        )
        for _ in range(2)
    )

    assert (first.stderr, second.stderr) == (f"bedside: {progress.COMPILING}\n", "")
    assert first.stdout == second.stdout


def test_an_interrupted_run_says_that_nothing_is_lost(monkeypatch, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(bedside, "validate", interrupt)

    assert run("validate patients.csv --outcome y --risk old") == 130
    assert "Earlier results are unchanged" in capsys.readouterr().err
