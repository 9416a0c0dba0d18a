"""Each model against the comparator, in the same patients."""

from collections.abc import Iterator, Sequence

from bedside.report import numbers
from bedside.report.blocks import Block, Table
from bedside.report.case import Case
from bedside.report.material import Material, said_of
from bedside.report.numbers import Value
from bedside.report.reading import Row, rows_of
from bedside.report.technical.tables import Sheet, by_model, held
from bedside.report.words import benefit, threshold

_MEASURES = [
    "net_benefit",
    "auc",
    "harrell_c",
    "uno_c",
    "average_precision",
    "brier",
    "scaled_brier",
    "oe_ratio",
    "calibration_slope",
    "ici",
    "flagged",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "expected_cost",
    "nri_events",
    "nri_nonevents",
    "idi",
]


def comparisons(material: Material) -> Iterator[Block]:
    cases, reading = [case for case in material.cases if case.comparator], material.reading
    if not cases:
        return
    for case in cases:
        said = (
            benefit.against_comparator(case),
            benefit.margin_over_comparator(case),
            threshold.reclassification(case),
        )
        yield said_of(cases, case, *said)
    yield from material.figures.differences(material.lead.cohort)[:1]
    thresholds = {numbers.risk(case.middle) for case in cases}
    at = thresholds.pop() if len(thresholds) == 1 else "each model's own, as in the text above"
    yield from by_model(
        f"Differences from {reading.label(cases[0].compared_with)}",
        cases,
        list(held(reading, dict.fromkeys(_MEASURES, ""))),
        "Each is the model minus the comparator; a difference of percentages is in points.",
        f"Those that need a threshold are at {at}.",
        value=lambda case, measure: case.difference(measure, case.middle),
        cell=_difference,
    )
    yield from (table for case in cases for table in _reclassification(case, cases))


def _difference(sheet: Sheet, case: Case, measure: str, value: Value) -> str:
    text = sheet.cell(measure, value).replace("%", "")
    return f"{text}; {numbers.p_is(value.p_value)}" if value.p_value >= 0 else text


def _reclassification(case: Case, cases: Sequence[Case]) -> Iterator[Table]:
    table, other = case.reading.tables.reclassification, case.comparator
    rows = [row for row in rows_of(table[table.threshold == case.middle]) if case.owns(row)]
    if not rows or other is None:
        return
    sides = {"Not flagged": [False], "Flagged": [True], "All": [False, True]}
    body = [
        [
            name,
            *(
                _cell([r for r in rows if r.comparator_flags in theirs and r.model_flags in mine])
                for mine in sides.values()
            ),
        ]
        for name, theirs in sides.items()
    ]
    yield Table(
        f"Reclassification from {other.name} at {numbers.risk(rows[0].comparator_threshold)} (rows) "
        f"to {case.title} at {numbers.risk(case.middle)} (columns)",
        [other.name, *sides],
        body,
        footnote="Each cell gives patients and, in brackets, their events and observed risk."
        + " Events are estimated within each cell, so their totals can differ from those elsewhere."
        * bool(case.horizon),
        folded=case is not cases[0],
    )


def _cell(rows: Sequence[Row]) -> str:
    """A margin is the sum of the rounded cells, so that the table adds up."""
    patients, events = sum(round(row.patients) for row in rows), sum(row.events for row in rows)
    if not patients or not events >= 0:
        return numbers.number(patients)
    risk = numbers.percent(events / sum(row.patients for row in rows))
    return f"{patients:,} ({sum(round(row.events) for row in rows):,}; {risk})"
