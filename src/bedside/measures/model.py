"""A model's predictions for a sample, and the tallies from which its measures are computed."""

import weakref
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, cast

import numpy as np

from bedside.stats.arrays import Floats, Ints, dot, lazy, ratio
from bedside.stats.concordance import Pairs
from bedside.stats.ranking import Ranking
from bedside.stats.resampling import Block, Resampler
from bedside.stats.sample import Sample

Kind = Literal["risk", "test", "marker", "strategy", "outside", "sample"]
"""`strategy` is treating all or none, `outside` is current practice known only as rates, and `sample`
carries the measures that belong to no model."""
Resample = Callable[[Block], Floats]
Shelf = dict[object, Any]
V = TypeVar("V")


class bulky(lazy[V]):
    """A lazy value that is as large as the sample. If its model's shelf is cleared, it is computed again."""

    def __get__(self, owner: Any, kind: type | None = None) -> V:
        shelf = owner.shelf()
        if self not in shelf:
            shelf[self] = self.compute(owner)
        return cast(V, shelf[self])


@dataclass(frozen=True)
class Question:
    """What a study asks of every model."""

    thresholds: Floats
    z: float
    bands: int | tuple[float, ...] = 10
    competing: bool = False
    costs: tuple[float, float] | None = None
    """Of a missed event, and of a false alarm."""
    constraints: dict[str, float] = field(default_factory=dict)
    """By the study's keys, with `max_false_alarms` as a fraction of all patients."""
    resampled: Collection[str] | None = None
    """The measures that need intervals, so that a tally can spare the work of others. None is for all."""


@dataclass(eq=False)
class Model:
    name: str | None
    kind: Kind
    sample: Sample
    question: Question
    score: Floats = field(default_factory=lambda: np.empty(0))
    """What the patients are ranked by."""
    risk: Floats = field(default_factory=lambda: np.empty(0))
    """What thresholds apply to: the score itself, or a marker's fitted risk."""
    harm: float = 0.0
    rates: tuple[float, float] | None = None
    """The sensitivity and specificity of a strategy or an outside figure, which have no predictions."""
    rule: str | None = None
    """The rule by which these same patients choose the operating point."""
    rivals: tuple["Model", ...] = ()
    """For the `sample`: the models and strategies on offer."""
    shelves: Callable[[str | None], Shelf] = field(
        default_factory=lambda: defaultdict[Any, Shelf](dict).__getitem__
    )
    """By a model's name. Models that share too few of them take turns."""
    _tallies: dict[type["Tally"], "Tally"] = field(default_factory=dict)

    def __getitem__(self, kind: type["T"]) -> "T":
        if kind not in self._tallies:
            self._tallies.setdefault(kind, kind(self))
        return cast("T", self._tallies[kind])

    def shelf(self) -> Shelf:
        return self.shelves(self.name)

    @bulky
    def ranking(self) -> Ranking:
        return Ranking(self.score)

    @bulky
    def risk_ranking(self) -> Ranking:
        return self.ranking if self.risk is self.score else Ranking(self.risk)

    @bulky
    def pairs(self) -> Pairs:
        return Pairs(self.sample, self.ranking)

    @bulky
    def uncertain(self) -> Ints | slice:
        """The rows whose risk is neither 0 nor 1. Those have no logit, and are never clipped to get one."""
        uncertain = (self.risk > 0) & (self.risk < 1)
        return slice(None) if uncertain.all() else np.flatnonzero(uncertain)


class Tally(ABC):
    """Numbers that take a pass over the patients: computed once for the sample, and again for resamples."""

    value: Floats

    def __init__(self, model: Model) -> None:
        self.sample = model.sample
        self._model = weakref.ref(model)  # a cycle would keep each subgroup's arrays long after its turn

    @property
    def model(self) -> Model:
        return cast(Model, self._model())

    def shelf(self) -> Shelf:
        return self.model.shelf()

    @abstractmethod
    def resampled(self, resampler: Resampler) -> Resample:
        """A function that gives `value` for a block of resamples, which are its last axis."""


T = TypeVar("T", bound=Tally)


@dataclass(frozen=True)
class View:
    """A model's tallies with the resamples as their last axis; for the estimate, that has length 1.

    So a measure's one formula serves for the estimate and for all its resamples at once.
    """

    model: Model
    source: Callable[[Tally], Floats] = lambda tally: tally.value[..., None]

    def __getitem__(self, kind: type[Tally]) -> Floats:
        return self.source(self.model[kind])

    def of(self, other: Model) -> "View":
        return View(other, self.source)

    def fixed(self, value: Any) -> Floats:
        """A number, or one for each band, that is not resampled."""
        return np.asarray(value, np.float64)[..., None]


class Means(Tally):
    """The mean of a value per row: over cases and over controls and both (by `w`), and over all (by mass)."""

    CASES, CONTROLS, BOTH, ALL = range(4)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        sample, values = self.sample, self.per_row(model)
        weighted = sample.w * values
        sums = np.array([dot(weighted, sample.case), dot(weighted, ~sample.case)])
        everyone = dot(sample.mass, values) / sample.n
        self.value = np.array([*ratio(sums, sample.class_weights), sums.sum() / sample.n, everyone])

    @staticmethod
    @abstractmethod
    def per_row(model: Model) -> Floats: ...

    def resampled(self, resampler: Resampler) -> Resample:
        values = self.per_row(self.model)
        centre = values[0]  # so that a constant has no spread at all
        values = values - centre
        terms = resampler.by_step(values)

        def resample(block: Block) -> Floats:
            sums, total = terms.sums(block.counts), block.total
            classes = block.by_class(sums)
            means = [
                *ratio(classes, block.class_weights),
                classes.sum(axis=0) / total,
                sums.sum(axis=0) / total,
            ]
            return np.asarray(np.stack(means) + centre)

        return resample


def linearised(resampler: Resampler, value: Floats, influence: Iterable[Floats]) -> Resample:
    """Resample estimates by their first-order change, given their derivatives by each row's mass."""
    terms = [resampler.in_all(row) for row in influence]

    def resample(block: Block) -> Floats:
        changes = np.concatenate([row.sums(block.counts) for row in terms])
        return np.asarray(value[:, None] + changes * (resampler.sample.n / block.total))

    return resample
