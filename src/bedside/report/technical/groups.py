"""Cohorts, subgroups, sites and periods."""

from collections.abc import Iterator, Sequence

from bedside.report import numbers
from bedside.report.blocks import Block, Table
from bedside.report.case import Case, short, spread
from bedside.report.material import Material, bullets, note, paragraph, said_of
from bedside.report.technical.tables import Sheet, heading, held, label, says_something
from bedside.report.words import groups, requirements, terms

_MOST_LEVELS = 40
_MOST_ROWS = 600
"""In all the tables of groups together."""
_MOST_FINDINGS = 6
_MOST_FIGURES = 3
_TOO_FEW = "Too few events, or non-events: neither its estimates nor their intervals can be relied on."
_SIZES = {"n": "Patients", "events": "Events"}
_MEASURES = {
    "auc": "AUC",
    "oe_ratio": "O:E ratio",
    "calibration_slope": "Calibration slope",
    "sensitivity": "Sensitivity",
    "net_benefit_gain": "Gain in net benefit, per 1,000",
}


def cohorts(material: Material) -> Iterator[Block]:
    reading, lead = material.reading, material.lead
    if len(reading.cohorts) < 2:
        return
    yield paragraph(
        "Each cohort is analysed on its own, and they are never pooled.",
        f"The later cohort begins on {reading.study.split_date}." if reading.study.split_date else "",
        "Figures from the development set flatter the model." if reading.study.development else "",
        groups.hidden_cohorts(reading),
        f"The plots in the sections above are for {terms.place(lead)}.",
    )
    yield from material.figures.cohorts(str(lead.model))[:3]
    cases = material.every[:100]
    sheet, columns = Sheet(reading), _columns(cases)
    several = len(reading.models) > 1
    for model in dict.fromkeys(case.model for case in cases):
        own = [case for case in cases if case.model == model]
        sheet.add(([case.setting, *_cells(sheet, case, columns)] for case in own), own[0].name * several)
    yield sheet.table(
        f"Performance in each cohort ({terms.ci(reading)})", ["Cohort", *columns.values()], _at(cases)
    )


def subgroups(material: Material) -> Iterator[Block]:
    if material.study.subgroups:
        figures = material.figures.forests(material.lead.cohort)
        yield from _split(material, material.study.subgroups, figures)


def sites(material: Material) -> Iterator[Block]:
    if site := material.study.site:
        cases = material.cases
        yield from (said_of(cases, case, groups.new_site(case)) for case in cases)
        yield _pooled(cases, site)
        yield from _split(material, [site], material.figures.forests(material.lead.cohort, site))


def periods(material: Material) -> Iterator[Block]:
    if material.study.period and material.study.date:
        yield from _split(material, [material.study.date], material.figures.trends(material.lead.cohort))


def folds(material: Material) -> Iterator[Block]:
    reading = material.reading
    if not (by := reading.fold):
        return
    yield from material.figures.forests(material.lead.cohort, by, ["auc"])[:1]
    names = [name.removeprefix("fold_mean_") for name in reading.measures if name.startswith("fold_mean_")]
    sheet = Sheet(reading)
    for case in material.cases:
        lines = []
        for name in names:
            mean, sd = (case.value(f"fold_{part}_{name}", case.at, by=by) for part in ("mean", "sd"))
            if says_something(mean):
                lines.append([label(reading, name), sheet.cell(name, mean), sheet.cell(name, sd)])
        sheet.add(lines, heading(case, material.cases))
    spread_note = "Folds differ by chance, and share their training data: the spread is no standard error."
    yield sheet.table("Performance over the folds", ["Measure", "Mean", "Standard deviation"], spread_note)


def _split(material: Material, variables: Sequence[str], figures: Sequence[Block]) -> Iterator[Block]:
    cases, lead = material.cases, material.lead
    for case in cases:
        differing = {row.by for row in case.findings("heterogeneity", "differs")}
        tested = [by for by in variables if by in differing or case is lead or len(cases) < 3]
        rows = [row for row in case.findings("subgroup", "harm", "lower", "higher") if row.by in variables]
        said = groups.heterogeneity(case, tested)
        yield said_of(cases, case, said or ("Some groups stand out." if rows else ""))
        rows.sort(key=lambda row: (row.finding != "harm", row.finding == "higher", row.p_value))
        most = _MOST_FINDINGS if case is lead else 2
        more = f"{numbers.counted(len(rows) - most, 'more such finding')}: see the saved table of findings."
        yield bullets([*(groups.departure(case, row) for row in rows[:most]), more * (len(rows) > most)])
    if any(row.by in variables for row in lead.findings("heterogeneity", "unsure")):
        others = "Of the other analyses, only those that show a difference are named." * (len(cases) > 2)
        yield note("A test that shows no difference does not rule one out.", others)
    yield paragraph(*(groups.too_few(lead, by, 6) for by in variables))
    for by in variables:
        hidden = groups.hidden(material.reading, by)
        yield note(f"{terms.capital(terms.variable(material.reading, by))}: {hidden}" if hidden else "")
    yield from figures[:_MOST_FIGURES]
    most = max(3, min(_MOST_LEVELS, _MOST_ROWS // (len(cases) * len(groups.variables(lead)))))
    yield from (_table(case, variables, most, folded=case is not lead) for case in cases)


def _columns(cases: Sequence[Case]) -> dict[str, str]:
    reading = cases[0].reading
    found = {
        name: words
        for name, words in _MEASURES.items()
        if any(says_something(c.value(name, c.at)) for c in cases)
    }
    if all(case.point is None for case in cases):
        found.pop("net_benefit_gain", None)
    return held(reading, _SIZES) | found


def _cells(sheet: Sheet, case: Case, columns: dict[str, str], **where: str) -> list[str]:
    return [
        sheet.cell(name, (case.sample if name in _SIZES else case).value(name, case.at, **where))
        for name in columns
    ]


def _at(cases: Sequence[Case]) -> str:
    used = any(case.point is not None for case in cases)
    return "Measures that need a threshold are at the one in use." if used else ""


def _levels(case: Case, by: str, most: int) -> tuple[list[str], int]:
    """Those to show, in their own order, and how many are not. Groups with a finding are kept first."""
    rows = case.reading.rows("n", cohort=case.cohort, by=by)
    levels = list(dict.fromkeys(rows.level.dropna()))
    marked = [*requirements.failing_groups(case), *case.findings("subgroup", "harm", "lower", "higher")]
    evenly = [levels[int(place)] for place in spread(range(len(levels)), most)]
    kept = list(dict.fromkeys([*(row.level for row in marked if row.by == by), *evenly]))[:most]
    return [level for level in levels if level in kept], len(levels) - len(kept)


def _table(case: Case, variables: Sequence[str], most: int, *, folded: bool) -> Table:
    reading = case.reading
    sheet, columns, left = Sheet(reading), _columns([case]), 0
    for by in variables:
        levels, others = _levels(case, by, most)
        left += others
        few = {row.level for row in case.findings("subgroup", "too_few") if row.by == by}
        rows = (
            [
                short(level, 60) + sheet.marks(numbers.Value(note=_TOO_FEW * (level in few))),
                *_cells(sheet, case, columns, by=by, level=level),
            ]
            for level in levels
        )
        sheet.add(rows, short(reading.label(by), 80) if len(variables) > 1 else "")
    names = terms.listed(terms.variable(reading, by) for by in variables)
    return sheet.table(
        f"Performance by {names} ({terms.ci(reading)}): {case.title}",
        ["Group", *columns.values()],
        _at([case]),
        f"For reasons of space, {numbers.counted(left, 'more group')}: see the saved tables." if left else "",
        folded=folded,
    )


def _pooled(cases: Sequence[Case], site: str) -> Table:
    reading = cases[0].reading
    sheet, level = Sheet(reading), terms.level(reading)
    for case in cases:
        rows = []
        for name in ("auc", "oe_ratio", "calibration_slope"):
            values = {
                row: case.value(row, by=site) for row in (f"pooled_{name}", f"tau_{name}", f"new_site_{name}")
            }
            if any(map(says_something, values.values())):
                rows.append([_MEASURES[name], *(sheet.cell(row, value) for row, value in values.items())])
        sheet.add(rows, heading(case, cases))
    return sheet.table(
        "Random-effects pooling over sites",
        ["Measure", f"Pooled ({level} CI)", "Spread, τ", f"At a new site ({level} prediction interval)"],
        "τ is the standard deviation between sites: on the logit scale for AUC, and the log scale for O:E.",
    )
