"""A measure's rows in the `estimates` table, and the part of the study to which they belong."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bedside.measures.model import Model
from bedside.result import Part
from bedside.stats.arrays import Floats
from bedside.stats.intervals import Interval

FEW = 10
"""With fewer events than this, or fewer patients followed to the horizon, little can be told."""

Texts = str | NDArray[np.object_]


class Key(NamedTuple):
    measure: str
    model: str | None = None
    comparator: str | None = None
    per_band: bool = False


class Estimate:
    """One row for each threshold or band, or a single one. Texts are one for all rows, or one for each."""

    def __init__(self, value: ArrayLike, basis: Texts = "") -> None:
        self.value: Floats = np.array(value, np.float64, ndmin=1)
        self.value[np.isinf(self.value)] = np.nan
        self.lower, self.upper, self.p_value = np.full((3, len(self.value)), np.nan)
        self.constant = np.zeros(len(self.value), np.bool_)
        """Where there is no interval because every resample agrees."""
        self.interval: Texts = ""
        self.note: Texts = ""
        self.basis = basis
        self.places: dict[str, Floats] = {}
        """The rows' `threshold` or `band`."""

    def remark(self, where: ArrayLike, text: Texts) -> None:
        if np.count_nonzero(where):
            notes, rows = np.full(len(self.value), self.note, object), np.full(len(self.value), where)
            earlier, added = notes[rows], text if isinstance(text, str) else text[rows]
            notes[rows] = np.where(earlier == "", np.asarray(added, object), earlier + " " + added)
            self.note = notes

    def limit(self, interval: Interval, bounds: tuple[float, float], lacking: str = "") -> None:
        """Take an interval, but none for an undefined estimate and none of width 0.

        `lacking` says why the interval itself may be undefined.
        """
        numbers, undefined = np.empty((3, len(self.value))), 0 * self.value
        for place, part in enumerate((interval.lower, interval.upper, interval.p_value)):
            numbers[place] = part.ravel() if isinstance(part, np.ndarray) else part
        numbers += undefined
        self.lower, self.upper = limits = numbers[:2].clip(*bounds)
        self.constant = self.upper - self.lower <= 1e-12 + 1e-10 * abs(self.value)
        kept = (numbers[1] - numbers[0] < np.inf) & ~self.constant
        self.p_value, self.interval = numbers[2], interval.method
        if not kept.all():
            limits[:, ~kept] = self.p_value[self.constant] = np.nan
            self.interval = np.where(kept, np.array(interval.method, object), "")
            self.remark(self.constant, "No interval: nothing in this sample makes the estimate vary.")
            if lacking:
                self.remark(~kept & ~self.constant & ~np.isnan(self.value), f"No interval: {lacking}.")

    def at(self, place: int) -> dict[str, float]:
        return {"estimate": self.value[place], "lower": self.lower[place], "upper": self.upper[place]}

    def columns(self) -> dict[str, Any]:
        numbers = {"estimate": self.value, "lower": self.lower, "upper": self.upper, "p_value": self.p_value}
        return self.places | numbers | {"interval": self.interval, "basis": self.basis, "note": self.note}


@dataclass
class Group:
    """The estimates of a cohort, or of one of its subgroups, at one horizon."""

    where: dict[str, Any]
    """Its `cohort`, `horizon`, `by` and `level`."""
    events: float
    non_events: float
    thresholds: Floats
    points: dict[str, float]
    """The operating point of each model that has one."""
    estimates: dict[Key, Estimate] = field(default_factory=dict)

    @classmethod
    def of(cls, everyone: Model, where: dict[str, Any], points: dict[str, float]) -> "Group":
        sample = everyone.sample
        return cls(where, sample.events, sample.n - sample.events, everyone.question.thresholds, points)

    @property
    def too_few(self) -> bool:
        return min(self.events, self.non_events) < FEW

    def place(self, threshold: float) -> int:
        return int(np.searchsorted(self.thresholds, threshold))

    def at_point(self, key: Key, model: str) -> dict[str, Any] | None:
        """A measure's numbers, at the model's operating point if it needs one; None where there are none."""
        found = self.estimates.get(key)
        if found is None:
            return None
        place = 0
        if "threshold" in found.places:
            if model not in self.points:
                return None
            place = int(np.searchsorted(found.places["threshold"], self.points[model]))
        texts = {
            name: np.broadcast_to(getattr(found, name), found.value.shape)[place]
            for name in ("interval", "basis", "note")
        }
        return found.at(place) | {name: places[place] for name, places in found.places.items()} | texts

    def parts(self) -> list[Part]:
        return [self.where | key._asdict() | estimate.columns() for key, estimate in self.estimates.items()]
