"""Subgroups, sites and periods: where a model does worse."""

from collections.abc import Sequence

from bedside.report import numbers
from bedside.report.case import Case
from bedside.report.reading import Reading, Row
from bedside.report.words import requirements, terms
from bedside.report.words.terms import listed


def variables(case: Case) -> list[str]:
    """The columns that split the patients."""
    study = case.reading.study
    return [by for by in dict.fromkeys((*study.subgroups, study.site, study.period and study.date)) if by]


def unexamined(case: Case) -> str:
    return "" if variables(case) else "Its performance in subgroups was not examined."


def _shortfall(row: Row) -> str:
    """In plain words; empty where a group differs from the others but is none the worse for it."""
    if row.finding == "harm":
        return "does more harm than good"
    lower = row.finding == "lower"
    if row.measure == "sensitivity":
        return f"finds only {numbers.frequency(row.estimate)} events" if lower else ""
    if row.measure == "auc":
        return "tells high from low risk less well" if lower else ""
    if not (row.upper < 1 if lower else row.lower > 1):
        return ""
    if row.measure == "oe_ratio":
        return f"gives risks that are too {'high' if lower else 'low'}"
    return "gives risks that are too extreme" if lower else ""


def shortfalls(case: Case) -> dict[str, str]:
    """For each group in which the model falls short, how. Failed requirements and harm come first."""
    faults: dict[str, list[str]] = {}
    for row in requirements.failing_groups(case):
        faults[terms.group(case.reading, row)] = ["fails a requirement"]
    order = ["net_benefit_gain", "sensitivity", "oe_ratio", "auc", "calibration_slope"]
    rows = case.findings("subgroup", "harm", "lower", "higher")
    for row in sorted(rows, key=lambda row: order.index(row.measure)):
        if fault := _shortfall(row):
            faults.setdefault(terms.group(case.reading, row), []).append(fault)
    return {name: listed(found[:3]) for name, found in faults.items()}


def short_in(case: Case, most: int) -> str:
    names = listed(shortfalls(case), most)
    return f"It falls short in {names}." if names else ""


def falls_short(case: Case, most: int) -> list[str]:
    """A sentence for each such group, or one that says why there is none."""
    found = shortfalls(case)
    said = [f"{terms.capital(name)}: it {faults}." for name, faults in list(found.items())[:most]]
    if len(found) > most:
        said.append(f"It falls short in {numbers.counted(len(found) - most, 'more group')}.")
    differing = [row.by for row in case.findings("heterogeneity", "differs")]
    tested = [row.by for row in case.findings("heterogeneity")]
    if not found and (names := _names(case.reading, differing or tested)):
        said.append(
            f"Its performance differs by {names}, though no one group is shown to fall short."
            if differing
            else f"No difference was shown by {names}, which does not rule one out."
        )
    return said


def _names(reading: Reading, columns: list[str]) -> str:
    return listed((terms.variable(reading, by) for by in columns), 4)


def departure(case: Case, row: Row) -> str:
    """One finding about a group, with its figure."""
    reading = case.reading
    figure = terms.written(reading, row.measure, terms.value_of(row))
    claim = f"{terms.measure(reading, row.measure)}, at {figure}, is {row.finding} than the others' average"
    if row.finding == "harm":
        claim = f"it does more harm than good, with a gain in net benefit of {figure} per 1,000"
    return f"{terms.capital(terms.group(reading, row))}: {claim}; adjusted {numbers.p_is(row.p_value)}."


def heterogeneity(case: Case, variables: Sequence[str]) -> str:
    said, alike = [], []
    for row in case.findings("heterogeneity"):
        name, p = terms.variable(case.reading, row.by), numbers.p_is(row.p_value)
        if row.by in variables and row.finding == "differs":
            most = terms.measure(case.reading, row.measure)
            said.append(f"Performance differs by {name}, most clearly in {most} ({p}).")
        elif row.by in variables:
            alike.append(f"{name} ({p})")
    return terms.joined(*said, f"No difference is shown by {listed(alike, 12, 'or')}." * bool(alike))


def too_few(case: Case, by: str | None = None, most: int = 3) -> str:
    rows = [row for row in case.findings("subgroup", "too_few") if by in (None, row.by)]
    names = listed((terms.group(case.reading, row) for row in rows), most)
    return f"Too few events (or non-events) to tell in {names}." if rows else ""


def new_site(case: Case) -> str:
    expected = []
    for measure in ("auc", "oe_ratio", "calibration_slope"):
        found = case.value(f"new_site_{measure}", by=case.reading.study.site)
        if found.has_interval:
            low, high = (numbers.number(limit, 2, apart_from=[1]) for limit in (found.lower, found.upper))
            expected.append(f"{terms.measure(case.reading, measure)} {low} to {high}")
    level = terms.level(case.reading)
    return f"At a new site, expect {listed(expected)} ({level} prediction intervals)." if expected else ""


def plain_new_site(case: Case) -> str:
    found = case.value("new_site_oe_ratio", by=case.reading.study.site)
    if not found.has_interval:
        return ""
    low, high = (numbers.number(100 * limit) for limit in (found.lower, found.upper))
    return f"At a new site, expect {low} to {high} events for every 100 that it predicts."


def hidden(reading: Reading, by: str | None = None) -> str:
    if by:
        return _not_shown(reading, reading.hidden.get(by, 0), "group")
    return terms.joined(hidden_cohorts(reading), _not_shown(reading, sum(reading.hidden.values()), "group"))


def hidden_cohorts(reading: Reading) -> str:
    return _not_shown(reading, reading.hidden_cohorts, "cohort")


def hidden_levels(reading: Reading) -> str:
    blanked = bool(reading.tables.characteristics.patients.isna().any())
    return terms.joined(
        _not_shown(reading, reading.hidden_levels, "category", "categories"),
        "Where subtraction would give its size, the next smallest has no count." * blanked,
    )


def _not_shown(reading: Reading, count: int, *names: str) -> str:
    what = f"{numbers.counted(count, *names)} of fewer than {reading.study.min_cell:,} patients"
    return f"{what} {'is' if count == 1 else 'are'} not shown." if count else ""


def over_folds(case: Case) -> str:
    """The spread of a cross-validation's AUC."""
    by = case.reading.fold
    mean, sd = (case.value(f"fold_{part}_auc", by=by).estimate for part in ("mean", "sd"))
    if not sd >= 0:
        return ""
    count = case.reading.rows("n", cohort=case.cohort, by=by).level.nunique()
    mean_text, sd_text = (numbers.number(x, 3) for x in (mean, sd))
    return f"Over {count or 'the'} folds, the mean AUC is {mean_text} (SD {sd_text})."
