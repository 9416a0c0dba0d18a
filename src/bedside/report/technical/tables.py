"""Tables of estimates, in which a mark leads from a cell to the reason why it is empty or fragile."""

import re
from collections.abc import Callable, Iterable, Sequence

from bedside.report.blocks import Group, Table, Text
from bedside.report.case import Case, short
from bedside.report.numbers import EMPTY, Value
from bedside.report.reading import Reading
from bedside.report.words import terms

Rows = list[Sequence[Text] | Group]
_MARKS = "*†‡§¶"
_MOST_NOTES = 10
_RESAMPLES = re.compile(r"Undefined in [\d,]+ of [\d,]+ resamples: (left out|too many for an interval)\.")
_APPARENT = "Apparent: fitted or chosen on these same patients."


class Sheet:
    """Collects the rows of one table, and the notes of its cells."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.rows: Rows = []
        self._marks: dict[str, str] = {}

    def cell(self, measure: str, value: Value) -> str:
        return terms.written(self.reading, measure, value) + self.marks(value)

    def marks(self, value: Value) -> str:
        note = terms.in_prose(self.reading, _RESAMPLES.sub(_resamples, value.note))
        return "".join(
            self._mark(text)
            for text in (_APPARENT * (value.known and value.basis == "apparent"), short(note, 400))
            if text
        )

    def _mark(self, note: str) -> str:
        if note not in self._marks and len(self._marks) >= _MOST_NOTES:
            note = "See the note in the table of estimates."
        times, place = divmod(len(self._marks), len(_MARKS))
        return self._marks.setdefault(note, f"({len(self._marks) + 1})" if times else _MARKS[place])

    def add(self, rows: Iterable[Sequence[Text]], under: str = "") -> None:
        """Rows, under a label if there is one."""
        found = list(rows)
        self.rows += [Group(under), *found] if under and found else found

    def table(
        self, caption: str, header: Sequence[str], *notes: str, align: str = "", folded: bool = False
    ) -> Table:
        footnote = terms.joined(
            *notes, *(f"{mark}\N{NO-BREAK SPACE}{note}" for note, mark in self._marks.items())
        )
        return Table(caption, header, self.rows, align, footnote, folded)


def _resamples(found: re.Match[str]) -> str:
    return (
        "Undefined in a few resamples."
        if found[1] == "left out"
        else "Undefined in too many resamples for an interval."
    )


def label(reading: Reading, measure: str) -> str:
    row = reading.measures[measure]
    unit = ", per 1,000" if row.unit == "per_patient" else ""
    return f"{row.label}{', per patient' if measure.endswith('expected_cost') else unit}"


def held(reading: Reading, columns: dict[str, str]) -> dict[str, str]:
    """Those of the columns, by measure, that the result has."""
    return {measure: heading for measure, heading in columns.items() if measure in reading.measures}


def family(reading: Reading, *families: str) -> list[str]:
    return [name for name, row in reading.measures.items() if row.family in families]


def says_something(value: Value) -> bool:
    return value.known or bool(value.note)


def heading(case: Case, cases: Sequence[Case]) -> str:
    """What tells a case from the others in a table."""
    return case.title if len(cases) > 1 else ""


def by_model(
    caption: str,
    cases: Sequence[Case],
    measures: Sequence[str],
    *notes: str,
    value: Callable[[Case, str], Value] = lambda case, measure: case.value(measure, case.at),
    cell: Callable[[Sheet, Case, str, Value], str] = lambda sheet, _, measure, found: sheet.cell(
        measure, found
    ),
    folded: bool = False,
) -> list[Table]:
    """Measures down and up to three models across, with a table for each cohort and horizon.

    Of a single model, the cohorts go across.
    """
    alone = len(cases) > 1 and len({case.model for case in cases}) == 1
    names = {case: (case.name, case.setting) if alone else (case.setting, case.name) for case in cases}
    tables = []
    for shared in dict.fromkeys(first for first, _ in names.values()):
        found = {
            case: [value(case, measure) for measure in measures] for case in cases if names[case][0] == shared
        }
        shown = [case for case, values in found.items() if any(map(says_something, values))]
        for start in range(0, len(shown), 3):
            some, reading = shown[start : start + 3], cases[0].reading
            sheet = Sheet(reading)
            for place, measure in enumerate(measures):
                values = [found[case][place] for case in some]
                if any(map(says_something, values)):
                    cells = (cell(sheet, case, measure, v) for case, v in zip(some, values, strict=True))
                    sheet.add([[label(reading, measure), *cells]])
            absent = any(cell == EMPTY for row in sheet.rows if not isinstance(row, Group) for cell in row)
            title = caption + (f": {shared}" if shared else "") + (" (continued)" if start else "")
            header = [f"Estimate ({terms.ci(reading)})", *(names[case][1] for case in some)]
            dash = "A dash without a mark: the measure does not apply." if absent else ""
            tables.append(sheet.table(title, header, *notes, dash, folded=folded))
    return tables
