"""Who was studied."""

import math

from bedside.report import numbers
from bedside.report.case import Case, cases_of
from bedside.report.numbers import counted
from bedside.report.reading import Reading, rows_of
from bedside.report.words import terms


def unit(reading: Reading) -> str:
    """What is counted: rows, where a patient may have several."""
    return "record" if reading.study.patient and reading.study.per_patient == "all" else "patient"


def size(*cases: Case) -> str:
    """Such as "686 patients, 285 events within 5 years". Several cases are of different cohorts."""
    case = cases[0]
    n, events = (sum(one.sample.value(name).estimate for one in cases) for name in ("n", "events"))
    when = "" if case.horizon is None else f" within {case.duration(case.horizon)}"
    if math.isnan(n + events):
        analysed = rows_of(case.reading.tables.flow)[-1]
        n, events, when = analysed.patients, analysed.events, when and " at any time"
        cases = _in_each_cohort(case.reading)
    cohorts = f" in {len(cases):,} cohorts" if len(cases) > 1 else ""
    return f"{counted(n, unit(case.reading))}{cohorts}, {counted(events, 'event')}{when}"


def _in_each_cohort(reading: Reading) -> tuple[Case, ...]:
    cases = cases_of(reading)
    return tuple(case for case in cases if case.model == cases[0].model)


def total(reading: Reading) -> str:
    return size(*_in_each_cohort(reading))


def left_out(reading: Reading) -> str:
    steps = rows_of(reading.tables.flow)
    count = sum(
        step.patients for step in steps if step.step == "left_out" and step.reason.startswith("missing")
    )
    if not count:
        return ""
    verb = "was" if count == 1 else "were"
    return f"{numbers.number(count)} of {counted(steps[0].patients, 'row')} {verb} left out for missing data."


def followed(case: Case) -> str:
    found = case.sample.value("followed")
    if not found.known or case.horizon is None:
        return ""
    few = " That is few, so the estimates are fragile." if case.findings("follow_up") else ""
    count = f"{counted(found.estimate, unit(case.reading))} {'was' if found.estimate == 1 else 'were'}"
    where = f"In {terms.place(case)}, " if case.cohort else ""
    return f"{where}{count} still followed, free of any event, at {case.duration(case.horizon)}.{few}"


def weighted(case: Case) -> str:
    study = case.reading.study
    prevalence = (
        study.prevalence.get(case.cohort or "") if isinstance(study.prevalence, dict) else study.prevalence
    )
    if prevalence:
        return f"Cases and controls are reweighted to a prevalence of {numbers.risk(prevalence)}."
    return "Estimates use the sampling weights." if study.weight else ""


def other_cohorts(case: Case) -> str:
    count = len(case.reading.cohorts) - 1
    if not count:
        return ""
    others = counted(count, "other cohort")
    return f"These figures are for {terms.place(case)} alone. The study has {others}, never pooled with it."


def meanings(case: Case) -> str:
    """What "event" and "treating" stand for, where the author says."""
    action, named = terms.about(case.reading, "action"), terms.about(case.reading, "event")
    return terms.joined(
        f"The event is {terms.event(case)}." if named else "", f"Treating means {action}." if action else ""
    )
