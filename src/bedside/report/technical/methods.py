"""What was really done, ready to paste. Each sentence is said only if the result bears it out."""

from collections.abc import Iterator

from bedside.report import numbers
from bedside.report.blocks import Block, Bullets, Heading, Paragraph, Table
from bedside.report.case import Case
from bedside.report.material import Material
from bedside.report.reading import Reading
from bedside.report.technical.references import REFERENCES
from bedside.report.words import calibration, groups, sample, terms, threshold
from bedside.report.words.terms import listed
from bedside.result import OF_LOTS

_INTERVALS = {
    "wilson": "Wilson's method",
    "delong": "DeLong's method",
    "influence": "the influence function",
    "wald": "Wald's method",
    "wald_log": "Wald's method on the log scale",
    "wald_cloglog": "Wald's method on the complementary log-log scale",
    "sandwich": "the sandwich variance",
    "bootstrap": "the percentile bootstrap",
    "wald_bootstrap": "Wald's method with the bootstrap's standard error",
    "linearised_bootstrap": "a linearised bootstrap",
    "bootstrap_bound": "a bootstrap bound on the noise",
    "shifted": "the apparent interval, moved by the optimism",
    "hartung_knapp": "Hartung and Knapp's method",
    "prediction": "a prediction interval",
}
_MAIN = ("auc", "oe_ratio", "calibration_slope", "sensitivity", "specificity", "net_benefit")


def methods(material: Material) -> Iterator[Block]:
    reading, ways = material.reading, _intervals(material.reading)
    parts = (
        _design(material),
        _measures(material),
        _decisions(material),
        _groups(material.lead),
        _inference(reading, ways),
    )
    texts = [terms.joined(*part) for part in parts]
    yield from (Paragraph(text, "quote") for text in texts)
    rows = [
        [
            str(row.label),
            terms.in_prose(reading, row.definition),
            listed(ways.get(name, []), word="or") or "none",
        ]
        for name, row in reading.measures.items()
        if row.family != "out of bag"
    ]
    texts += [definition for _, definition, _ in rows]
    if cited := [full for name, full in REFERENCES.items() if any(name in text for text in texts)]:
        yield from (Heading("References", 2), Bullets(sorted(cited, key=str.lower)))
    yield Heading("Definitions", 2)
    yield Table(
        "The measures, and how their intervals were found",
        ["Measure", "Definition", "Interval"],
        rows,
        "lll",
        folded=True,
    )


def _intervals(reading: Reading) -> dict[str, list[str]]:
    """By measure: the methods that the table names. Differences count only for a measure that is one."""
    rows = reading.tables.estimates[["measure", "interval", "comparator", "band"]]
    own = rows.comparator.isna()
    kept = rows.band.isna() & (own | ~rows.measure.isin(rows.measure[own].unique()))
    named = rows.loc[kept, ["measure", "interval"]].dropna().drop_duplicates()
    named = named.assign(interval=named.interval.str.removesuffix(OF_LOTS)).drop_duplicates()
    ways: dict[str, list[str]] = {}
    for measure, method in zip(named.measure, named.interval, strict=True):
        ways.setdefault(measure, []).append(_INTERVALS.get(method, method.replace("_", " ")))
    return ways


def _design(material: Material) -> Iterator[str]:
    reading, study, lead = material.reading, material.study, material.lead
    names = listed((reading.label(model) for model in reading.models), 12)
    yield f"We evaluated {names} in {sample.total(reading).replace(', ', ', with ')}."
    yield sample.left_out(reading) and f"Nothing was imputed: {sample.left_out(reading)}"
    if reading.tallied:
        yield (
            "The patients' rows stayed in the data engine, which returned a tally of them in narrow cells of "
            "risk. Estimates and resamples come from that tally; the tables mark those that are not exact."
        )
    if study.patient:
        kept = {"all": "every row", "max": "the highest risk, and an event on any row"}
        used = kept.get(study.per_patient, f"the {study.per_patient} row")
        yield f"For a patient with several rows, we used {used}."
    if isinstance(study.prevalence, dict):
        yield "Cases and controls are reweighted to each cohort's stated prevalence."
    else:
        yield sample.weighted(lead)
    if len(reading.cohorts) + reading.hidden_cohorts > 1:
        split = f", split at {study.split_date}," if study.split_date else ""
        yield f"Each cohort{split} was analysed on its own."
        if study.development in reading.cohorts and study.development:
            yield f"The cohort {study.development} is the development set."
        yield groups.hidden_cohorts(reading)
    if study.time:
        horizons = listed(case.duration(case.horizon or 0) for case in material.every)
        estimator = "Aalen-Johansen" if study.competing else "Kaplan-Meier"
        yield (
            f"Observed risk at {horizons} is the {estimator} estimate. Patients with a known outcome were "
            "weighted by the inverse probability of remaining uncensored, which assumes that censoring is "
            "unrelated to risk."
        )
        yield "Patients with a competing event count as not having the event." * bool(study.competing)
    if folded := listed(case.name for case in material.every if case.out_of_fold):
        yield (
            f"Risks from {folded} are out of fold, by cross-validation. Intervals treat them as fixed, and "
            "leave out the variation of refitting."
        )
    if markers := listed(case.name for case in material.every if case.kind == "marker"):
        fit = "Cox" if study.time and not study.competing else "logistic"
        yield f"Risks for {markers} come from a {fit} regression on these same patients, and are apparent."


def _measures(material: Material) -> Iterator[str]:
    reading, study = material.reading, material.study

    def named(*measures: str) -> str:
        return listed(terms.measure(reading, name) for name in measures if name in reading.measures)

    if ranking := named("auc", "harrell_c", "uno_c", "average_precision"):
        yield f"Discrimination was measured by {ranking}."
    if agreement := named("oe_ratio", "calibration_intercept", "calibration_slope"):
        fits = "were fitted by logistic regression on the logit of the risk"
        if study.competing:
            fits = "were fitted to pseudo-values (van Geloven et al. 2022)"
        elif study.time:
            fits = "were fitted to pseudo-values and by Cox regression, respectively (McLernon et al. 2023)"
        yield f"Calibration was measured by the {agreement}."
        yield (
            f"The intercept and slope {fits}." if named("calibration_intercept", "calibration_slope") else ""
        )
    if "ici" in reading.measures:
        yield (
            f"The calibration curve is a {'censoring-weighted ' * bool(study.time)}logistic regression on a "
            "restricted cubic spline of the logit of the risk, with up to four knots. "
            f"{calibration.margin(reading)}"
        )


def _decisions(material: Material) -> Iterator[str]:
    reading, study = material.reading, material.study
    if "net_benefit" in reading.measures:
        span = numbers.risks(study.curve_thresholds[0], study.curve_thresholds[-1])
        yield (
            "Net benefit (Vickers and Elkin 2006) was compared with that of treating everyone and of "
            f"treating no one, at {'thresholds' if ' ' in span else 'a threshold'} of {span}. "
            "A risk equal to the threshold was flagged."
        )
        yield "The stated harm of testing was deducted." * any(case.harm for case in material.every)
    if study.thresholds and study.bootstrap and material.lead.finding("verdict"):
        yield (
            "A model was called better at a threshold if the whole interval of its gain lay above 0. A gain "
            "over only part of the range was accepted if it held, at its clearest, after Bonferroni's "
            "adjustment for the number of thresholds, counted as at most five."
        )
    if study.time and "tp" in reading.measures:
        yield "Events were estimated apart on each side of a threshold (Hankey et al. 1993)."
    if "evpi" in reading.measures:
        yield "The expected value of perfect information follows Sadatsafavi et al. 2023."
    if isinstance(study.operating_point, float):
        yield f"The threshold in use was set at {numbers.risk(study.operating_point)}."
    if study.current_sensitivity is not None and study.current_specificity is not None:
        yield (
            f"Current practice was taken to have a sensitivity of {numbers.risk(study.current_sensitivity)} "
            f"and a specificity of {numbers.risk(study.current_specificity)}, without uncertainty."
        )
    for case in material.main:
        if threshold.rule(case) and case.kind != "test":
            chosen = f"in the {threshold.first_cohort(reading)}"
            chosen = chosen if study.development or study.split_date else "on the same patients"
            judged = ", and the rule was judged out of bag" if study.bootstrap else ""
            yield f"The threshold of {case.name} was chosen {chosen}, {threshold.rule(case)}{judged}."
    if other := next((case.comparator for case in material.main if case.comparator), None):
        tables = (
            " and by reclassification (Vickers and Cronin 2010)"
            if len(reading.tables.reclassification)
            else ""
        )
        yield f"Models were compared with {other.name} by paired differences{tables}."


def _groups(case: Case) -> Iterator[str]:
    reading = case.reading
    if names := listed((terms.variable(reading, by) for by in groups.variables(case)), 12):
        yield f"The analysis was repeated by {names}."
    if "heterogeneity" in reading.measures:
        yield (
            "Heterogeneity was tested by Cochran's Q, with Bonferroni's adjustment over the measures, "
            "and single groups with Holm's. Groups with fewer than 10 events or non-events were not tested."
        )
    if any(name.startswith("pooled_") for name in reading.measures):
        yield (
            "Sites were pooled by random effects, fitted by restricted maximum likelihood, with "
            f"Hartung-Knapp{' and prediction' * bool(groups.new_site(case))} intervals (Debray et al. 2017)."
        )
    if reading.requirements:
        yield "Each requirement was judged by its whole two-sided interval."
        if any(row.by for row in reading.requirements):
            yield "A failure in a group counted only if it held after Holm's adjustment over all groups."


def _inference(reading: Reading, ways: dict[str, list[str]]) -> Iterator[str]:
    study, by_method = reading.study, dict[str, list[str]]()
    for name in _MAIN:
        for method in ways.get(name, []):
            by_method.setdefault(method, []).append(terms.measure(reading, name))
    if by_method:
        uses = "; ".join(f"{method} for {listed(names)}" for method, names in by_method.items())
        yield f"The {terms.level(reading)} confidence intervals are pointwise, and use {uses}."
    if not study.bootstrap:
        yield "No resamples were drawn, so measures without a closed form have no interval."
    elif any("bootstrap" in method for methods in ways.values() for method in methods):
        apart = ", cases and controls apart" if study.prevalence else ""
        whole = "whole patients" if sample.unit(reading) == "record" else "patients"
        drawn = numbers.counted(study.bootstrap, "resample")
        same = ", the same for all models" * (len(reading.models) > 1)
        yield f"The bootstrap drew {drawn} of {whole}{apart}{same}."
        if reading.tables.estimates.interval.str.endswith(OF_LOTS).any():
            yield "Very many patients were first dealt into random lots, and whole lots were drawn."
        yield "Within resamples, follow-up was grouped at up to 32 quantiles of time." * bool(study.time)
        if "net_benefit_gain" in ways:
            yield (
                "Where a cell of a two-by-two table held fewer than 10 patients, intervals were widened to "
                "allow for that cell's Wilson limit."
            )
        if study.prevalence or study.weight:
            yield (
                "Where a control weighed more than two cases, the intervals of means and fits were widened "
                "to allow for one at high risk whom the sample may lack, in groups of under 500,000 rows."
            )
    yield f"Analyses used bedside {reading.tables.version}."


def record(material: Material) -> Iterator[Block]:
    study, tables = material.study, material.reading.tables
    facts = {
        "Version of bedside": tables.version,
        "Model version": study.about.get("model_version", ""),
        f"SHA-256 of the {'tally' if material.reading.tallied else 'data'} analysed": tables.data_sha256,
        "Outcome column": study.outcome,
        "Models' columns or names": ", ".join(material.reading.models),
        "Resamples": f"{study.bootstrap:,}",
        "Random seed": str(study.seed),
        "Smallest group shown": numbers.counted(study.min_cell, "patient"),
    }
    yield Table("", ["Item", "Value"], [[name, value] for name, value in facts.items() if value], "ll")
