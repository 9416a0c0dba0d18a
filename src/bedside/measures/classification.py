"""What happens when a threshold turns risks into flags. A patient is flagged where risk >= threshold."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bedside.measures.counts import Cells, Counts, Formula, at_thresholds, counts_of
from bedside.measures.declaration import POSITIVE, PREDICTIONS, SHARE
from bedside.measures.model import Model, View
from bedside.measures.pair import Pair
from bedside.measures.sample import risk_interval
from bedside.stats.arrays import Floats, ratio
from bedside.stats.intervals import Interval, two_sided_p, wald_on_log, wilson
from bedside.stats.sample import CASE, CONTROL

Closed = Callable[[Model], Interval | None]
EMPTY_CELL = "a cell of the two-by-two table is empty"

classification = partial(at_thresholds, family="classification", undefined=EMPTY_CELL)
shown = partial(classification, kinds=(*PREDICTIONS, "outside"))
cell = partial(shown, unit="patients", bounds=POSITIVE)
share = partial(shown, unit="share", bounds=SHARE, better="higher")
quotient = partial(classification, bounds=POSITIVE, better="higher")


def _if_binary(interval: Callable[[Counts, float], Interval]) -> Closed:
    return lambda model: None if model.sample.timed else interval(counts_of(View(model)), model.question.z)


def _wilson(formula: Formula, among: int | None, per: int = 1) -> Closed:
    """For a share of the cases, of the controls or of everyone, as the sample counts them."""

    def interval(counts: Counts, z: float) -> Interval:
        found = wilson(formula(counts) / per, _class_sizes(counts)[among], z)
        return Interval(np.multiply(found.lower, per), np.multiply(found.upper, per), found.method)

    return _if_binary(interval)


def _class_sizes(counts: Counts) -> dict[int | None, float]:
    events = counts.model.sample.events
    return {CASE: events, CONTROL: counts.n - events, None: counts.n}


def _mcnemar(among: int) -> Callable[[Pair], Floats]:
    def p_value(pair: Pair) -> Floats:
        up, down = pair.moved[:, among]
        return two_sided_p(ratio(up - down, np.sqrt(up + down)))

    return p_value


def _rate(label: str, among: int, undefined: str, improvement: str) -> Callable[[Formula], Formula]:
    """Declare sensitivity or specificity, and its difference once more as a reclassification improvement."""

    def declare(formula: Formula) -> Formula:
        rate = partial(share, undefined=undefined, paired_test=_mcnemar(among))
        rate(label, closed=_wilson(formula, among), within_class=True)(formula)
        name, definition = f"nri_{improvement.replace('-', '')}", f"The difference in `{formula.__name__}`."
        return rate(
            f"Net reclassification of {improvement}", name=name, compared="only", definition=definition
        )(formula)

    return declare


def _ratio_of_shares(
    one: Floats, of_one: Floats | float, other: Floats, of_other: Floats | float, z: float
) -> Interval:
    """A share of 1 has no variance, so the ratio also reaches towards that share's Wilson limit."""
    shares, sizes = np.array([one, other]), np.array(np.broadcast_arrays(of_one, of_other, one)[:2])
    reach = z * np.sqrt(ratio(1 - shares, shares * sizes).sum(axis=0).clip(0))
    whole = shares > 1 - 1e-12
    down, up = np.hypot(reach, np.log1p(ratio(z * z, sizes)) * (whole & ~whole[::-1]))
    return Interval(ratio(one, other) * np.exp(-down), ratio(one, other) * np.exp(up), "wald_log")


@cell("True positives", better="higher")
def tp(counts: Counts) -> Floats:
    """Patients who are flagged and have the event. With censoring, each side has its own curve."""
    return counts.tp


@cell("False positives", better="lower")
def fp(counts: Counts) -> Floats:
    """Patients who are flagged and do not have the event."""
    return counts.fp


@cell("False negatives", better="lower")
def fn(counts: Counts) -> Floats:
    """Patients who are not flagged and have the event."""
    return counts.fn


@cell("True negatives", better="higher")
def tn(counts: Counts) -> Floats:
    """Patients who are not flagged and do not have the event."""
    return counts.tn


def _flagged_interval(model: Model) -> Interval:
    return wilson(flagged(counts_of(View(model))), model.sample.n, model.question.z)


@share("Flagged", better=None, closed=_flagged_interval)
def flagged(counts: Counts) -> Floats:
    """The fraction of patients whose risk is at or above the threshold."""
    return np.minimum(counts.flagged / counts.n, 1)


@_rate("Sensitivity", CASE, "nobody has the event", "events")
def sensitivity(counts: Counts) -> Floats:
    """tp / (tp + fn)."""
    return ratio(counts.tp, counts.tp + counts.fn)


@_rate("Specificity", CONTROL, "everyone has the event", "non-events")
def specificity(counts: Counts) -> Floats:
    """tn / (tn + fp)."""
    return ratio(counts.tn, counts.tn + counts.fp)


def _side_interval(model: Model, *, of_flagged: bool) -> Interval:
    cells = model[Cells]
    side = cells.flagged_side if of_flagged else cells.other_side
    groups = cells.groups
    known = groups.mass - cells.lost if model.sample.settled else groups.mass
    found = risk_interval(model, side(groups.risk), side(groups.standard_error), side(known))
    return (
        found
        if of_flagged
        else Interval(1 - np.asarray(found.upper), 1 - np.asarray(found.lower), found.method)
    )


@share(
    "Positive predictive value",
    closed=partial(_side_interval, of_flagged=True),
    undefined="nobody is flagged",
)
def ppv(counts: Counts) -> Floats:
    """The observed risk among the flagged."""
    return ratio(counts.tp, counts.tp + counts.fp)


@share(
    "Negative predictive value",
    closed=partial(_side_interval, of_flagged=False),
    undefined="everyone is flagged",
)
def npv(counts: Counts) -> Floats:
    """One minus the observed risk among those not flagged."""
    return ratio(counts.tn, counts.tn + counts.fn)


def _with_wilson(
    label: str, among: int | None, per: int = 1, **properties: Any
) -> Callable[[Formula], Formula]:
    def declare(formula: Formula) -> Formula:
        closed = _wilson(formula, among, per)
        return shown(label, closed=closed, within_class=among is not None, bounds=(0.0, per), **properties)(
            formula
        )

    return declare


alarms = partial(_with_wilson, per=1000, better="lower", compared="never")


@alarms("False alarms per 1,000 screened", None)
def false_alarms_per_1000_screened(counts: Counts) -> Floats:
    """1,000 fp / n."""
    return 1000 * counts.fp / counts.n


@alarms("False alarms per 1,000 without the event", CONTROL)
def false_alarms_per_1000_nonevents(counts: Counts) -> Floats:
    """1,000 fp / (fp + tn)."""
    return 1000 * ratio(counts.fp, counts.fp + counts.tn)


@_with_wilson("Accuracy", None, kinds=PREDICTIONS, unit="share", better="higher")
def accuracy(counts: Counts) -> Floats:
    """(tp + tn) / n."""
    return (counts.tp + counts.tn) / counts.n


@classification("F1 score", better="higher", bounds=SHARE)
def f1(counts: Counts) -> Floats:
    """2 tp / (2 tp + fn + fp)."""
    return ratio(counts.tp, counts.tp + (counts.fn + counts.fp) / 2)


@classification("F2 score", better="higher", bounds=SHARE)
def f2(counts: Counts) -> Floats:
    """5 tp / (5 tp + 4 fn + fp)."""
    return ratio(counts.tp, counts.tp + (4 * counts.fn + counts.fp) / 5)


@classification("Matthews correlation", better="higher", bounds=(-1.0, 1.0))
def mcc(counts: Counts) -> Floats:
    """The correlation between being flagged and having the event."""
    tp, fp, fn, tn = counts[:4]
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


@classification("Youden index", better="higher", bounds=(-1.0, 1.0))
def youden(counts: Counts) -> Floats:
    """Sensitivity plus specificity, minus 1."""
    return sensitivity(counts) + specificity(counts) - 1


def _likelihood_ratio_interval(cases: Floats, controls: Floats, counts: Counts, z: float) -> Interval:
    sizes = _class_sizes(counts)
    shares = ratio(cases, counts.tp + counts.fn), ratio(controls, counts.fp + counts.tn)
    return _ratio_of_shares(shares[0], sizes[CASE], shares[1], sizes[CONTROL], z)


@quotient(
    "Positive likelihood ratio",
    closed=_if_binary(lambda counts, z: _likelihood_ratio_interval(counts.tp, counts.fp, counts, z)),
    within_class=True,
)
def lr_positive(counts: Counts) -> Floats:
    """Sensitivity / (1 - specificity)."""
    return ratio(counts.tp * (counts.fp + counts.tn), counts.fp * (counts.tp + counts.fn))


@quotient(
    "Negative likelihood ratio",
    better="lower",
    closed=_if_binary(lambda counts, z: _likelihood_ratio_interval(counts.fn, counts.tn, counts, z)),
    within_class=True,
)
def lr_negative(counts: Counts) -> Floats:
    """(1 - sensitivity) / specificity."""
    return ratio(counts.fn * (counts.fp + counts.tn), counts.tn * (counts.tp + counts.fn))


def _odds_ratio_interval(counts: Counts, z: float) -> Interval:
    return wald_on_log(odds_ratio(counts), np.sqrt(ratio(1, counts[:4]).sum(axis=0)), z)


@quotient("Odds ratio", closed=_if_binary(_odds_ratio_interval))
def odds_ratio(counts: Counts) -> Floats:
    """tp tn / (fp fn). Nothing is added to an empty cell."""
    return ratio(counts.tp * counts.tn, counts.fp * counts.fn)


def _relative_risk_interval(counts: Counts, z: float) -> Interval:
    others = counts.fn + counts.tn
    return _ratio_of_shares(ppv(counts), counts.flagged, ratio(counts.fn, others), others, z)


@quotient("Relative risk", closed=_if_binary(_relative_risk_interval))
def relative_risk(counts: Counts) -> Floats:
    """The observed risk of the flagged over that of the others."""
    return ratio(counts.tp * (counts.fn + counts.tn), counts.fn * (counts.tp + counts.fp))
