"""A result on one screen, for a terminal or a notebook: verdicts, requirements, main figures, patients."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from bedside.report import numbers
from bedside.report.case import Case, cases_of, short
from bedside.report.reading import Reading
from bedside.report.screen import Grid, Item, Screen, as_html, as_text, fits, fitting
from bedside.report.words import (
    benefit,
    calibration,
    groups,
    requirements,
    sample,
    slips,
    terms,
    threshold,
    verdict,
)
from bedside.result import Tables

_MOST_CASES = 6
_NAME_LENGTHS = (40, 30, 16)
_COLUMNS = {
    "auc": "AUC",
    "oe_ratio": "O:E ratio",
    "calibration_slope": "Slope",
    "sensitivity": "Sens.",
    "specificity": "Spec.",
}


def summary_text(result: Tables) -> str:
    return as_text(_screen(result))


def summary_html(result: Tables) -> str:
    return as_html(_screen(result))


def _screen(result: Tables) -> Screen:
    # Subgroups are nearly all of the rows, and only their sizes are needed here.
    rows = result.estimates
    return fitting(
        _parts(Reading(replace(result, estimates=rows[rows.level.isna() | (rows.measure == "n")])))
    )


def _parts(reading: Reading) -> Iterator[Sequence[Item]]:
    every = cases_of(reading)
    cases, lead, rest = every[:_MOST_CASES], every[0], every[_MOST_CASES:]
    yield [Item(0, f"CHECK THE INPUT. {slip}", strong=True) for slip in slips.messages(every)]
    yield [_headline(lead, 0, terse=False), *_details(lead)]
    harmful = sum(verdict.tone(case) == "bad" for case in rest)
    yield [
        *(item for case in cases[1:] for item in _other(case, terse=len(cases) > 3)),
        Item(1, f"The technical report has {len(rest):,} more verdicts, {harmful:,} of harm." * bool(rest)),
    ]
    yield [
        Item(1, verdict.ASK_FOR_RANGE if lead.finding("verdict") == "no_range" else ""),
        Item(0, next(filter(None, map(threshold.unreachable, every)), "")),
        *_requirements(reading, 3 if len(cases) < 4 else 1),
    ]
    yield [*_over_the_range(cases)]
    yield [Item(3, table=_table(cases))]
    ranged = lead.value("net_benefit_gain", lead.middle).has_interval or lead.value("auc").has_interval
    yield [
        Item(2, terms.joined(f"{sample.total(reading)}.", f"Brackets: {terms.ci(reading)}." * ranged)),
        Item(2, terms.joined(sample.left_out(reading), groups.hidden(reading))),
        Item(2 if lead.findings("follow_up") else 7, sample.followed(lead)),
        Item(6, sample.weighted(lead)),
    ]


def _headline(case: Case, need: int, *, terse: bool) -> Item:
    basis = " (cross-validated)" if case.out_of_fold else " (apparent)" * (case.kind == "marker")
    return Item(need, f"{case.brief_title}{basis}: {verdict.headline(case, terse=terse)}.", strong=True)


def _benefit(case: Case) -> str:
    return (
        benefit.against_defaults(case)
        if case.finding("verdict") == "no_range"
        else benefit.brief_margin(case)
    )


def _details(case: Case) -> Iterator[Item]:
    yield Item(3, _benefit(case), "Net benefit")
    yield Item(4, benefit.brief_margin(case, over_comparator=True), "Comparator")
    if case.findings("comparison", "better", "worse", "higher", "lower"):
        yield Item(5, benefit.against_comparator(case), "Comparator")
    yield Item(4, benefit.against_practice(case), "Comparator")
    yield Item(2, groups.over_folds(case), "Folds")
    if case.findings("slip"):
        return
    yield Item(5, calibration.fault(case) or calibration.reliable_range(case), "Calibration")
    yield Item(4, groups.short_in(case, 2), "Subgroups")
    yield Item(3, threshold.choice(case), "Threshold")
    yield Item(6, threshold.confident_cutoff(case) if threshold.rule(case) else "", "Threshold")
    yield Item(5, threshold.mostly_missed(case) * (case.at is not None), "Threshold")
    yield Item(5, threshold.implied_by_costs(case), "Costs")


def _other(case: Case, *, terse: bool) -> Iterator[Item]:
    yield _headline(case, 1, terse=terse)
    if not terse:
        yield Item(8, _benefit(case), "Net benefit")
        yield Item(8, groups.over_folds(case), "Folds")


def _requirements(reading: Reading, most: int) -> Iterator[Item]:
    for claim, entries in requirements.outcomes(reading, most).items():
        yield Item(0, f'Requirement "{claim}":', strong=True)
        for status, whom, evidence in entries:
            yield Item(0, f"For {whom}: {evidence}.", terms.capital(status))
    yield Item(1, requirements.others(requirements.decisive(reading)[most:]))
    yield Item(0, requirements.hidden_failures(reading))


def _over_the_range(cases: list[Case]) -> Iterator[Item]:
    """Without an operating point, all are quoted at the range's ends and middle: none at its own best."""
    stated, pointless = cases[0].reading.study.thresholds, [case for case in cases if case.point is None]
    if not stated or not pointless:
        return
    yield Item(1, threshold.none_chosen(cases[0]))
    shown = sorted({stated[0], pointless[0].middle, stated[-1]})
    gains = [[benefit.brief_gain(case, at) for at in shown] for case in pointless]
    for longest in _NAME_LENGTHS if any({*row} != {numbers.EMPTY} for row in gains) else ():
        rows = ((_row_name(case, longest), *row) for case, row in zip(pointless, gains, strict=True))
        table = (("", *(f"At {numbers.risk(at)}" for at in shown)), *rows)
        if fits(table):
            yield Item(3, "Net benefit per 1,000, over the better of treating all and none:", table=table)
            return


def _table(cases: list[Case]) -> Grid:
    """The main figures. Intervals, from the right, give way before names do."""
    reading = cases[0].reading
    values = {measure: [case.value(measure, case.at) for case in cases] for measure in _COLUMNS}
    values = {measure: found for measure, found in values.items() if any(value.known for value in found)}
    points = ["At", *(numbers.EMPTY if case.point is None else numbers.risk(case.point) for case in cases)]
    for longest, with_intervals in product(_NAME_LENGTHS, range(len(values), -1, -1)) if values else ():
        columns = [["", *(_row_name(case, longest) for case in cases)]]
        for place, (measure, found) in enumerate(values.items()):
            at_point = measure in ("sensitivity", "specificity") and any(c.point is not None for c in cases)
            if at_point and points not in columns:
                columns.append(points)
            shown = [value if place < with_intervals else numbers.Value(value.estimate) for value in found]
            columns.append([_COLUMNS[measure], *(terms.written(reading, measure, value) for value in shown)])
        table = tuple(zip(*columns, strict=True))
        if fits(table):
            return table
    return ()


def _row_name(case: Case, longest: int) -> str:
    """Only what tells it from the other rows."""
    reading = case.reading
    setting = case.cohort if len(reading.cohorts) > 1 else None if case.cohort else case.setting
    parts = (case.name if len(reading.models) > 1 or not setting else "", setting)
    return ", ".join(short(part, longest) for part in parts if part)
