import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


def cohort_of(size, **columns):
    return {"y": np.arange(size) % 2, "p": np.linspace(0, 1, size), **columns}


def test_the_flow_counts_each_row_under_its_first_reason(loaded):
    text = "y,p,n,w,unused\n1,0.3,2,1,\n,,3,1,\n1,,5,1,\n0,0.2,7,0,\n,,0,,\n0,0.1,11,2,\n"

    patients = loaded(text, count="n", weight="w", missing="drop")

    assert patients.flow == (
        ("read", "", 28, 7, 3),
        ("left_out", "missing y", 3, 0, 3),
        ("left_out", "missing p", 5, 5, 0),
        ("left_out", "weight of 0", 7, 0, 0),
        ("analysed", "", 13, 2, 0),
    )
    assert (patients.count.tolist(), patients.weight.tolist()) == ([2, 11], [1, 2])


def test_gaps_are_refused_with_their_rows_and_the_mend(refusal):
    message = refusal("y,p\n,0.3\n1,\n0,NA\n0,0.1\n")

    assert "'y' is missing in row 2; 'p' is missing in 2 rows (3, 4)" in message
    assert 'missing = "drop"' in message


@pytest.mark.parametrize(
    ("cells", "keys", "said"),
    [
        ([1, -1], {"count": "x"}, "negative"),
        ([1, 1.5], {"count": "x"}, "not whole"),
        ([1e308, 1e308], {"count": "x"}, "limit"),
        ([0, 0], {"count": "x"}, "every count is 0"),
        ([1, -1], {"weight": "x"}, "negative"),
        ([1, np.inf], {"time": "x", "horizon": 1}, "infinite"),
        ([None, None], {"marker": "x", "missing": "drop"}, "No patient is left"),
        ([1, 2], {"risk_scale": {"q": "percent"}}, "not a `risk` column"),
        ([1, 2], {"cuts": {"z": [1]}}, "no column 'z'"),
        ([1, 2], {"test": "Y"}, "both the `outcome` and a model"),
        ([1, 2], {"prevalence": {"a": 0.1}}, "no `cohort`"),
        (["a", "b"], {"cohort": "x", "prevalence": {"a": 0.1}}, "no entry for the cohort 'b'"),
        (["a", "b"], {"cohort": "x", "prevalence": {"a": 0.1, "b": 0.1, "c": 0.1}}, "'c', which is not"),
        (["a", "b"], {"cohort": "x", "development": "c"}, "Choose from 'a', 'b'"),
        (["a", None], {"cohort": "x"}, "'x' is missing"),
        (["a", None], {"patient": "x"}, "'x' is missing"),
        (["2024-01-01", "2024-02-01"], {"date": "x", "split_date": "2024-01-01"}, "would be empty"),
    ],
)
def test_a_column_that_cannot_serve_its_key_is_refused(refusal, cells, keys, said):
    assert said in refusal(cohort_of(2, x=cells), **keys)


def test_models_come_in_order_each_on_its_own_scale(loaded):
    data = {"y": [1], "p": [0.3], "q": [13.7], "mri": ["positive"], "psa": [-4]}

    models = loaded(data, marker="psa", test="mri", risk=["p", "Q"], risk_scale={"q": "percent"}).models

    assert [(name, kind, *values) for name, (kind, values) in models.items()] == [
        ("p", "risk", 0.3),
        ("Q", "risk", 0.137),
        ("mri", "test", 1),
        ("psa", "marker", -4),
    ]


@pytest.mark.parametrize(("last", "horizon"), [([0, 0], 5), ([1, 2], 9), ([0, 0], 2)])
def test_a_horizon_at_which_the_risk_is_known_is_accepted(loaded, last, horizon):
    data = {"y": [0, *last], "p": [0.1] * 3, "t": [2, 5, 5]}

    assert loaded(data, time="t", horizon=horizon, competing=2).time.tolist() == [2, 5, 5]


@pytest.mark.parametrize(("horizon", "said"), [(5.01, "beyond"), ({"p": 6}, "beyond"), (1.9, "before every")])
def test_a_horizon_outside_the_follow_up_is_refused(refusal, horizon, said):
    data = {"y": [0, 1, 0, 1], "p": [0.1] * 4, "t": [2, 5, 5, 9], "n": [1, 1, 1, 0]}

    assert said in refusal(data, time="t", horizon=horizon, count="n")


def test_cuts_are_closed_on_the_left_and_in_numeric_order(loaded):
    patients = loaded(cohort_of(5, age=[100, 9.5, None, 9, 65]), by="Age", cuts={"age": [9.5, 50, 65, 100]})

    assert list(patients.groups) == ["Age"]
    codes, levels = patients.groups["Age"]
    assert levels == ("under 9.5", "9.5 to under 50", "65 to under 100", "100 or over", "(missing)")
    assert codes.tolist() == [3, 1, 4, 0, 2]


def test_groups_come_in_order_with_only_the_levels_that_are_left(loaded):
    text = "y,p,sex,at,seen\n1,0.3,F,A,2024-01-05\n0,0.1,M,B,\n0,,X,C,2023-01-01\n"

    groups = loaded(text, date="seen", period="year", site="at", by="sex", missing="drop").groups

    assert [(name, found.levels) for name, found in groups.items()] == [
        ("sex", ("F", "M")),
        ("at", ("A", "B")),
        ("seen", ("2024", "(missing)")),
    ]


def test_the_development_set_comes_first_and_cohorts_are_spelt_as_their_prevalences(loaded):
    prevalence = {"A": 0.1, "b": 0.2, "c": 0.3}

    patients = loaded(cohort_of(3, x=["a", "b", "c"]), cohort="x", development="B", prevalence=prevalence)

    assert (patients.cohort.codes.tolist(), patients.cohort.levels) == ([1, 0, 2], ("b", "A", "c"))


def test_a_development_set_that_is_wholly_dropped_is_refused(refusal):
    assert "development set" in refusal("y,p,x\n1,,a\n0,0.1,b\n", cohort="x", development="a", missing="drop")


def test_the_split_date_itself_is_later(loaded):
    data = cohort_of(2, seen=["2024-06-01", "2024-05-31 23:59"])

    cohort = loaded(data, date="seen", split_date="2024-06-01").cohort

    assert (cohort.codes.tolist(), cohort.levels) == ([1, 0], ("earlier", "later"))


@pytest.mark.parametrize("key", ["by", "site", "cohort", "describe"])
@pytest.mark.parametrize(("size", "repeats"), [(12, 1), (1_500, 4), (50_000, 1)])
def test_an_identifier_is_no_group_and_is_not_shown(refusal, key, size, repeats):
    names = [f"MRN{index}" for index in range(size)] * repeats

    message = refusal(cohort_of(len(names), x=names), **{key: "x"})

    assert "identifier" in message
    assert "MRN" not in message


def test_the_patient_column_and_its_twin_are_no_groups(refusal):
    data = cohort_of(100, id=np.arange(100) // 5, name=[f"N{row // 5}" for row in range(100)])

    assert "the `patient` column" in refusal(data, patient="id", by="ID")
    assert "identifier" in refusal(data, patient="id", by="name")


def test_many_sites_hours_within_patients_and_frequency_tables_are_real_groups(loaded):
    rows = np.arange(2_000)

    assert len(loaded(cohort_of(2_000, x=rows % 500), site="x").groups["x"].levels) == 500
    assert (
        len(loaded(cohort_of(2_000, x=rows % 24, id=rows // 100), patient="id", by="x").groups["x"].levels)
        == 24
    )
    assert len(loaded(cohort_of(20, x=rows[:20], n=[50] * 20), count="n", by="x").groups["x"].levels) == 20


def test_described_columns_keep_their_gaps_and_drop_nobody(loaded):
    described = loaded("y,p,age,sex\n1,0.3,61,\n0,0.1,,F\n", describe=["age", "sex"]).described

    assert_array_equal(described["age"], [61, np.nan])
    assert (described["sex"].codes.tolist(), described["sex"].levels) == ([-1, 0], ("F",))


def test_a_slip_in_a_described_measurement_is_named(refusal):
    assert "'<0.1'" in refusal(cohort_of(31, psa=[*map(str, range(30)), "<0.1"]), describe="psa")


VISITS = pd.DataFrame(
    [
        ("b", "2024-01-02 09:00", 0, 0.2, 8, "ward"),
        ("b", "2024-01-02 08:00", 0, 0.1, 9, "clinic"),
        ("b", "2024-01-02 17:00", 1, 0.15, 2, "ward"),
        ("a", "2024-03-01 00:00", 0, 0.5, 7, "ward"),
        ("a", "2024-03-01 00:00", 0, 0.4, 6, "clinic"),
    ],
    columns=["id", "seen", "y", "p", "t", "place"],
)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("first", [(0.1, 0, 9), (0.5, 0, 7)]),
        ("last", [(0.15, 1, 2), (0.5, 0, 7)]),
        ("max", [(0.2, 1, 2), (0.5, 0, 7)]),
    ],
)
def test_one_row_stands_for_each_patient_whatever_the_order(loaded, rule, expected):
    for seed in range(6):
        visits = VISITS.sample(frac=1, random_state=seed)

        patients = loaded(visits, patient="id", date="seen", per_patient=rule, time="t", horizon=7)

        assert (
            sorted(zip(patients.models["p"].values, patients.status, patients.time, strict=True)) == expected
        )
        assert [line.patients for line in patients.flow] == [5, 3, 2]
        assert patients.patient is None


def test_the_highest_risk_is_each_model_s_own_and_cohorts_stay_apart(loaded):
    keys = {"patient": "id", "per_patient": "max", "marker": "t"}

    merged = loaded(VISITS[:3], **keys)
    apart = loaded(VISITS[:3], cohort="place", **keys)

    assert [values.tolist() for _, values in merged.models.values()] == [[0.2], [9]]
    assert sorted(zip(apart.cohort.codes, apart.status, strict=True)) == [(0, 0), (1, 1)]


def test_patient_codes_follow_the_sorted_identifiers_that_are_left(loaded):
    patients = loaded("y,p,id\n1,0.3,30\n0,,10\n0,0.1,4\n0,0.1,30\n", patient="id", missing="drop")

    assert patients.patient.tolist() == [1, 0, 1]


@pytest.fixture
def equation(tmp_path):
    """The odds of the event are psa to 4."""
    (tmp_path / "equation.toml").write_text(
        'name = "odds"\ntype = "logistic"\nintercept = 0\n[inputs]\npsa = {}\n[terms]\n"log(psa / 4)" = 1\n'
        "[[check]]\ninputs = { psa = 4 }\nrisk = 0.5\n"
    )
    return tmp_path / "equation.toml"


def test_an_equation_is_a_model_whose_missing_inputs_are_accounted_for(loaded, refusal, equation):
    text = "y,p,PSA\n1,0.3,12\n1,0.2,\n0,0.1,1\n"

    patients = loaded(text, equation=equation, marker="psa", missing="drop")

    assert list(patients.models) == ["p", "odds", "psa"]
    assert patients.models["odds"].values == pytest.approx([0.75, 0.2])
    assert patients.flow[1:-1] == (("left_out", "missing psa", 1, 1, 0),)
    assert "'psa' is missing in row 3." in refusal(text, equation=equation)


def test_an_equation_cannot_share_its_name_with_another_model(refusal, equation):
    data = {"y": [1], "p": [0.3], "Odds": [0.3], "psa": [4]}

    assert "Two models are called 'odds'" in refusal(data, risk="Odds", equation=equation)
    assert "Two models are called 'odds'" in refusal(data, equation=[equation, equation])


def test_percentages_are_cut_only_at_percentages(loaded, refusal):
    text = "y,p,ejection\n1,0.3,35%\n0,0.2,60%\n"

    assert "per cent sign" in refusal(text, cuts={"ejection": 40})
    assert loaded(text, cuts={"ejection": "40%"}).groups["ejection"].codes.tolist() == [0, 1]
