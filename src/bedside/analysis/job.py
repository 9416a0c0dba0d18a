"""One measure of a model or a pair, and how the resamples give it its interval."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

import numpy as np

from bedside.analysis.estimate import Estimate, Key
from bedside.measures import Measure
from bedside.measures.model import Model, View
from bedside.measures.pair import Pair
from bedside.measures.sparse import Variants
from bedside.stats.arrays import Floats, Ints
from bedside.stats.intervals import MOST_UNDEFINED, Interval, percentiles, stretched, wald_of_resamples
from bedside.study import Study


@dataclass(eq=False)
class Job:
    """A measure of a model, or its difference within a pair."""

    measure: Measure
    model: Model
    estimate: Estimate
    variants: Variants
    pair: Pair | None = None
    resample: bool = False
    """Its interval is still to come, from the resamples."""
    doubted: Floats = field(default_factory=lambda: np.full(1, np.nan))
    """The estimate with a patient whom the sample could easily have missed."""

    @property
    def key(self) -> Key:
        comparator = self.pair.comparator.name if self.pair else None
        return Key(self.measure.name, self.model.name, comparator, self.measure.per == "band")

    @property
    def models(self) -> tuple[Model, ...]:
        return (self.model, self.pair.comparator) if self.pair else (self.model,)

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.measure.bounds
        return (low - high, high - low) if self.pair else (low, high)

    def combine(self, values: dict[Model, Floats]) -> Floats:
        """The job's numbers, from each model's."""
        if not self.pair:
            return values[self.model]
        other = values[self.pair.comparator]
        moved = self.pair.own_points and self.measure.per == "threshold"
        return values[self.model] - (other[self.pair.at] if moved else other)


def finish(jobs: list[Job], resampled: Callable[[Model], View], study: Study, suffix: str) -> None:
    """Complete the jobs of one measure, whose resamples are computed once for each model.

    The `suffix` ends the name of the method.
    """
    measure, by_model = jobs[0].measure, defaultdict(list)
    for job in jobs:
        by_model[job.model].append(job)
    # Model by model, only the comparator's need be kept besides.
    draws_of = lru_cache(2)(lambda model: np.atleast_2d(measure.compute(resampled(model))))
    for job in chain(*by_model.values()):
        estimate, draws = job.estimate, {model: draws_of(model) for model in job.models}
        if measure.resampling == "summary":
            estimate.value = job.combine({model: draws[model][0] for model in job.models})
            undefined = draws[job.model][1].astype(np.intp)
        else:
            interval, undefined = _interval(job, job.combine(draws), resampled(job.model), study.confidence)
            estimate.limit(interval._replace(method=f"{interval.method}{suffix}"), job.bounds)
        if (some := (undefined > 0) & ~np.isnan(estimate.value)).any():
            notes = [_left_out(count, study.bootstrap) for count in undefined.tolist()]
            estimate.remark(some, np.array(notes, object))


@lru_cache(4096)
def _left_out(undefined: int, resamples: int) -> str:
    fate = "too many for an interval" if undefined > MOST_UNDEFINED * resamples else "left out"
    return f"Undefined in {undefined:,} of {resamples:,} resamples: {fate}."


def _least_upper(parts: Floats, upper: Floats, level: float) -> Floats:
    """Where the parts are close, each resample's least is too low. The least of their limits is not."""
    least = parts[0] < parts[1]
    for row in np.flatnonzero(least.any(axis=-1) & ~least.all(axis=-1)):
        upper[row] = percentiles(parts[:, row], [level])[0].min()
    return upper


def _interval(job: Job, draws: Floats, view: View, confidence: float) -> tuple[Interval, Ints]:
    measure, value = job.measure, job.estimate.value
    if measure.resampling == "wald_bootstrap":
        z = job.model.question.z
        interval = wald_of_resamples(value, job.doubted, draws[:, 1:], z, share=not job.pair)
        return interval, np.isnan(draws[:, 1:]).sum(axis=-1)
    levels = [(1 - confidence) / 2, (1 + confidence) / 2]
    (lower, upper), undefined = percentiles(draws[:, 1:], levels)
    if measure.parts and not job.pair:
        upper = _least_upper(measure.parts(view)[..., 1:], upper, levels[1])
    if measure.resampling == "choice":
        return Interval(lower, upper, "bootstrap"), undefined
    # Resample 0 is the sample with the resamples' coarser times, so this undoes the coarsening.
    shift = value - draws[:, 0]
    shift[~(abs(shift) > 1e-13)] = 0
    lower, upper = lower + shift, upper + shift
    if measure.noise and not job.pair:
        # A distance is above 0 even for a perfect model, but by no more than the noise.
        (noise,), _ = percentiles(measure.noise(view)[None, 1:], [confidence])
        return Interval(value - noise, np.maximum(upper, value), "bootstrap_bound"), undefined
    if not np.isnan(job.doubted).all():
        lower, upper = stretched(value, lower, upper, job.doubted)
    if sparse := job.variants.limits(measure):
        lower, upper = (
            np.where(sparse[0] < lower, sparse[0], lower),
            np.where(sparse[1] > upper, sparse[1], upper),
        )
    return Interval(lower, upper, str(measure.resampling)), undefined
