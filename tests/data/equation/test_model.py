"""Equation files, against risks worked by hand."""

import math
import pickle
import tomllib

import numpy as np
import pandas as pd
import pytest

from bedside import Equation, InputError
from bedside.data import load
from bedside.study import Study

LOGISTIC = """
name = "biopsy"
type = "logistic"
intercept = -3.1
[inputs]
age = { unit = "years", range = [18, 100] }
psa = { column = "PSA (ng/ml)", range = [0, inf], clip = [0.5, 50] }
dre = { levels = ["normal", "abnormal"] }
[terms]
"age - 60" = 0.03
"log(psa)" = 0.9
"dre == 'abnormal'" = 0.4
"(age / 10) ** 2 * (dre == 'abnormal')" = 0.01
[[check]]
inputs = { age = 70, psa = 8, dre = "abnormal" }
risk = 0.4904
tolerance = 0.0001
"""
COX = """
name = "heart"
type = "cox"
time_unit = "years"
stratified_by = "sex"
[inputs]
sex = { levels = ["female", "male"] }
smoker = { levels = [0, 1] }
births = { range = [0, 20] }
[hazard_ratios]
smoker = 2
[strata.female]
centre = 0
baseline_survival = { "5" = 0.9, "10" = 0.8 }
hazard_ratios = { "births > 2" = 1.5 }
[strata.male]
centre = 0.6931471805599453
baseline_survival = { "5" = 0.81, "10" = 0.64 }
[[check]]
inputs = { sex = "male", smoker = 0 }
horizon = 10
risk = 0.2
"""
FINE_GRAY = """
name = "relapse"
type = "Fine-Gray"
time_unit = "months"
centre = 0
baseline_incidence = { "2.5" = 0.1 }
inputs = { nodes = {} }
hazard_ratios = { nodes = 2 }
"""
POINTS = """
name = "score"
type = "points"
inputs = { a = {}, b = {} }
terms = { a = 0.1, b = 0.2 }
points = { "< 0.3" = 0, "0.3" = 0.25, "0.5 to 0.7" = 0.5, ">= 1" = 1 }
"""
MEN = {"age": [70, 60], "PSA (ng/ml)": [8, 1], "dre": ["abnormal", "normal"]}
HEARTS = {"sex": ["female", "male", "female"], "smoker": [1, 1, 0], "births": [3, None, None]}
SCORES = {"a": [0, 1, 1, 3, 50], "b": [1, 1, 2, 2, 0]}
EVERY_TYPE = [
    (LOGISTIC, MEN, None),
    (COX, HEARTS, 5),
    (FINE_GRAY, {"nodes": [0, 1]}, 2.5),
    (POINTS, SCORES, None),
]


def read(text, **changes):
    return Equation(tomllib.loads(text) | changes)


def expit(x):
    return 1 / (1 + math.exp(-x))


def test_a_logistic_equation_gives_the_inverse_logit_of_its_sum():
    assert read(LOGISTIC).predict(MEN) == pytest.approx(
        [expit(-3.1 + 0.3 + 0.9 * math.log(8) + 0.4 + 0.49), expit(-3.1)]
    )


def test_a_frame_a_dict_and_a_file_give_the_same_risks(tmp_path):
    pd.DataFrame(MEN).to_csv(tmp_path / "men.csv", index=False)
    equation = read(LOGISTIC)

    for data in (pd.DataFrame(MEN, index=[7, 3]), tmp_path / "men.csv", str(tmp_path / "men.csv")):
        assert list(equation.predict(data)) == list(equation.predict(MEN))


def test_odds_ratios_multiply_the_odds():
    keys = {"name": "m", "type": "logistic", "intercept": 0, "inputs": {"x": {}}, "odds_ratios": {"x": 3}}
    assert Equation(keys).predict({"x": [0, 1, 2]}) == pytest.approx([1 / 2, 3 / 4, 9 / 10])


def test_each_stratum_has_its_own_baseline_centre_and_inputs():
    # The man needs no `births`; the second woman does, and has no risk without it.
    assert read(COX).predict(HEARTS, horizon=10) == pytest.approx(
        [1 - 0.8**3, 1 - 0.64, math.nan], nan_ok=True
    )
    assert read(COX).predict(HEARTS, horizon=5)[:2] == pytest.approx([1 - 0.9**3, 1 - 0.81])


def test_a_fine_gray_baseline_is_a_cumulative_incidence():
    assert read(FINE_GRAY).predict({"nodes": [0, 1]}) == pytest.approx([0.1, 1 - 0.9**2])


def test_a_total_of_points_is_looked_up_without_rounding_error():
    assert list(read(POINTS).predict(SCORES)) == [0, 0.25, 0.5, 0.5, 1]


def test_a_clip_is_part_of_the_model():
    risks = read(LOGISTIC).predict({"age": [60] * 2, "PSA (ng/ml)": [0, 900], "dre": ["normal"] * 2})
    assert risks == pytest.approx([expit(-3.1 + 0.9 * math.log(psa)) for psa in (0.5, 50)])


def test_a_missing_input_is_never_the_baseline_level():
    assert np.isnan(read(LOGISTIC).predict(MEN | {"dre": [None, "normal"], "age": [70, math.nan]})).all()


def test_levels_match_whatever_their_case_and_spaces():
    equation = read(LOGISTIC)
    assert list(equation.predict(MEN | {"dre": ["Abnormal ", "NORMAL"]})) == list(equation.predict(MEN))


@pytest.mark.parametrize(
    "smoker", [[True, True, False], ["yes", "Yes", "no"], [1.0, 1.0, 0.0], ["1", "1", "0"]]
)
def test_a_yes_or_no_input_takes_its_usual_spellings(smoker):
    assert read(COX).predict(HEARTS | {"smoker": smoker}, 10)[:2] == pytest.approx([1 - 0.8**3, 1 - 0.64])


@pytest.mark.parametrize(
    ("text", "data", "horizon", "message"),
    [
        (LOGISTIC, MEN | {"age": [70, 999]}, None, "'age' is 999, outside its range of 18 to 100 years"),
        (LOGISTIC, MEN | {"dre": ["normal", "unsure"]}, None, "'dre'.*'unsure'"),
        (LOGISTIC, {"age": [70], "dre": ["normal"]}, None, "PSA"),
        (COX, HEARTS | {"smoker": [0, 1, 9]}, 5, "'smoker'.*9"),
        (COX, HEARTS, 7, "only at 5 or 10 years, not at 7"),
        (COX, HEARTS, None, "only at 5 or 10 years"),
        (POINTS, {"a": [4], "b": [0]}, None, "no risk for a total of 0.4"),
    ],
    ids=range(7),
)
def test_patients_whom_the_equation_does_not_cover_are_refused(text, data, horizon, message):
    with pytest.raises(InputError, match=message):
        read(text).predict(data, horizon)


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (LOGISTIC, "-3.1", "-3.2", "fails its check 1.*not 0.4904"),
        (LOGISTIC, "psa = 8, ", "", "check 1.*lacks 'psa'"),
        (LOGISTIC, "psa = 8", "pas = 8", "no input 'pas'"),
        (LOGISTIC, "0.0001", "0.5", "tolerance"),
        (LOGISTIC, "intercept = -3.1", "", "must state its `intercept`"),
        (LOGISTIC, "intercept", "intercep", "Did you mean 'intercept'"),
        (LOGISTIC, "[terms]", "[hazard_ratios]", "logistic equation has no `hazard_ratios`"),
        (LOGISTIC, "[terms]", '[terms]\n"(age-60)" = 1', "given twice"),
        (LOGISTIC, "[18, 100]", "[100, 18]", r"\[lowest, highest\]"),
        (LOGISTIC, "[18, 100]", "[nan, 18]", r"\[lowest, highest\]"),
        (LOGISTIC, "name =", "format = 2\nnovelty = 1\nname =", "format 2.*Upgrade"),
        (LOGISTIC, "biopsy", "treat_all", "another `name`"),
        (LOGISTIC, "0.9", "nan", "finite"),
        (LOGISTIC, "[terms]", "#" * 200_000, "at most 200,000 bytes"),
        (LOGISTIC, "[18, 100]", "[" * 5000, "too deeply nested"),
        (COX, "centre = 0\n", "", "'female'.*must state its `centre`"),
        (COX, 'time_unit = "years"', "", "`time_unit`"),
        (COX, '"10" = 0.8 ', '"10" = 0.95 ', "lower risk by time 10"),
        (COX, '"5" = 0.81, ', "", "different times"),
        (COX, "strata.male", "strata.men", "one .strata.LEVEL. for each"),
        (COX, '"births > 2"', "smoker", "both shared and in the stratum"),
        (COX, "horizon = 10", "", "check 1.*only at 5 or 10"),
        (FINE_GRAY, '"2.5"', "2.5", "in quotes"),
        (FINE_GRAY, "nodes = 2", "nodes = -0.2", "greater than 0"),
        (POINTS, '"< 0.3"', '"<= 0.3"', "overlap"),
        (POINTS, "= 0.25", "= 25", "write 0.25"),
    ],
    ids=lambda text: text[:20],
)
def test_a_slip_in_the_file_is_refused_with_the_files_name(tmp_path, text, old, new, message):
    (tmp_path / "paper.toml").write_text(text.replace(old, new))

    with pytest.raises(InputError, match=f"paper.toml.*{message}"):
        Equation.load(tmp_path / "paper.toml")


@pytest.mark.parametrize(("text", "data", "horizon"), EVERY_TYPE, ids=range(4))
def test_a_written_equation_gives_the_same_risks_and_the_same_text(text, data, horizon):
    written = read(text).to_toml()

    np.testing.assert_array_equal(read(written).predict(data, horizon), read(text).predict(data, horizon))
    assert read(written).to_toml() == written
    assert written.startswith("format = 1\n")


@pytest.mark.parametrize(("text", "data", "horizon"), EVERY_TYPE, ids=range(4))
def test_any_type_can_be_recalibrated_written_and_read_back(text, data, horizon):
    before = read(text).predict(data, horizon)

    updated = read(read(text).recalibrated("cloglog", math.log(2), horizon=horizon).to_toml())

    assert updated.predict(data) == pytest.approx(1 - (1 - before) ** 2, nan_ok=True)
    assert updated.checks > 0


def test_a_recalibrated_files_checks_guard_its_new_numbers():
    written = read(LOGISTIC).recalibrated("logit", 0.25, 0.75).to_toml()

    with pytest.raises(InputError, match="fails its check"):
        read(written.replace("slope = 0.75", "slope = 0.7501"))


def test_a_recalibration_holds_only_at_its_own_horizon():
    with pytest.raises(InputError, match="only at 5 years, not at 10"):
        read(COX).recalibrated("cloglog", 0.1, horizon=5).predict(HEARTS, 10)


@pytest.mark.parametrize(
    ("scale", "values"),
    [("probability", [0, 0.75, 1]), ("percent", [0, 75, 100]), ("survival", [1, 0.25, 0])],
)
def test_a_recalibrated_column_keeps_its_certain_risks(scale, values):
    once = Equation.of_column("old model", scale).recalibrated("logit", math.log(2), 2)
    twice = read(once.recalibrated("cloglog", math.log(2)).to_toml())

    # Odds of 3 become 2 * 3^2 = 18; then the chance of no event is squared.
    assert list(twice.predict({"old model": values})) == [0, pytest.approx(1 - (1 / 19) ** 2), 1]


def in_a_study(tmp_path, text, **keys):
    (tmp_path / "paper.toml").write_text(text)
    study = Study.of({"outcome": "event", "equation": tmp_path / "paper.toml", **keys})
    (prediction,) = load(study, MEN | {"nodes": [0, 1], "event": [1, 0], "t": [1, 9]}).models.values()
    return prediction.values


def test_a_study_may_spell_the_equations_time_unit_otherwise(tmp_path):
    risks = in_a_study(tmp_path, FINE_GRAY, time="t", horizon=2.5, time_unit="Month")
    assert risks == pytest.approx([0.1, 0.19])


def test_an_equation_that_states_no_time_is_taken_at_the_studys_horizon(tmp_path):
    assert list(in_a_study(tmp_path, LOGISTIC, time="t", horizon=5)) == list(read(LOGISTIC).predict(MEN))


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (FINE_GRAY, {}, "no follow-up"),
        (FINE_GRAY, {"time": "t", "horizon": 2.5, "time_unit": "years"}, "counts time in months"),
        (FINE_GRAY, {"time": "t", "horizon": 5}, "only at 2.5 months"),
        ("horizon = 3" + LOGISTIC, {"time": "t", "horizon": 5}, "only at 3"),
    ],
    ids=range(4),
)
def test_a_study_of_another_time_is_refused(tmp_path, text, keys, message):
    with pytest.raises(InputError, match=message):
        in_a_study(tmp_path, text, **keys)


def test_an_equation_can_go_to_another_process():
    sent = pickle.loads(pickle.dumps(Equation(tomllib.loads(LOGISTIC))))

    risks = sent.predict({"age": [70], "PSA (ng/ml)": [8], "dre": ["abnormal"]})

    assert risks == pytest.approx([0.4904], abs=1e-4)


def test_a_path_in_place_of_the_keys_is_refused_with_the_mend():
    with pytest.raises(InputError, match=r"Equation\.load"):
        Equation("biopsy.toml")
