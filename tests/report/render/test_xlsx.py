import datetime
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from bedside.report.render.xlsx import render_xlsx
from tests.report.render.samples import AWKWARD


@pytest.fixture(autouse=True, params=[10**6, 0], ids=["in memory", "through a file"])
def either_way(request, monkeypatch):
    monkeypatch.setattr("bedside.report.render.xlsx._ROWS_IN_MEMORY", request.param)
    monkeypatch.setattr("bedside.report.render.xlsx._ROWS_AT_ONCE", 2)


def sheets(workbook):
    book = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


def first_sheet_xml(workbook):
    return zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml").decode()


def test_users_text_is_never_a_formula_a_link_or_a_number():
    labels = [AWKWARD, "{=A1}", "https://example.org", "007", "<r>a & b</r>", "患者", "a\x07b"]
    workbook = render_xlsx({"groups": pd.DataFrame({"=label": labels})})

    assert sheets(workbook) == {"groups": [["=label"], *[[label] for label in labels]]}
    assert not re.search(r"<f\b", first_sheet_xml(workbook))
    assert "hyperlink" not in first_sheet_xml(workbook)


def test_values_keep_their_kind_and_missing_ones_are_empty():
    table = pd.DataFrame(
        {
            "estimate": [1 / 3, np.nan, np.inf],
            "n": pd.array([None, 2, 3], "Int64"),
            "met": pd.array([True, None, False], "boolean"),
            "month": pd.to_datetime(["2024-03-01", None, None]),
            "site": pd.Categorical([None, "A", "A"]),
        }
    )

    assert sheets(render_xlsx({"t": table}))["t"][1:] == [
        [1 / 3, "", True, datetime.date(2024, 3, 1), ""],
        ["", 2, "", "", "A"],
        ["inf", 3, False, "", "A"],
    ]


def test_the_header_is_frozen_and_has_filters():
    xml = first_sheet_xml(render_xlsx({"t": pd.DataFrame({"a": [1, 2], "b": [3, 4]})}))

    assert 'ySplit="1"' in xml
    assert '<autoFilter ref="A1:B3"/>' in xml


def test_a_table_past_the_row_limit_continues_on_further_sheets():
    workbook = render_xlsx({"t": pd.DataFrame({"n": range(5)})}, sheet_rows=2)

    assert sheets(workbook) == {"t": [["n"], [0], [1]], "t (2)": [["n"], [2], [3]], "t (3)": [["n"], [4]]}


def test_names_that_excel_refuses_are_mended_and_kept_apart():
    empty = pd.DataFrame({"n": []})
    workbook = render_xlsx(dict.fromkeys(["a/b", "x" * 40, "x" * 41, "history"], empty))

    assert list(sheets(workbook)) == ["a b", "x" * 31, "x" * 27 + " (2)", "history (2)"]


def test_the_same_tables_give_the_same_bytes():
    tables = {"t": pd.DataFrame({"n": [1]})}

    assert render_xlsx(tables) == render_xlsx(tables)
