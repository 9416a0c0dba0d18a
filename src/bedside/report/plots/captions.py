"""What stands under each figure in a report, and what is read out in its place."""

from collections.abc import Sequence
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from bedside.report.numbers import risk, rough
from bedside.report.plots.calibration import Calibration
from bedside.report.plots.chart import Chart
from bedside.report.plots.discrimination import Ranked, Roc
from bedside.report.plots.forest import Forest
from bedside.report.plots.groups import OverGroups
from bedside.report.plots.patients import Patients
from bedside.report.plots.risks import SIDES, EventsByBand, Incidence, Risks, density
from bedside.report.plots.scope import Scope
from bedside.report.plots.text import number, per_cent
from bedside.report.plots.thresholds import DecisionCurve, Difference, Measures, OverThresholds
from bedside.report.plots.trend import Trend
from bedside.report.words.benefit import MEANING
from bedside.report.words.terms import listed

_MEANINGS = {
    "net_benefit": MEANING,
    "standardized": "Standardized net benefit is the share of what a perfect model would give.",
    "interventions_avoided": "These are spared against treating all, net of the events missed.",
}


class Words(NamedTuple):
    caption: str
    alt: str


def _words(headline: str, notes: Sequence[object], shows: str) -> Words:
    return Words(
        " ".join([f"{headline}.", *(note for note in notes if isinstance(note, str))]), f"{headline}. {shows}"
    )


def _of(scope: Scope, *, named: bool = True) -> str:
    """Such as " of Model A in the cohort B at 5 years"."""
    model = f" of {scope.reading.label(scope.models[0])}" if named and len(scope.models) == 1 else ""
    cohort = (
        " in each cohort"
        if len(scope.cohorts) > 1
        else scope.cohorts[0] and f" in the cohort {scope.cohort_name(scope.cohorts[0])}"
    )
    when = scope.when(scope.horizons[0]) if len(scope.horizons) == 1 else ""
    return f"{model}{cohort or ''} {when}".rstrip()


def _intervals(scope: Scope) -> str:
    return f"{number(100 * scope.study.confidence)}% confidence intervals"


def _threshold_notes(chart: OverThresholds) -> list[object]:
    markers = any(line.kind == "marker" for line in chart.models)
    return [
        chart.has_intervals
        and f"{'Bars' if chart.low == chart.high else 'Bands'} are {_intervals(chart.scope)}.",
        chart.sparse and "Straight lines join the few thresholds that were computed.",
        not chart.banded
        and not chart.has_intervals
        and "The curves are too many for their intervals to be drawn.",
        markers and "A marker's risks were fitted to these patients, which flatters it.",
    ]


def _courses(chart: OverThresholds, factor: float, unit: str) -> str:
    courses = []
    for line, rows in chart.series.items():
        rows = rows.dropna(subset="estimate")
        ends = (
            f"{rough(row.estimate * factor)}{unit} at {risk(row.threshold)}"
            for _, row in rows.iloc[[0, -1]].iterrows()
        )
        courses.append(f"{line.label}: {', '.join(dict.fromkeys(ends))}.")
    return " ".join(courses)


@singledispatch
def words_of(chart: Chart) -> Words:
    raise NotImplementedError(type(chart))


@words_of.register
def _(chart: DecisionCurve) -> Words:
    floor = chart.limits[0]
    unseen = [line.label for line, rows in chart.series.items() if rows.estimate.max() < floor]
    name = "Decision curve" if chart.kind == "net_benefit" else chart.label
    notes = [
        _MEANINGS[chart.kind],
        "Compare curves only within a cohort."
        if len(chart.scope.cohorts) > 1
        else "At any threshold, higher is better.",
        *_threshold_notes(chart),
        bool(unseen) and f"Below the axis throughout: {listed(unseen)}.",
        not chart.scope.study.thresholds and "No range of reasonable thresholds was stated.",
    ]
    unit = "%" if chart.kind == "standardized" else " per 1,000"
    return _words(name + _of(chart.scope), notes, _courses(chart, chart.unit.factor, unit))


@words_of.register
def _(chart: Difference) -> Words:
    comparator = chart.scope.reading.label(chart.comparator)
    notes = [
        "Above 0, the model does more good than this comparator at the same threshold.",
        *_threshold_notes(chart),
        chart.own_points and "The comparison of each at its own operating point is not part of the curve.",
    ]
    headline = f"Difference in net benefit from {comparator}{_of(chart.scope, named=False)}"
    return _words(headline, notes, _courses(chart, 1000, " per 1,000"))


@words_of.register
def _(chart: Measures) -> Words:
    headline = f"Performance{_of(chart.scope)}, by threshold"
    notes = ["A patient is flagged at or above the threshold.", *_threshold_notes(chart)]
    return _words(headline, notes, _courses(chart, 100, "%"))


@words_of.register
def _(chart: Ranked) -> Words:
    roc = isinstance(chart, Roc)
    area = "AUC is the area under the curve" if roc else "AP is the average precision"
    limits = any(chart.scope.rows(chart.area[0], line).lower.notna().any() for line in chart.lines)
    notes = [
        bool(chart.curves) and chart.labelled and "Percentages on a curve are thresholds.",
        bool(chart.curves) and f"{area}{f', with {_intervals(chart.scope)}' if limits else ''}.",
        chart.scope.horizons != [None]
        and any(map(chart.scope.point, chart.curves))
        and "An operating point can lie off its curve, as the two allow for censoring in different ways.",
        bool(chart.tests) and "A yes/no strategy is one point.",
    ]
    headline = ("ROC curve" if roc else "Precision-recall curve") + _of(chart.scope)
    return _words(headline, notes, "; ".join(map(chart.entry, chart.lines)) + ".")


@words_of.register
def _(chart: Calibration) -> Words:
    parts, shows = chart.parts.values(), []
    notes = [
        "Above the diagonal the predicted risks are too low, and below it too high.",
        chart.detailed and f"Bands and bars are {_intervals(chart.scope)}.",
        chart.detailed
        and any(len(own.reliable) for own in parts)
        and "In the reliable range, the band lies close to the diagonal.",
        chart.detailed
        and any(own.histograms for own in parts)
        and "Underneath are the risks of those with the event (up) and without (down), scaled apart.",
        chart.end < 1 and f"The axes end at {per_cent(chart.end)}%.",
    ]
    for line, own in chart.parts.items():
        ends = own.groups[["x", "estimate"]].to_numpy()[[0, -1] if len(own.groups) else []]
        pairs = (f"{per_cent(y, 2)}% observed where {per_cent(x, 2)}% was predicted" for x, y in ends)
        shows.append(
            f"{line.label}: {listed(list(dict.fromkeys(pairs))) or 'observed against predicted risk'}."
        )
    return _words(f"Calibration{_of(chart.scope)}", notes, " ".join(shows))


@words_of.register
def _(chart: Risks) -> Words:
    notes = [
        f"Heights are each group's share in a step of {per_cent(chart.step)}%; sparse steps are merged.",
        chart.line.horizon is not None and "Those censored before then are left out, and the rest weighted.",
        chart.line.kind == "marker" and "The risks were fitted to these patients.",
        len(chart.sides) == 1 and "The other outcome has too few patients to show.",
    ]
    peaks = (
        f"{SIDES[side]}, risks are commonest from {per_cent(rows.x.iloc[density(rows).argmax()])}%."
        for side, rows in chart.sides.items()
    )
    return _words(f"Risks{_of(chart.scope)}, by outcome", notes, " ".join(peaks))


@words_of.register
def _(chart: EventsByBand) -> Words:
    notes = [
        "Each bar is a risk group, between the limits on the axis.",
        chart.line.horizon is not None
        and "Observed events are those to be expected had nobody been censored.",
    ]
    counts = ", ".join("unknown" if np.isnan(events) else number(events, 0) for events in chart.observed)
    return _words(
        f"Where the events fall among the risk groups{_of(chart.scope)}",
        notes,
        f"From the lowest group to the highest: {counts}.",
    )


@words_of.register
def _(chart: Incidence) -> Words:
    competing = bool(chart.scope.study.competing)
    notes = [
        "Groups are named by their predicted risk.",
        "Curves are Aalen-Johansen estimates, which allow for competing events."
        if competing
        else "Curves are Kaplan-Meier estimates.",
        len(chart.curves) < chart.groups and f"Of the {chart.groups} groups, {len(chart.curves)} are shown.",
    ]
    ends = (
        f"Predicted {label}: reaches {per_cent(rows.y.max(), 2)}%." for label, rows in chart.curves.items()
    )
    return _words(f"Cumulative incidence in the risk groups{_of(chart.scope)}", notes, " ".join(ends))


@words_of.register
def _(chart: Patients) -> Words:
    model = chart.scope.reading.label(chart.scope.models[0])
    headline = f"What {model} does with 1,000 patients{_of(chart.scope, named=False)}{chart.where}"
    return _words(
        headline,
        ["Each square is one patient in 1,000."],
        "; ".join(chart.labels.values()) + ".",
    )


def _group_words(
    chart: OverGroups, over: str, variables: list[str], notes: Sequence[object], estimates: list[float]
) -> Words:
    scope, unit = chart.scope, chart.unit
    hidden = any(name in scope.reading.hidden for name in variables)
    notes = [
        any(chart.rows(line).lower.notna().any() for line in chart.lines)
        and f"Bars are {_intervals(scope)}.",
        "A dotted line is the overall estimate.",
        chart.measure == "oe_ratio" and "Above 1, more events were observed than predicted.",
        *notes,
        len(scope.reading.models) > max(len(scope.models), 2) and "The tables also hold the other models.",
        chart.is_ratio and "The axis is logarithmic.",
        chart.has_hollow and "A hollow point has too few events, or non-events, to tell.",
        chart.has_arrows and "An arrow points to what lies beyond the axis.",
        hidden and f"Groups of fewer than {scope.study.min_cell} patients are not shown.",
    ]
    low, high = (number(end(estimates) * unit.factor, unit.decimals) for end in (np.nanmin, np.nanmax))
    headline = ", ".join(filter(None, [chart.about.label + _of(scope), chart.where, f"by {over}"]))
    return _words(headline, notes, f"Estimates{unit.suffix} run from {low} to {high}.")


@words_of.register
def _(chart: Forest) -> Words:
    shapes = {mark.shape for mark in chart.marks}
    notes: Sequence[object] = [
        "pooled" in shapes and "The diamond is the random-effects mean of the sites.",
        "new_site" in shapes and "The range at a new site is a prediction interval.",
        chart.crowded and "Where groups are too many to name, they are in order of their estimates.",
    ]
    names = listed([chart.scope.reading.label(name) for name in chart.variables])
    return _group_words(chart, names, chart.variables, notes, [mark.values[0] for mark in chart.marks])


@words_of.register
def _(chart: Trend) -> Words:
    estimates = [value for rows in chart.series.values() for value in rows.estimate]
    return _group_words(chart, chart.period, [str(chart.scope.study.date)], [], estimates)
