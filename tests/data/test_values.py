import datetime as dt
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from bedside.data import dates, identifiers, labels, numbers, periods, read_table, risks, status, yes_no
from bedside.errors import InputError


def column(cells):
    return read_table({"x": cells}, ["x"])["x"]


@pytest.fixture(params=[object, "string[pyarrow]"])
def text(request):
    """Makes a column of text as Python holds it, and as a file's reader does."""
    return lambda *cells: column(pd.Series(cells, dtype=request.param))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 1.5", "NA", "", ".", ".a", "#N/A", None], [1.5, *[np.nan] * 6]),
        (["1.234", "7"], [1.234, 7]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,000", "0.5", "2.000"], [1000, 0.5, 2]),
        (["1.000", "0,5"], [1000, 0.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1,234,567", "1 234", "1\u202f234,5", "1'234.5"], [1234567, 1234, 1234.5, 1234.5]),
        (["−2", "+3", "1,5E-3"], [-2, 3, 0.0015]),
    ],
)
def test_numbers_are_read_as_written(text, cells, expected):
    assert_array_equal(numbers(text(*cells)), expected)


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("<0.05", "not a number"),
        ("None", "not a number"),
        ("1_000", "not a number"),
        ("0x10", "not a number"),
        ("1.2.3", "not a number"),
        ("Inf", "infinite"),
        ("1e999", "infinite"),
        ("1,234", "decimals or for thousands"),
    ],
)
def test_a_slip_never_becomes_a_number(text, cell, said):
    with pytest.raises(InputError, match=f"{said}.* in row 2"):
        numbers(text("7", cell))


def test_the_file_s_other_numbers_say_which_mark_is_for_thousands(loaded):
    german = loaded("y;p;days\n1;0,3;365\n0;0,1;1.234\n", time="days", horizon=400)
    english = loaded('y,p,days\n1,0.3,365\n0,0.1,"1,234"\n', time="days", horizon=400)

    assert german.time.tolist() == english.time.tolist() == [365, 1234]


def test_every_percentage_is_the_threshold_that_it_reads_as(text):
    steps = range(10_001)
    typed = [f"{step // 100}.{step % 100:02}" for step in steps]
    thresholds = [float(f"{step}e-4") for step in steps]

    assert risks(text(*typed), "percent").tolist() == thresholds
    assert risks(text(*(f"{cell} %" for cell in typed))).tolist() == thresholds
    assert risks(column(thresholds[::-1]), "survival").tolist() == thresholds


def test_a_per_cent_sign_under_the_percent_scale_divides_once(text):
    assert risks(text("12,5 %", "0.9"), "percent").tolist() == [0.125, 0.009]


def test_one_number_without_the_others_per_cent_sign_is_refused(text):
    with pytest.raises(InputError, match="row 5"):
        risks(text("1%", "2%", "3%", "4%", "0.9", "0"))


def test_log_odds_become_probabilities():
    assert risks(column([0, math.log(3), -800]), "logit") == pytest.approx([0.5, 0.75, 0])


@pytest.mark.parametrize(
    ("cells", "scale", "said"),
    [
        ([0.5, 35], "probability", 'risk_scale = "percent"'),
        ([0.5, -2], "probability", 'risk_scale = "logit"'),
        ([0.5] * 40 + [999], "probability", "Correct it"),
        ([50, 135], "percent", "outside 0 to 100 in row 2.*'135'"),
        ([0.5, 1.5], "survival", "outside 0 to 1"),
    ],
)
def test_a_risk_out_of_range_is_refused_with_the_likely_mend(cells, scale, said):
    with pytest.raises(InputError, match=said):
        risks(column(cells), scale)


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        (["Yes", "NO ", "yes", "TRUE", "0", ""], {}, [1, 0, 1, 1, 0, -1]),
        (["Y", "n"], {}, [1, 0]),
        ([1.0, 2.0], {"event": "1"}, [1, 0]),
        (["1.0", "2"], {"event": 2}, [0, 1]),
        ([1, 0], {"event": 0}, [0, 1]),
        ([True, False], {"event": "true"}, [1, 0]),
        ([1, 0], {"event": "yes"}, [1, 0]),
        (["Died", "alive", "DIED"], {"event": "died"}, [1, 0, 1]),
        (["Alive", "Alive"], {"event": "Died"}, [0, 0]),
        ([0, 1, 2, 3], {"competing": ["2", 3]}, [0, 1, 2, 2]),
        ([0, 1, 2], {"event": 2, "competing": [1]}, [0, 2, 1]),
        ([0, 1], {"competing": [2]}, [0, 1]),
        (["N", "F", "T"], {"event": "F", "censored": ["N"], "competing": ["T"]}, [0, 1, 2]),
        ([1, 2, 3], {"event": 0, "censored": [1, 2], "competing": [3]}, [0, 0, 2]),
    ],
)
def test_an_outcome_s_values_get_their_declared_meanings(cells, keys, expected):
    assert status(column(cells), **keys).tolist() == expected


@pytest.mark.parametrize(
    ("cells", "keys", "said"),
    [
        ([1, 2], {}, "which is the event"),
        (["Alive", "Dead"], {}, "which is the event"),
        ([2, 2], {}, "which is the event"),
        ([0, 1, 9], {}, "third value in row 3"),
        (["yes", "no", "unknown"], {}, "third value in row 3"),
        (["dead", "alive", "alive", "lost"], {"event": "dead"}, "third value in row 4"),
        (["Alive", "Dead"], {"event": "Died"}, "holds 'Alive', 'Dead'"),
        ([0, 1], {"event": 2}, "`event` is 2"),
        ([0, 1, 2], {"timed": True}, "`competing`"),
        ([1, 2, 3], {"event": 1, "competing": [2], "timed": True}, "undeclared value in row 3"),
        (["relapse", "death"], {"event": "relapse", "competing": ["deth"], "timed": True}, "'death'"),
        ([0, 1], {"censored": [1]}, "two meanings"),
        (list(range(1000, 1100)), {}, "more than 50 different values"),
    ],
)
def test_an_outcome_in_doubt_is_refused(cells, keys, said):
    with pytest.raises(InputError, match=said):
        status(column(cells), **keys)


def test_a_test_may_be_positive_or_negative_but_not_a_score():
    assert_array_equal(yes_no(column(["Positive", "neg", "yes", ""])), [1, 0, 1, np.nan])
    with pytest.raises(InputError, match=r"row 2.*`marker`"):
        yes_no(column([1, 2]))


def test_labels_take_their_commonest_spelling_whatever_the_order(text):
    cells = ["male", "Male ", "Male", "None", "NA", "FEMALE", "female"]

    for ordered in (cells, cells[::-1]):
        assert labels(text(*ordered)).levels == ("FEMALE", "Male", "None")
    assert labels(text(*cells)).codes.tolist() == [1, 1, 1, 2, -1, 0, 0]


def test_levels_are_in_natural_order(text):
    found = labels(text("site 10", "Site 2", "10", "9.0", "-1", "0.5", "03"))

    assert found.levels == ("-1", "0.5", "03", "9", "10", "Site 2", "site 10")


def test_identifiers_keep_their_zeros_and_case_and_sort_as_numbers(text):
    assert identifiers(text("10", "9", " 9", "009", "a1", "A1", "")).tolist() == [1, 0, 0, 4, 3, 2, -1]


def test_identifiers_that_a_spreadsheet_has_rounded_are_refused(text):
    with pytest.raises(InputError, match="rounded"):
        identifiers(text("4.00123E+15", "4.00123E+15"))


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15", "2024/3/15", "20240315", "15/03/2024", "3/15/2024", "15.03.24", "15. 3. 2024"),
        *("15MAR2024", "15-Mar-24", "15th March 2024", "March 15, 2024", "2024-03-15 00:00:00"),
    ],
)
def test_a_day_is_read_as_people_write_it(text, cell):
    assert dates(text(cell, "NA")).tolist() == [dt.datetime(2024, 3, 15), None]


@pytest.mark.parametrize(
    "cell",
    ["2024-03-15T23:30:00Z", "2024-03-15 23:30:00.000-05:00", "3/15/2024 11:30 PM", "15MAR2024:23:30:00"],
)
def test_a_moment_keeps_the_clock_as_written(text, cell):
    assert dates(text(cell)).tolist() == [dt.datetime(2024, 3, 15, 23, 30)]


def test_a_zoned_timestamp_keeps_its_local_day():
    moments = pd.Series(pd.to_datetime(["2024-03-31 23:30"])).dt.tz_localize("America/New_York")

    assert dates(column(moments)).tolist() == [dt.datetime(2024, 3, 31, 23, 30)]


@pytest.mark.parametrize(
    ("cells", "date_format", "month"),
    [
        (["03/04/2024", "25/04/2024"], None, 4),
        (["03/04/2024", "04/25/2024"], None, 3),
        (["03/04/2024 10:00"], "%d/%m/%Y", 4),
        (["03/04/2024 10:00"], "%m/%d/%Y %H:%M", 3),
        (["202405"], "%Y%m", 5),
    ],
)
def test_day_and_month_are_told_by_other_rows_or_the_format(text, cells, date_format, month):
    assert dates(text(*cells), date_format)[0].item().month == month


@pytest.mark.parametrize(
    ("cells", "date_format", "said"),
    [
        (["03/04/2024", "05/05/2024"], None, "%d/%m/%Y for day first"),
        (["24-03-15"], None, "`date_format`"),
        (["25/04/2024", "26/04/2024", "04/27/2024"], None, "row 3"),
        (["2024-02-30"], None, "not a date"),
        (["2024-02-03 25:00"], None, "not a date"),
        (["45366"], None, "not a date"),
        (["25/04/2024"], "%m/%d/%Y", "does not fit"),
    ],
)
def test_a_date_in_doubt_is_refused(text, cells, date_format, said):
    with pytest.raises(InputError, match=said):
        dates(text(*cells), date_format)


@pytest.mark.parametrize(
    ("period", "levels"),
    [
        ("week", ("2020-W53", "2025-W01")),
        ("month", ("2021-01", "2024-12")),
        ("quarter", ("2021-Q1", "2024-Q4")),
        ("year", ("2021", "2024")),
    ],
)
def test_periods_are_named_and_ordered_by_the_iso_calendar(period, levels):
    found = periods(np.array(["2024-12-30", "NaT", "2021-01-03"], "datetime64[us]"), period)

    assert (found.codes.tolist(), found.levels) == ([1, -1, 0], levels)


def test_a_point_in_a_file_with_both_marks_is_not_taken_for_decimals(refusal):
    text = "y;p;days;code\n1;0,3;365;250.1\n0;0,1;1.234;250.2\n"

    assert "decimals or for thousands" in refusal(text, time="days", horizon=400, by="code")


def test_a_score_with_and_without_per_cent_signs_is_not_ranked_on_two_scales(text):
    with pytest.raises(InputError, match=r"without the per cent sign .* row 2"):
        numbers(text("45%", "40", "30%"))


def test_a_typeset_apostrophe_or_dash_makes_no_new_level(text):
    found = labels(text("St Mary's", "St Mary’s", "St Mary's", "18-39", "18–39", "18-39"))

    assert found.levels == ("18-39", "St Mary's")


def test_periods_hold_before_1970_and_around_gaps(text):
    found = periods(dates(text(None, "1969-12-31 23:59", "1970-01-01 00:00")), "year")

    assert (found.codes.tolist(), found.levels) == ([-1, 0, 1], ("1969", "1970"))
