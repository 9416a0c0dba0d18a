"""Who was studied: the flow of patients, and their characteristics in each cohort."""

import math
from collections.abc import Iterator

from bedside.report import numbers
from bedside.report.blocks import Block, Table
from bedside.report.case import cohort_title, samples_of, short
from bedside.report.material import Material, note, paragraph
from bedside.report.numbers import EMPTY, number
from bedside.report.reading import Row, rows_of
from bedside.report.technical.tables import Sheet, held
from bedside.report.words import groups, sample, terms

_MOST_LEVELS = 20
_MOST_COHORTS = 6
_SAMPLE = {
    "n": "Patients",
    "events": "Events",
    "observed_risk": "Observed risk",
    "followed": "Followed to the horizon",
    "follow_up_median": "Median follow-up",
}


def flow(material: Material) -> Iterator[Block]:
    reading, lead = material.reading, material.lead
    steps = rows_of(reading.tables.flow)

    yield paragraph(
        sample.left_out(reading) or ("No row was left out." if len(steps) == 2 else ""),
        sample.weighted(lead),
        sample.followed(lead),
    )
    if len(steps) > 2:
        rows = [
            [
                f"Left out: {short(step.reason, 80)}" if step.reason else terms.capital(step.step),
                *map(number, (step.patients, step.events, step.outcome_missing)),
            ]
            for step in steps
        ]
        header = ["Step", "Rows", "Events at any time" if reading.study.time else "Events", "Outcome missing"]
        yield Table("Flow of patients", header, rows, footnote="A row is counted under its first reason.")
    sheet, columns = Sheet(reading), held(reading, _SAMPLE | {"n": terms.capital(sample.unit(reading)) + "s"})
    for case in samples_of(material.every)[:100] if columns else ():
        sheet.add([[case.setting or "All", *(sheet.cell(name, case.value(name)) for name in columns)]])
    unit = reading.study.time_unit
    timed = f"Events are those seen by the horizon{f'; follow-up is in {unit}' if unit else ''}." * bool(
        lead.horizon
    )
    yield sheet.table(
        f"Patients analysed, with the observed risk ({terms.ci(reading)})",
        ["Cohort", *columns.values()],
        timed,
    )


def characteristics(material: Material) -> Iterator[Block]:
    reading = material.reading
    rows, cohorts = rows_of(reading.tables.characteristics), reading.cohorts[:_MOST_COHORTS]
    sheet, more = Sheet(reading), 0
    for variable in dict.fromkeys(row.variable for row in rows):
        own = {(row.level, row.cohort or None): row for row in rows if row.variable == variable}
        levels = list(dict.fromkeys(level for level, _ in own))
        more += len(levels[_MOST_LEVELS:])
        lines = []
        for level in levels[:_MOST_LEVELS]:
            found = [own.get((level, cohort)) for cohort in cohorts]
            apart = [number(row.standardized_difference, 2) if row else EMPTY for row in found[1:]]
            cells = [_described(row) for row in found]
            lines.append([short(level, 60) or "Mean (SD)", *cells, *apart])
            if not level:
                lines.append(["Median (quartiles)", *map(_median, found), *[""] * len(apart)])
        if any(row and row.missing for row in found):
            lines.append(
                ["Missing", *(number(row.missing) if row else EMPTY for row in found), *[""] * len(apart)]
            )
        sheet.add(lines, short(reading.label(variable), 80))
    names = [cohort_title(reading, cohort) if cohort else "All patients" for cohort in cohorts]
    yield sheet.table(
        "Characteristics of the patients",
        ["", *names, *("Std. diff." + f", {cohort}" * (len(cohorts) > 2) for cohort in cohorts[1:])],
        "Percentages are of those with a known value, without weights.",
        f"Std. diff. is the standardised difference from {names[0]}." if len(cohorts) > 1 else "",
        f"{numbers.counted(more, 'more category', 'more categories')} are in the saved tables."
        if more
        else "",
        f"Only the first {_MOST_COHORTS} cohorts are shown." if len(reading.cohorts) > _MOST_COHORTS else "",
    )
    yield note(groups.hidden_levels(reading))


def _measured(x: float, row: Row) -> str:
    """To a tenth, or finer where the values spread little."""
    return number(x, max(1, 1 - math.floor(math.log10(row.sd))) if row.sd > 0 else 1)


def _described(row: Row | None) -> str:
    if row is None or math.isnan(row.patients) or not (row.level or row.patients):
        return EMPTY
    if row.level:
        return f"{number(row.patients)} ({numbers.percent(row.share)})"
    return f"{_measured(row.mean, row)} ({_measured(row.sd, row)})"


def _median(row: Row | None) -> str:
    if row is None:
        return EMPTY
    return numbers.interval(numbers.Value(row.median, row.q1, row.q3), lambda x: _measured(x, row))
