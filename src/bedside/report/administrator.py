"""Two pages for an administrator: requirements, a year's workload and costs, and the open risks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from bedside.report import numbers
from bedside.report.blocks import Block, Document, KeyFigure, KeyFigures, Table, Text
from bedside.report.case import CURRENT_PRACTICE, Case, short
from bedside.report.cells import Cells
from bedside.report.material import Material, bullets, note, paragraph, section
from bedside.report.reading import Reading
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

_MOST_REQUIREMENTS = 8
_OVER = "over capacity"
_PROJECTION = "These are projections if every flag is acted on; the effect on patients was not measured."
_CURVE = "Higher is better. Any shaded band is the confidence interval."


class Option(NamedTuple):
    """A way to decide, with its cells in a year's patients."""

    name: str
    case: Case
    at: float
    cells: Cells


def administrator_report(material: Material) -> Document:
    lead, reading = material.lead, material.reading
    total = reading.study.volume or lead.crowd
    options = _options(material, total)
    period = f"A year of {numbers.stated(total)}" if reading.study.volume else f"For every {total:,}"
    blocks = [
        *slips.callout(material.main, plain=True),
        verdict.plain_callout(lead),
        material.intended_use,
        KeyFigures(list(_key_figures(lead, total))),
        *section("Requirements", _requirements(reading)),
        *section(f"{period} patients", _year(lead, options, total)),
        *section("Workload", _workload(lead)),
        *section("Costs", _costs(lead, total)),
        *section("Open risks", [bullets(_risks(material))]),
        note(sample.meanings(lead), sample.weighted(lead), benefit.POINTWISE.format(terms.level(reading))),
        *section("Benefit at each threshold", _benefit(material)),
        *material.explorer,
    ]
    return material.document("Summary for administrators", blocks, page_limit=2)


def _per(reading: Reading, total: float) -> str:
    return "a year" if reading.study.volume else f"per {total:,}"


def _money(reading: Reading, x: float, *, exact: bool = False) -> str:
    return numbers.money(x, terms.about(reading, "currency"), exact=exact)


def _key_figures(case: Case, total: float) -> Iterator[KeyFigure]:
    cells, per = case.cells(case.at, total), _per(case.reading, total)
    if cells:
        yield KeyFigure(str(cells.flagged), f"patients flagged {per}")
        yield KeyFigure(str(cells.tp), f"events found {per}")
        yield KeyFigure(str(cells.fn), f"events missed {per}")
        yield KeyFigure(str(cells.fp), f"false alarms {per}")


def _requirements(reading: Reading) -> Iterator[Block]:
    every = requirements.decisive(reading)
    shown = every[:_MOST_REQUIREMENTS]
    rows: list[list[Text]] = [
        [
            terms.capital(requirements.claim(reading, row)),
            requirements.STATUSES[row.status],
            short(subject, 70) or "All patients",
            requirements.figure(reading, row),
        ]
        for row, subject in zip(shown, requirements.subjects(reading, shown), strict=True)
    ]
    footnote = terms.joined(requirements.others(every[_MOST_REQUIREMENTS:]), requirements.MEANING)
    yield Table(
        "", ["Requirement", "Status", "For", f"Estimate ({terms.ci(reading)})"], rows, "lllr", footnote
    )
    yield paragraph(requirements.hidden_failures(reading))


def _options(material: Material, total: float) -> list[Option]:
    lead = material.lead
    shown = lead.thresholds(4) if lead.at is None else [lead.at]
    choices = [(lead, at) for at in shown]
    choices += [(case, shown[len(shown) // 2] if case.at is None else case.at) for case in material.main[1:]]
    options = []
    for case, at in [*choices, (lead.of(CURRENT_PRACTICE), lead.middle)]:
        if case.horizon == lead.horizon and (cells := case.cells(at, total)):
            place = f" at {numbers.risk(at)}" if case.kind in ("risk", "marker") else ""
            options.append(Option(short(case.name, 40) + place, case, at, cells))
    if mine := lead.cells(lead.middle, total):
        for name, cells in (("treat_all", mine.if_all_flagged()), ("treat_none", mine.if_none_flagged())):
            options.append(Option(lead.reading.label(name), lead.of(name), lead.middle, cells))
    return options


def _year(lead: Case, options: list[Option], total: float) -> Iterator[Block]:
    reading = lead.reading
    if not options:
        return
    if mine := lead.cells(lead.at, total):
        rivals = {"treat_all": terms.strategy(reading, "everyone"), CURRENT_PRACTICE: "current practice"}
        rivals |= {lead.compared_with: lead.comparator.name} if lead.comparator else {}
        yield bullets(
            f"Against {rivals[str(option.case.model)]}, using it means "
            f"{threshold.trade(lead, mine, option.cells)} {_per(reading, total)}."
            for option in options
            if option.case.model in rivals
        )
    else:
        yield paragraph(threshold.NONE_CHOSEN, "The table shows a few from the range.")
    header = ["Strategy", "Flagged", "Events found", "Events missed", "False alarms"]
    rows = [[name, *map(str, (cells.flagged, cells.tp, cells.fn, cells.fp))] for name, _, _, cells in options]
    if reading.study.volume:
        header.append("Flagged a month")
        for row, option in zip(rows, options, strict=True):
            row.append(numbers.rough(option.cells.flagged.exact / 12))
    if "expected_cost" in reading.measures:
        header.append("Cost of errors")
        for row, option in zip(rows, options, strict=True):
            row.append(_money(reading, option.case.value("expected_cost", option.at).estimate * total))
    footnote = terms.joined(
        _PROJECTION,
        threshold.exchange_rate(lead),
        "Current practice is an outside figure, from its stated sensitivity and specificity."
        if reading.study.current_sensitivity is not None
        else "",
        verdict.flattered_rivals([lead, *(option.case for option in options if option.case != lead)]),
        threshold.CENSORED if lead.horizon else "",
        "" if reading.study.volume else "For figures by the year and month, give the study's volume.",
    )
    yield Table("", header, rows, footnote=footnote)


def _workload(case: Case) -> Iterator[Block]:
    study, flagged = case.reading.study, case.value("flagged", case.at)
    if case.at is None or not flagged.known:
        return
    said, action = list(_capacities(case)), terms.about(case.reading, "action")
    if study.volume:
        monthly = numbers.amount(flagged.times(study.volume / 12), terms.ci(case.reading))
        yearly = numbers.stated(study.volume)
        each = f", each leading to {action}" if action else ""
        expected = f"At {yearly} patients a year, expect about {monthly} flags a month{each}."
        said = [expected, *(said or ["No capacity was stated."])]
    usual = f"It flags {numbers.share(flagged, terms.ci(case.reading))} of patients."
    yield paragraph(*said or [usual], threshold.false_alarms(case, case.at))


def _capacities(case: Case) -> Iterator[str]:
    study, flagged = case.reading.study, case.value("flagged", case.at)
    if study.max_flagged is not None and flagged.known:
        standing, limit = _against(flagged, study.max_flagged), numbers.risk(study.max_flagged)
        share = numbers.share(flagged, apart_from=[study.max_flagged])
        yield f"It flags {share} of patients, against a capacity of {limit}: {standing}."
    alarms = case.value("false_alarms_per_1000_screened", case.at).times((study.volume or 0) / 12_000)
    if study.max_false_alarms is not None and alarms.known:
        standing, limit = _against(alarms, study.max_false_alarms), numbers.stated(study.max_false_alarms)
        count = numbers.decimal(alarms, 1, apart_from=[study.max_false_alarms])
        yield f"It raises {count} false alarms a month, against a capacity of {limit}: {standing}."


def _against(load: numbers.Value, limit: float) -> str:
    standing = _OVER if load.estimate > limit + 1e-9 else "within capacity"
    return standing + (", though too close to be sure" if load.lower < limit < load.upper else "")


def _costs(case: Case, total: float) -> Iterator[Block]:
    reading, costs = case.reading, case.reading.study.costs
    if costs is None or "expected_cost" not in reading.measures:
        return
    cost = case.value("expected_cost", case.at).times(total)
    figure = numbers.interval(cost, lambda x: _money(reading, x), lead=terms.ci(reading))
    missed, false_alarm = (_money(reading, x, exact=True) for x in costs)
    yield paragraph(
        f"Its errors cost about {figure} {_per(reading, total)}." * cost.known,
        threshold.implied_by_costs(case),
        threshold.costs_disagree(case),
        threshold.cheapest(case),
    )
    yield paragraph(
        f"This assumes {missed} for each missed event and {false_alarm} for each false alarm, and that "
        "future patients are like those studied. It leaves out the costs of running the model, of "
        "testing, and of treating the events that are found."
    )


def _benefit(material: Material) -> Iterator[Block]:
    lead = material.lead
    said = benefit.against_defaults(lead), benefit.against_comparator(lead), benefit.against_practice(lead)
    curves = material.figures.decision_curves(lead.cohort)
    # As the figure's caption, the words cannot be left alone on a page.
    if len(curves) == 1:
        yield replace(curves[0], caption=terms.joined(*said, benefit.MEANING, _CURVE))
    else:
        yield paragraph(*said)


def _risks(material: Material) -> Iterator[str]:
    case, reading = material.lead, material.reading
    yield threshold.unreachable(case)
    yield "Its workload is over the stated capacity." * any(_OVER in said for said in _capacities(case))
    yield from groups.falls_short(case, 4)
    yield threshold.mostly_missed(case)
    yield calibration.fault(case)
    yield threshold.choice(case, plain=True) if case.finding("threshold") == "chosen_here" else ""
    yield threshold.confident_cutoff(case)
    yield groups.plain_new_site(case)
    yield terms.joined(groups.too_few(case, most=2), groups.hidden(reading))
    yield groups.unexamined(case)
    yield sample.followed(case) if case.findings("follow_up") else ""
    yield sample.left_out(reading)
    yield sample.other_cohorts(case)
    yield from verdict.elsewhere(material.every, 3)
    yield "Performance can change with time and place, and needs to be monitored in use."
