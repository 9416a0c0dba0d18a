"""Clinical value, calibration, discrimination and risk groups."""

from collections.abc import Iterator, Sequence

from bedside.report import numbers
from bedside.report.blocks import Block, Table
from bedside.report.case import CURRENT_PRACTICE, Case
from bedside.report.material import Material, note, said_of
from bedside.report.numbers import Value
from bedside.report.reading import rows_of
from bedside.report.technical.tables import Sheet, by_model, family, heading, held
from bedside.report.words import benefit, calibration, terms, threshold, verdict

Blocks = Iterator[Block | None]
_MOST_BANDS = 50
_VALUE = {
    "net_benefit": "Model",
    "net_benefit_gain": "Gain over the better default",
    "net_interventions_avoided": "Net interventions avoided",
    "probability_useful": "Resamples with a gain",
}
_BANDS = {
    "n": "Patients",
    "mean_risk": "Mean predicted risk",
    "predicted_events": "Predicted events",
    "observed_risk": "Observed risk",
    "observed_events": "Observed events",
}


def clinical_value(material: Material) -> Blocks:
    reading, cases = material.reading, material.cases
    yield from material.figures.decision_curves(material.lead.cohort)[:2]
    if len(material.every) > 3:
        yield from (
            said_of(cases, case, benefit.against_defaults(case), benefit.margin(case)) for case in cases
        )
    sheet, columns = Sheet(reading), held(reading, _VALUE)
    evpi, rivals = held(reading, {"evpi": "EVPI"}), ["treat_all"] if "net_benefit" in columns else []
    rivals += [CURRENT_PRACTICE] if rivals and reading.study.current_sensitivity is not None else []
    for case in cases if columns else ():
        rows = (
            [
                numbers.risk(at),
                *(
                    numbers.per_1000(Value(case.of(name).value("net_benefit", at).estimate))
                    for name in rivals
                ),
                *(sheet.cell(name, case.value(name, at)) for name in columns),
                *(_evpi(case.sample.value(name, at)) for name in evpi),
            ]
            for at in case.thresholds(8 if len(cases) < 4 else 5)
        )
        sheet.add(rows, heading(case, cases))
    harms = terms.listed(
        f"{numbers.stated(1000 * case.harm)} for {case.name}" for case in material.main if case.harm
    )
    yield sheet.table(
        f"Net benefit per 1,000 patients ({terms.ci(reading)})",
        ["Threshold", *map(reading.label, rivals), *columns.values(), *evpi.values()],
        "Treating no one has a net benefit of 0. Interventions avoided are against treating everyone.",
        "EVPI, the expected value of perfect information, is the net benefit that is expected to be lost by "
        "choosing among the models, treating all and treating none on this sample alone." * bool(evpi),
        f"The harm of testing is deducted, per 1,000: {harms}." if harms else "",
    )


def _evpi(value: Value) -> str:
    return "<0.1" if 0 < value.estimate < 1e-4 else numbers.per_1000(value)


def _with_test(sheet: Sheet, case: Case, measure: str, value: Value) -> str:
    tested = value.p_value >= 0 and not value.has_interval
    return sheet.cell(measure, value) + (f" ({numbers.p_is(value.p_value)})" if tested else "")


def calibrated(material: Material) -> Blocks:
    reading, cases = material.reading, material.cases
    risks = [case for case in cases if case.kind == "risk"]
    for case in risks:
        said = (*calibration.level(case), calibration.spread(case), calibration.reliable_range(case))
        yield said_of(cases, case, *said)
    yield note(calibration.margin(reading) if any(case.findings("reliability") for case in risks) else "")
    yield from (
        material.figures.calibration(str(case.model), case.cohort) for case in material.main if case in risks
    )
    measures = [*held(reading, {"mean_risk": ""}), *family(reading, "calibration", "overall")]
    distances = "Calibration errors are above 0 even for a perfect model, so their intervals are no test."
    yield from by_model(
        "Calibration and overall performance",
        risks,
        measures,
        distances if {"ici", "ece"} & reading.measures.keys() else "",
        cell=_with_test,
    )


def discrimination(material: Material) -> Blocks:
    figures, cohort = material.figures, material.lead.cohort
    yield from figures.rocs(cohort)[:2]
    yield from figures.precision_recalls(cohort)[:2]
    yield from (figures.risks(str(case.model), cohort) for case in material.main[:2])
    yield from by_model("Discrimination", material.cases, family(material.reading, "discrimination"))


def risk_groups(material: Material) -> Blocks:
    lead, figures = material.lead, material.figures
    tables = [table for case in material.cases if (table := _bands(case, material.cases)).rows]
    if tables:
        yield from (said_of(material.cases, case, threshold.mostly_missed(case)) for case in material.cases)
        yield from tables
        yield figures.events_by_band(str(lead.model), lead.cohort)
        yield figures.incidence(str(lead.model), lead.cohort)


def _bands(case: Case, cases: Sequence[Case]) -> Table:
    reading, curves = case.reading, case.reading.tables.curves
    bands = [row for row in rows_of(curves[curves.curve == "band"]) if case.owns(row)]
    sheet, columns = Sheet(reading), held(reading, _BANDS)
    counted = not (case.horizon or reading.study.weight or reading.study.prevalence)
    for row in bands[:_MOST_BANDS]:
        values = {name: case.value(name, band=int(row.band)) for name in columns}
        if "mean_risk" in values:
            values["mean_risk"] = Value(values["mean_risk"].estimate)
        edges = " to ".join(numbers.risk(float(f"{edge:.3g}")) for edge in (row.x, row.x_end))
        cells = (
            numbers.number(
                value.estimate,
                0 if name == "observed_events" and counted else 1,
            )
            if name.endswith("_events")
            else sheet.cell(name, value._replace(basis=""))
            for name, value in values.items()
        )
        sheet.add([[edges, *cells]])
    return sheet.table(
        f"Predicted and observed risk ({terms.ci(reading)}) by risk group: {case.title}",
        ["Predicted risk", *columns.values()],
        "A risk on an edge belongs to the higher group.",
        "Observed events are the patients times their observed risk: the events had everyone been followed."
        * bool(case.horizon),
        verdict.flattered(case),
        f"The other {len(bands) - _MOST_BANDS:,} groups are in the saved tables."
        * (len(bands) > _MOST_BANDS),
        folded=case is not cases[0],
    )
