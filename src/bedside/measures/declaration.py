"""How a measure is declared. Tables, reports and the reference all read these declarations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from bedside.measures.model import Kind, Model, View
from bedside.stats.arrays import Floats
from bedside.stats.intervals import Interval

if TYPE_CHECKING:
    from bedside.measures.counts import Counts
    from bedside.measures.pair import Pair

F = TypeVar("F", bound=Callable[..., Floats])
Resampling = Literal["bootstrap", "wald_bootstrap", "linearised_bootstrap", "choice", "summary"]

PREDICTIONS: tuple[Kind, ...] = ("risk", "test", "marker")
CHOSEN = "chosen thresholds"
"""The family of the cut-offs that rules choose."""
SHARE = (0.0, 1.0)
POSITIVE = (0.0, np.inf)
NEEDS_BOTH = "it needs patients with and without the event"
NEEDS_SIMPLE = "it assumes a simple sample, without weights, prevalence or repeated patients"


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    family: str
    definition: str
    compute: Callable[[View], Floats]
    per: Literal["model", "threshold", "band"] = "model"
    kinds: tuple[Kind, ...] = PREDICTIONS
    applies: Callable[[Model], bool] = lambda model: True
    better: Literal["higher", "lower", "nearer 0", "nearer 1"] | None = None
    unit: Literal["number", "share", "patients", "per_patient", "time"] = "number"
    bounds: tuple[float, float] = (-np.inf, np.inf)
    undefined: str = NEEDS_BOTH
    """Ends the sentence "Undefined because ..."."""
    note: Callable[[Model], str] = lambda model: ""
    ranks_only: bool = False
    """It uses a marker as it is, and not its fitted risk."""

    resampling: Resampling | None = "bootstrap"
    """How it gets an interval that has no closed form. A biased estimate needs the `wald_bootstrap`.
    A `choice` jumps between candidates, so its limits are taken as they come.
    A `summary` has no interval: it gives its values from the resamples, and how many it left out."""
    closed: Callable[[Model], Interval | None] = lambda model: None
    """Its interval in a simple sample, where there is a closed form."""
    within_class: bool = False
    """The closed form holds in a case-control sample too."""
    noise: Callable[[View], Floats] | None = None
    """For a distance from perfection: the same distance between a resample and the sample."""
    doubted: Callable[[Model], Floats] = lambda model: np.full(1, np.nan)
    """Unless it `is_swayed_by_one`: the estimate with a patient whom the sample could easily have missed."""
    from_cells: Callable[["Counts"], Floats] | None = None
    """Its formula in the two-by-two table, or a near one, by which thin cells widen its interval."""
    parts: Callable[[View], Floats] | None = None
    """For the lesser of two measures: those, of which each bounds it from above."""

    compared: Literal["too", "never", "only"] = "too"
    closed_difference: Callable[["Pair"], Interval | None] = lambda pair: None
    paired_test: Callable[["Pair"], Floats] | None = None

    @property
    def is_swayed_by_one(self) -> bool:
        """Is it a mean or a fit, with percentile limits, that one heavy patient's risk can move far?"""
        by_percentiles = self.resampling in ("bootstrap", "linearised_bootstrap") and not self.noise
        return by_percentiles and self.per == "model" and "risk" in self.kinds and not self.ranks_only


MEASURES: list[Measure] = []


def measure(label: str, *, name: str | None = None, **properties: Any) -> Callable[[F], F]:
    """Declare the decorated function of a `View` as a measure, with its docstring as the definition."""

    def declare(formula: F) -> F:
        definition = " ".join((formula.__doc__ or "").split())
        given: dict[str, Any] = {"compute": formula, "definition": definition} | properties
        MEASURES.append(Measure(name or formula.__name__, label, **given))
        return formula

    return declare


def declared(name: str) -> Measure:
    """Where a band has a measure of the same name, that of the whole sample."""
    return next(measure for measure in MEASURES if measure.name == name)


def is_timed(model: Model) -> bool:
    return model.sample.timed


def is_binary(model: Model) -> bool:
    return not model.sample.timed
