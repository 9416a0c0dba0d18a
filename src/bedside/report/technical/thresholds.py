"""What each model does at each threshold, and the thresholds that rules would choose."""

from collections.abc import Iterator, Sequence

from bedside.report import numbers
from bedside.report.blocks import Block, Table
from bedside.report.case import CURRENT_PRACTICE, Case
from bedside.report.material import Material, paragraph, said_of
from bedside.report.numbers import EMPTY, Value
from bedside.report.technical.tables import Sheet, by_model, family, heading, held
from bedside.report.words import terms, threshold

_RATES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
_BRIEF = {
    "false_alarms_per_1000_screened": "False alarms per 1,000 screened",
    "false_alarms_per_1000_nonevents": "False alarms per 1,000 without the event",
    "odds_ratio": "Odds ratio",
}


def thresholds(material: Material) -> Iterator[Block | None]:
    reading, cases, lead = material.reading, material.cases, material.lead
    if {*family(reading, "classification", "chosen thresholds")} <= {"operating_point"}:
        return
    yield paragraph(
        threshold.NONE_CHOSEN if all(case.at is None for case in cases) else "",
        threshold.exchange_rate(lead),
        threshold.implied_by_costs(lead),
        threshold.cheapest(lead),
    )
    yield from (said_of(cases, case, *_in_use(case, first=case.model == lead.model)) for case in cases)
    yield from material.explorer
    yield from (material.figures.thresholds(str(case.model), case.cohort) for case in material.main[:2])
    yield _rates(cases)
    yield _cells(cases)
    in_use = [case for case in cases if case.at is not None]
    measures = [
        *family(reading, "classification"),
        *held(reading, {"standardized_net_benefit": "", "expected_cost": ""}),
    ]
    yield from by_model(
        "Every measure at the threshold in use", in_use, measures, _points(in_use), folded=True
    )
    yield from by_model(
        "Out-of-bag performance of the rule that chose the threshold",
        in_use,
        [
            f"out_of_bag_{name}"
            for name in (*_RATES, "flagged", "net_benefit", "net_benefit_gain", "expected_cost")
            if f"out_of_bag_{name}" in reading.measures
        ],
        "The threshold is chosen anew in each resample, and judged on the patients left out of it.",
    )
    yield from by_model(
        "Cut-offs that each rule would choose",
        cases,
        [name for name in reading.measures if name.startswith("cutoff_")],
        "Each is the lowest risk that is flagged.",
        "A marker's is on its own scale." * any(case.kind == "marker" for case in cases),
        "A threshold should follow from the harms of a missed event and of a false alarm.",
        cell=_cutoff,
    )


def _in_use(case: Case, *, first: bool) -> Iterator[str]:
    cells = case.cells(case.at)
    if case.at is not None and cells:
        yield from (threshold.burden(case, cells) * first, threshold.outcome(case, case.at, cells))
        yield threshold.false_alarms(case, case.at)
    yield from (threshold.unreachable(case), threshold.choice(case), threshold.confident_cutoff(case))


def _points(cases: Sequence[Case]) -> str:
    points = {case.brief_title: numbers.risk(case.point) for case in cases if case.point is not None}
    each = terms.listed((f"{point} for {name}" for name, point in points.items()), len(points))
    same = set(points.values())
    return f"The threshold is {same.pop() if len(same) == 1 else each}." if points else ""


def _cutoff(sheet: Sheet, case: Case, measure: str, value: Value) -> str:
    if case.kind == "marker":
        return numbers.interval(value, lambda x: threshold.cutoff(case, x)) + sheet.marks(value)
    return numbers.interval(value.times(100), lambda x: numbers.number(x, 2), "%") + sheet.marks(value)


def _stops(cases: Sequence[Case]) -> Iterator[tuple[str, Case, dict[str, float]]]:
    """For each case, and for current practice: its heading, and its rows' thresholds by label."""
    for case in cases:
        some = case.thresholds(10 if len(cases) < 4 else 5)
        stops = {numbers.risk(at) + " (in use)" * (at == case.point): at for at in some}
        yield heading(case, cases), case, {"Any": case.middle} if case.kind == "test" else stops
    practice = cases[0].of(CURRENT_PRACTICE)
    if practice.cells(cases[0].middle):
        yield practice.title, practice, {"As stated": cases[0].middle}


def _rates(cases: Sequence[Case]) -> Table:
    reading = cases[0].reading
    sheet, columns = Sheet(reading), held(reading, _RATES)
    for title, case, stops in _stops(cases) if columns else ():
        rows = ([name, *(sheet.cell(m, case.value(m, at)) for m in columns)] for name, at in stops.items())
        sheet.add(rows, title)
    return sheet.table(
        f"Performance at each threshold ({terms.ci(reading)})",
        ["Threshold", *columns.values()],
        "A patient is flagged at or above the threshold. PPV, NPV: positive and negative predictive value.",
    )


def _cells(cases: Sequence[Case]) -> Table:
    reading = cases[0].reading
    sheet, columns, study = Sheet(reading), held(reading, _BRIEF), reading.study
    weighted = bool(study.weight or study.prevalence)
    for title, case, stops in _stops(cases) if "tp" in reading.measures else ():
        rows = []
        for name, at in stops.items():
            counts = [case.value(cell, at).estimate for cell in ("tp", "fp", "fn", "tn")]
            cells = case.cells(at, sum(counts))
            others = [(measure, case.value(measure, at)) for measure in columns]
            bare = (sheet.cell(m, Value(v.estimate, note="" if v.known else v.note)) for m, v in others)
            rows.append([name, *(map(str, cells) if cells else [EMPTY] * 4), *bare])
        sheet.add(rows, title)
    return sheet.table(
        "The two-by-two table at each threshold",
        [
            "Threshold",
            "True positives",
            "False positives",
            "False negatives",
            "True negatives",
            *columns.values(),
        ],
        threshold.CENSORED if study.time else "",
        "Counts are weighted." * weighted,
        "Rounded so as to add up, they can differ by 1 from other tables." * (weighted or bool(study.time)),
    )
