import datetime as dt
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from bedside.data import dates, labels, numbers, read_table, status

ROWS = [["y", "p"], [1, 0.35], [0, 0.1]]


@pytest.fixture
def workbook(tmp_path):
    def write(finish=lambda book: None, **sheets):
        with xlsxwriter.Workbook(tmp_path / "data.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
            finish(book)
        return tmp_path / "data.xlsx"

    return write


def test_the_one_sheet_with_the_columns_is_read(loaded, workbook):
    rows = [["Title"], [], [None, "Y", "P"], [None, True, "35%"], [], [None, "no", 0.1]]

    patients = loaded(workbook(notes=[["y", "the outcome"]], empty=[], patients=rows))

    assert patients.status.tolist() == [1, 0]
    assert patients.models["p"].values.tolist() == [0.35, 0.1]


def test_two_sheets_with_the_columns_need_sheet(loaded, refusal, workbook):
    path = workbook(first=ROWS, second=ROWS[:2])

    assert "'first', 'second'" in refusal(path)
    assert "Did you mean 'second'?" in refusal(path, sheet="secnd")
    assert len(loaded(path, sheet="Second").status) == 1
    assert "not a workbook" in refusal("y,p\n1,0.3\n", sheet="first")


def test_a_cell_merged_down_belongs_to_each_of_its_rows(loaded, workbook):
    rows = [["y", "p", "site"], [1, 0.3], [0, 0.1], [0, 0.2, "B"]]

    path = workbook(lambda book: book.worksheets()[0].merge_range("C2:C3", "A"), data=rows)

    assert loaded(path, site="site").groups["site"].codes.tolist() == [0, 0, 1]


def test_a_formula_s_error_is_refused_at_its_row(refusal, workbook):
    path = workbook(lambda book: book.worksheets()[0].write_formula("B3", "=1/0", None, "#DIV/0!"), data=ROWS)

    assert "row 3: '#DIV/0!'" in refusal(path, missing="drop")


def test_cells_formatted_as_per_cent_are_not_divided_again(refusal, workbook):
    assert "leave `risk_scale` out" in refusal(workbook(data=ROWS), risk_scale="percent")


def test_a_risk_that_a_spreadsheet_shows_as_a_threshold_is_that_threshold(loaded, workbook):
    path = workbook(data=[["y", "p"], [1, 0.3499999999999999], [0, 0.3499999]])

    assert loaded(path).models["p"].values.tolist() == [0.35, 0.3499999]


def test_dates_that_a_spreadsheet_has_half_converted_are_refused(refusal, workbook):
    path = workbook(data=[["y", "p", "seen"], [1, 0.3, dt.date(2024, 3, 4)], [0, 0.1, "25/04/2024"]])

    assert "swapped day and month" in refusal(path, date="seen")


def test_a_workbook_s_dates_may_be_cells_text_or_serial_numbers(workbook):
    path = workbook(data=[["seen"], [dt.datetime(2024, 3, 15, 12)], ["15/03/2024 12:00"], [45366.5]])

    assert dates(read_table(path, ["seen"])["seen"]).tolist() == [dt.datetime(2024, 3, 15, 12)] * 3


@pytest.mark.parametrize("event", ["Malignant", "malignant ", 2, "2"])
def test_the_event_is_a_label_or_its_code_and_declared_gaps_are_missing(loaded, tmp_path, event):
    pyreadstat.write_sav(
        pd.DataFrame({"y": [2, 1, 9], "p": [0.3, 0.1, 0.2], "pain": [3, 1, 1]}),
        tmp_path / "data.sav",
        variable_value_labels={"y": {1: "Benign", 2: "Malignant", 9: "?"}, "pain": {1: "None", 3: "Bad"}},
        missing_ranges={"y": [9]},
    )

    patients = loaded(tmp_path / "data.sav", event=event, by="pain", describe="pain", missing="drop")

    assert patients.status.tolist() == [1, 0]
    assert patients.groups["pain"].levels == patients.described["pain"].levels == ("None", "Bad")


def test_labels_that_contradict_their_codes_need_the_event(loaded, refusal, tmp_path):
    path = tmp_path / "data.dta"
    frame = pd.DataFrame({"y": [0, 1], "p": [0.3, 0.1]})
    pyreadstat.write_dta(frame, path, variable_value_labels={"y": {0: "Yes", 1: "No"}})

    assert "'0 = Yes', '1 = No'" in refusal(path)
    assert loaded(path, event="yes").status.tolist() == [1, 0]


def test_stata_s_32_bit_floats_are_the_decimals_that_it_shows(loaded, tmp_path):
    pd.DataFrame({"y": [1, 0], "p": np.float32([0.35, 0.7])}).to_stata(tmp_path / "data.dta")

    assert loaded(tmp_path / "data.dta").models["p"].values.tolist() == [0.35, 0.7]


def test_a_tibble_keeps_r_s_types_and_gaps():
    names = ["died", "alive", "risk", "visits", "town", "grade", "seen", "moment", "stay", "sex"]

    table = read_table(Path(__file__).parent / "files/tibble.rds", names)

    assert status(table["died"]).tolist() == status(table["alive"], event=False).tolist() == [1, 0, -1, 0]
    assert_array_equal(numbers(table["risk"]), [0.35, 0.1, 0.2, np.nan])
    assert_array_equal(numbers(table["visits"]), [1, np.nan, 3, 4])
    assert_array_equal(numbers(table["stay"]), [3, 4, np.nan, 6])
    assert labels(table["town"]).levels == ("Bern", "Zürich")
    assert labels(table["grade"]).levels == ("severe", "moderate", "mild")
    assert labels(table["sex"]).levels == ("Male", "Female")
    assert labels(table["sex"]).codes.tolist() == [1, 0, -1, 0]
    assert dates(table["seen"]).tolist()[:2] == [dt.datetime(2024, 3, 5), None]
    assert dates(table["moment"]).tolist()[:2] == [dt.datetime(2024, 3, 31, 23, 30), None]


@pytest.mark.parametrize(
    "ending", ["xlsx", "parquet", "feather", "dta", "sav", "sas7bdat", "xpt", "rds", "gz"]
)
@pytest.mark.parametrize("content", [b"", b"y,p\n1,0.3\n" * 16])
def test_an_empty_or_misnamed_file_is_refused(refusal, tmp_path, ending, content):
    (tmp_path / f"data.{ending}").write_bytes(content)

    assert "empty" in refusal(tmp_path / f"data.{ending}")


@pytest.mark.parametrize(
    ("ending", "write"),
    [
        ("parquet", pd.DataFrame.to_parquet),
        ("xlsx", lambda frame, path: frame.to_excel(path, engine="xlsxwriter")),
        ("dta", pyreadstat.write_dta),
        ("sav", pyreadstat.write_sav),
        ("xpt", pyreadstat.write_xport),
    ],
)
def test_a_file_that_is_cut_short_is_refused(refusal, tmp_path, ending, write):
    path = tmp_path / f"data.{ending}"
    write(pd.DataFrame({"y": [0, 1] * 500, "p": np.linspace(0, 1, 1000)}), path)
    path.write_bytes(path.read_bytes()[:-2001])

    assert "cut short" in refusal(path)


def test_a_path_that_cannot_be_read_is_named(refusal, tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "Save the table as CSV" in refusal(tmp_path / "data.RData")


def test_a_stray_cell_in_the_far_corner_is_refused_at_once(refusal, workbook):
    path = workbook(lambda book: book.worksheets()[0].write("XFD1048576", "x"), data=ROWS)

    assert "stray cell" in refusal(path)


def test_a_file_that_sas_wrote_is_read_and_a_cut_one_refused(tmp_path, refusal):
    whole = lzma.decompress((Path(__file__).parent / "files/iris.sas7bdat.xz").read_bytes())
    path = tmp_path / "iris.sas7bdat"
    path.write_bytes(whole)

    table = read_table(path, ["sepal_length", "species"])

    assert numbers(table["sepal_length"]).sum() == pytest.approx(876.5)  # R's sum(iris$Sepal.Length)
    assert np.bincount(labels(table["species"]).codes).tolist() == [50, 50, 50]
    path.write_bytes(whole[:70_000])
    assert "cut short" in refusal(path, outcome="species", risk="sepal_length")
