import errno
import json
from pathlib import Path

import pytest

import bedside
from bedside.result.folder import write_folder
from tests.helpers import simulate

EARLIER = {"estimates.csv": b"old", "technical.docx": b"old", "figures/roc.svg": b"old"}
LATER = {"estimates.csv": b"new", "technical.html": b"new", "technical.docx": b"new"}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_a_run_replaces_its_own_earlier_files_and_no_other(tmp_path):
    write_folder(tmp_path, EARLIER)
    (tmp_path / "notes.txt").write_bytes(b"mine")

    write_folder(tmp_path, LATER)

    found = contents(tmp_path)
    del found["manifest.json"]
    assert found == LATER | {"notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["technical.html", "technical.docx"], ids=["the user's own", "edited since"])
def test_a_users_file_is_never_overwritten(tmp_path, name):
    write_folder(tmp_path, EARLIER)
    (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)

    with pytest.raises(bedside.InputError, match=name):
        write_folder(tmp_path, LATER)

    assert contents(tmp_path) == before


def test_a_manifest_cannot_claim_a_file_outside_its_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "data.csv").write_bytes(b"mine")
    claimed = {"../data.csv": "", str(tmp_path / "data.csv"): ""}
    (tmp_path / "out/manifest.json").write_text(json.dumps({"bedside_files": claimed}))

    write_folder(tmp_path / "out", LATER)

    assert (tmp_path / "data.csv").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("method", "calls", "error", "raised"),
    [
        ("write_bytes", 4, OSError(errno.ENOSPC, "No space left on device"), bedside.InputError),
        ("replace", 8, KeyboardInterrupt(), KeyboardInterrupt),
    ],
    ids=["full disk", "interrupt"],
)
def test_a_failure_at_any_step_leaves_the_earlier_results_whole(
    tmp_path, monkeypatch, method, calls, error, raised
):
    write_folder(tmp_path, EARLIER)
    before, real = contents(tmp_path), getattr(Path, method)

    for failing in range(calls):
        count = iter(range(100))

        def flaky(*arguments, count=count, failing=failing):
            if next(count) == failing:
                raise error
            return real(*arguments)

        monkeypatch.setattr(Path, method, flaky)
        with pytest.raises(raised):
            write_folder(tmp_path, LATER)
        assert contents(tmp_path) == before


def test_a_saved_result_holds_no_identifier_and_no_folder_name(tmp_path):
    source = tmp_path / "ward-of-secrets" / "patients.csv"
    source.parent.mkdir()
    simulate(200).assign(id=lambda d: "MRN" + d.id.astype(str)).to_csv(source)

    bedside.validate(source, outcome="y", risk="new", patient="id", bootstrap=20).save(tmp_path / "out")

    everything = b"".join(contents(tmp_path / "out").values())
    assert b"patients.csv" in everything
    assert b"MRN" not in everything
    assert b"secrets" not in everything


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("result.json", b'{"format_version": 99, "version": "9.0"}', "newer format"),
        ("result.json", b"{", "not as bedside saved it"),
        ("estimates.csv", b"model;estimate\na;0,5\n", r"estimates\.csv is not as bedside saved it"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, message):
    bedside.validate(simulate(50), outcome="y", risk="new", bootstrap=0).save(tmp_path)
    (tmp_path / name).write_bytes(content)

    with pytest.raises(bedside.InputError, match=message):
        bedside.load(tmp_path)


def test_reports_do_not_go_beside_another_results_tables(tmp_path):
    bedside.validate(simulate(50, 1), outcome="y", risk="new", bootstrap=0).save(tmp_path)

    with pytest.raises(bedside.InputError, match="another result"):
        bedside.validate(simulate(50, 2), outcome="y", risk="new", bootstrap=0).report(tmp_path)


def test_saving_keeps_the_reports_of_that_result_and_of_no_other(tmp_path):
    one, other = (
        bedside.validate(simulate(50, seed), outcome="y", risk="new", bootstrap=0) for seed in (1, 2)
    )
    (page,) = one.report(tmp_path, audience="clinician")

    one.save(tmp_path)
    bedside.load(tmp_path).save(tmp_path)
    assert page.exists()

    other.save(tmp_path)
    assert not page.exists()


def test_a_folder_that_cannot_be_looked_at_is_refused(tmp_path):
    with pytest.raises(bedside.InputError, match="Cannot write"):
        write_folder(tmp_path / ("a" * 300), LATER)
