"""Rules that choose a threshold from the data. Each gives its merit at every candidate."""

from functools import partial

import numpy as np

from bedside.measures import classification as rates
from bedside.measures.choosing import best, rule
from bedside.measures.counts import Counts, Formula
from bedside.measures.model import Model
from bedside.measures.value import expected_cost, has_costs
from bedside.stats.arrays import Floats
from bedside.stats.intervals import wilson
from bedside.stats.sample import CASE, CONTROL


@rule("Cut-off with the highest Youden index")
def youden(counts: Counts) -> Floats:
    """Maximises sensitivity plus specificity."""
    return rates.youden(counts)


@rule("Cut-off nearest the ROC curve's top left")
def top_left(counts: Counts) -> Floats:
    """Minimises (1 - sensitivity)² + (1 - specificity)²."""
    return -(np.square(1 - rates.sensitivity(counts)) + np.square(1 - rates.specificity(counts)))


@rule("Cut-off with the fewest errors")
def min_errors(counts: Counts) -> Floats:
    """Minimises fp + fn."""
    return -(counts.fp + counts.fn)


@rule(
    "Cut-off with the highest odds ratio",
    settles=False,
    undefined="no cut-off leaves patients in all four cells",
    resampling=None,
    note=lambda model: "No interval: this cut-off lies beside a nearly empty cell, and does not settle.",
)
def max_odds_ratio(counts: Counts) -> Floats:
    """Maximises the odds ratio, where all four cells are above 0."""
    odds_ratio = rates.odds_ratio(counts)
    return np.where(odds_ratio > 0, odds_ratio, np.nan)


@rule("Cut-off with the lowest cost", has_costs)
def min_cost(counts: Counts) -> Floats:
    """Minimises the expected cost."""
    return -expected_cost(counts)


def _constrained(counts: Counts, *, confidently: bool) -> Floats:
    sample, question = counts.model.sample, counts.model.question
    sizes = sample.effective_sizes if confidently else np.zeros(2)
    shares: dict[str, tuple[Formula, Floats | float]] = {
        "min_sensitivity": (rates.sensitivity, sizes[CASE]),
        "min_specificity": (rates.specificity, sizes[CONTROL]),
        "min_ppv": (rates.ppv, sizes.sum() * rates.flagged(counts)),
        "max_flagged": (rates.flagged, sizes.sum()),
        "max_false_alarms": (lambda counts: counts.fp / counts.n, sizes.sum()),
    }
    allowed = np.ones(counts.tp.shape, np.bool_)
    for key, bound in question.constraints.items():
        formula, size = shares[key]
        share = formula(counts)
        lower, upper = wilson(share, size, question.z)[:2] if confidently else (share, share)
        allowed &= (
            np.greater_equal(lower, bound - 1e-12)
            if key.startswith("min")
            else np.less_equal(upper, bound + 1e-12)
        )
    first, second = rates.sensitivity(counts), rates.specificity(counts)
    if "min_sensitivity" in question.constraints:
        first, second = second, first
    return np.where(best(np.where(allowed, first, np.nan)), second, np.nan)


def has_constraints(model: Model) -> bool:
    return bool(model.question.constraints)


constraining = partial(rule, applies=has_constraints)


@constraining("Cut-off that meets the constraints", undefined="no threshold meets the constraints")
def constrained(counts: Counts) -> Floats:
    """Where all constraints hold: the highest specificity if `min_sensitivity` is given, otherwise the
    highest sensitivity. The other of the two breaks ties."""
    return _constrained(counts, confidently=False)


@constraining(
    "Cut-off that meets the constraints with confidence",
    undefined="no threshold meets the constraints with the stated confidence",
    resampling=None,
    note=lambda model: "No interval: this cut-off is a confidence limit, which moves as the sample grows.",
)
def confident(counts: Counts) -> Floats:
    """The same, where each constraint holds for the whole of its Wilson interval."""
    return _constrained(counts, confidently=True)
