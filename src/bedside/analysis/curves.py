"""The `curves` and `reclassification` tables. Curves are thinned: no point is one patient's."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from bedside.measures.bands import Bands
from bedside.measures.discrimination import Areas
from bedside.measures.model import Model
from bedside.measures.pair import Pair
from bedside.measures.smooth import Smooth
from bedside.result import LEAST, Part
from bedside.stats.arrays import Floats, from_the_end, ratio, sums_by
from bedside.stats.ranking import bins_of
from bedside.stats.sample import Sample

POINTS = 200


def curves_of(model: Model, measures: set[str]) -> Iterator[Part]:
    """The curves that go with these measures."""
    has_risks = model.kind != "test" and len(model.risk) > 0
    if measures & {"auc", "average_precision"} and (model.sample.class_weights > 0).all():
        yield from _ranked(model)
    if has_risks and measures & {"ece", "observed_events"}:
        edges = model[Bands].edges
        yield {"curve": "band", "band": np.arange(1, len(edges)), "x": edges[:-1], "x_end": edges[1:]}
        if model.sample.timed:
            yield from _incidence(model)
    if has_risks and measures & {"ici", "discrimination_slope"}:
        yield from _histograms(model)
    if model.kind == "risk" and "ici" in measures:
        yield from _calibration(model)


def _bars(patients: Floats) -> Iterator[tuple[int, int, int]]:
    """Runs of bins that each hold `LEAST` patients: a run's end, and the first and last bin of its bar.

    A few stray patients join a full bin without widening its bar, which would smear a spike.
    """
    reached, start = np.cumsum(patients), 0
    occupied = np.flatnonzero(patients).tolist()
    for last in occupied:
        inside = [place for place in occupied if start <= place <= last]
        if last == occupied[-1] or min(patients[inside].sum(), reached[-1] - reached[last]) >= LEAST:
            shown = [place for place in inside if patients[place] >= LEAST] or inside
            yield last, shown[0], shown[-1]
            start = last + 1


def _ranked(model: Model) -> Iterator[Part]:
    tp, fp = model[Areas].ranked.thinned(POINTS, LEAST)
    yield {"curve": "roc", "x": np.append(0, fp / fp[-1]), "y": np.append(0, tp / tp[-1])}
    yield {"curve": "precision_recall", "x": tp / tp[-1], "y": ratio(tp, tp + fp)}


def _round_step(span: float, steps: int) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that covers `span` in that many steps."""
    power = 10.0 ** np.floor(np.log10(max(span, 1e-9) / steps))
    return float(
        next(power * factor for factor in (1, 2, 5, 10) if power * factor * steps >= span * (1 - 1e-9))
    )


def _histograms(model: Model) -> Iterator[Part]:
    """Fifty bars span the risks, or all but their thin tail where events are rare."""
    sample, highest = model.sample, model.risk.max()
    (most,) = model.risk_ranking.quantiles(sample.count, sample.n, [0.99])
    step = _round_step(np.clip(1.5 * most, highest / 10, highest), 50)
    edges = np.minimum(
        np.round(np.arange(np.floor(min(highest, 1 - step / 2) / step + 1e-9) + 2) * step, 12), 1
    )
    bins = bins_of(model.risk, edges[1:-1])
    for curve, members in (("risks_events", sample.case), ("risks_nonevents", ~sample.case & ~sample.lost)):
        patients, w = (sums_by(bins, values * members, len(edges) - 1) for values in (sample.count, sample.w))
        if patients.sum() >= LEAST and w.sum() > 0:
            ends, first, last = np.array(list(_bars(patients))).T
            shares, patients = (
                np.diff(np.cumsum(values)[ends], prepend=0) for values in (w / w.sum(), patients)
            )
            yield {
                "curve": curve,
                "x": edges[first],
                "x_end": edges[last + 1],
                "y": shares,
                "patients": patients,
            }


def _calibration(model: Model) -> Iterator[Part]:
    """On a round grid, over the risks of all but the outer half per cent of patients at each end."""
    sample, smooth = model.sample, model[Smooth]
    for end, observed in smooth.ends.items():
        if (patients := sample.count[model.risk == end].sum()) >= LEAST:
            yield {"curve": "calibration_certain", "x": end, "y": observed, "patients": patients}
    if np.isnan(smooth.fit.coefficients).any():
        return
    outer = min(max(0.005, (LEAST - 1) / sample.n), 0.25)
    low, high = model.ranking.quantiles(sample.mass, sample.n, [outer, 1 - outer])
    step = _round_step(high - low, 120)
    risks = np.round(np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step, 12)
    if len(risks := risks[(risks > 0) & (risks < 1)]):
        curve, lower, upper = smooth.band(risks, model.question.z)
        yield {"curve": "calibration", "x": risks, "y": curve, "lower": lower, "upper": upper}


def _incidence(model: Model) -> Iterator[Part]:
    """Each band's cumulative incidence on a round grid of times, with the patients at risk."""
    whole, bands = model.sample, model[Bands]
    assert whole.horizon is not None
    step = _round_step(whole.horizon, 60)
    times = np.append(np.round(np.arange(0, whole.horizon - step / 2, step), 12), whole.horizon)
    for band in np.flatnonzero(bands.patients >= LEAST):
        sample = Sample(whole.rows.take(np.flatnonzero(bands.bins == band)), whole.horizon)
        assert sample.rows.time is not None
        incidence = np.append(0, np.cumsum(sample.mass * sample.case / sample.uncensored_before())) / sample.n
        at_risk = np.append(from_the_end(sample.count), 0)[np.searchsorted(sample.rows.time, times)]
        y = incidence[np.searchsorted(sample.rows.time, times, "right")]
        y[(at_risk == 0) & (not sample.reaches_horizon)] = np.nan
        yield {"curve": "incidence", "band": band + 1, "x": times, "y": y, "patients": at_risk}


def reclassification_of(pair: Pair) -> Iterator[Part]:
    """The four cells at each threshold. `events` are a cell's patients times their observed risk."""
    if not (len(pair.model.risk) and len(pair.comparator.risk)):
        return
    thresholds = pair.model.question.thresholds
    for by_comparator, by_model in product((False, True), repeat=2):
        cell = pair.crossed(by_model, by_comparator)
        yield {
            "threshold": thresholds,
            "comparator_threshold": thresholds[pair.at],
            "comparator_flags": by_comparator,
            "model_flags": by_model,
            "patients": cell.mass,
            "events": cell.cases,
            "observed_risk": cell.risk,
        }
