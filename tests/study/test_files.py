from pathlib import Path

import pytest

import bedside
from bedside.study import Study

STUDY = 'data = "patients.csv"\noutcome = "y"\nrisk = "risk"\nbootstrap = 0\n'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    (home / "patients.csv").write_text("y,risk\n1,0.4\n0,0.2\n")
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    return home


def study(text, **overrides):
    Path("study.toml").write_text(text, encoding="utf-8")
    return Study.from_file(Path("study.toml"), overrides)


@pytest.mark.parametrize(
    "ending",
    [
        '[about]\ntitle = "A"\nprevalence = 0.1',
        "[about]\nevent = 0",
        '[labels]\nrisk = "Ours"\npatient = "id"',
    ],
)
def test_a_key_added_below_a_table_is_not_ignored(ending):
    with pytest.raises(bedside.InputError, match="Move it above"):
        study(STUDY + ending)


def test_words_and_columns_may_be_called_like_keys():
    text = (
        STUDY + '[about]\nevent = "death"\ndata = "Ward 4"\n[labels]\nrisk = "Ours"\nweight = "Body weight"'
    )

    assert study(text, risk="new", describe="weight").labels == {"risk": "Ours", "weight": "Body weight"}


def test_a_pasted_no_break_space_is_a_space():
    assert study(STUDY + "seed\xa0=\xa07").seed == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [(STUDY.replace("patients", "data\\new"), "path with /"), (STUDY + "seed = " + "9" * 5000, "too long")],
    ids=["backslash", "long number"],
)
def test_a_slip_in_a_study_file_is_named(text, message):
    with pytest.raises(bedside.InputError, match=message):
        study(text)


def test_a_tilde_is_the_home_folder_in_every_path(home):
    (home / "e.toml").write_text('name = "e"\ntype = "risk"\nrisk = "risk / 2"\ninputs.risk = {}')
    (home / "s.toml.txt").write_text(STUDY.replace('"pat', '"~/pat') + 'equation = "~/e.toml"')

    bedside.validate("~/s.toml.txt").save("~/out")

    assert bedside.load("~/out").get("mean_risk", model="e").estimate == pytest.approx(0.15)
    assert bedside.Equation.load("~/e.toml").name == "e"
    assert list(home.parent.iterdir()) == [home]


@pytest.mark.parametrize("name", ["~$patients.xlsx", "a" * 300], ids=["Excel's lock file", "too long"])
def test_a_path_that_cannot_be_looked_at_is_refused(name):
    with pytest.raises(bedside.InputError, match="Cannot read"):
        bedside.validate(name, outcome="y", risk="risk")
