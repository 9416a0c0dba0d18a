"""Every measure of some models on one sample, with intervals and paired differences."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from bedside.analysis.estimate import Estimate, Key
from bedside.analysis.job import Job, finish
from bedside.analysis.notes import explain
from bedside.measures import Measure
from bedside.measures.declaration import PREDICTIONS
from bedside.measures.model import Model, Tally, View
from bedside.measures.pair import Pair
from bedside.measures.sparse import Variants
from bedside.measures.unseen import with_unseen_control
from bedside.result import OF_LOTS
from bedside.stats.arrays import Floats
from bedside.stats.compiled import in_parallel
from bedside.stats.intervals import Interval
from bedside.stats.resampling import Resampler
from bedside.study import Study

WORTH_THREADS = 20_000
"""Rows below which starting threads for the estimates costs more than it saves."""
LARGE = 500_000
"""Rows from which tallies take turns, to spare memory, and share out their own passes among the threads."""


def is_unfitted(model: Model, measure: Measure) -> bool:
    """A marker whose fit failed has no risks."""
    return model.kind == "marker" and not measure.ranks_only and not len(model.risk)


def _applies(measure: Measure, model: Model) -> bool:
    unbanded = measure.per == "band" and is_unfitted(model, measure)
    return model.kind in measure.kinds and measure.applies(model) and not unbanded


class Evaluation:
    """First the estimates, which show what tallies they need; then one bootstrap for all those tallies."""

    def __init__(self, models: list[Model], pairs: list[Pair], measures: list[Measure], study: Study) -> None:
        self.sample, self.study = models[0].sample, study
        self.threaded = WORTH_THREADS <= self.sample.size < (LARGE if study.bootstrap else np.inf)
        self.measures = [m for m in measures if study.bootstrap or m.resampling != "summary"]
        self.suffix = ""
        """Ends the name of each interval that comes from the resamples."""
        self._values: dict[tuple[int, Model], Floats] = {}
        self._needs: dict[tuple[int, Model], list[Tally]] = {}
        self._resampled: dict[Tally, Floats] = {}
        self._with_unseen = lru_cache(None)(with_unseen_control)
        predicting = [model for model in models if model.kind in PREDICTIONS]
        own = dict(
            zip(predicting, in_parallel(self._own_jobs, predicting, worthwhile=self.threaded), strict=True)
        )
        self.jobs = [
            job for model in models for job in (own[model] if model in own else self._own_jobs(model))
        ]
        for jobs in in_parallel(self._paired_jobs, pairs, worthwhile=self.threaded):
            self.jobs += jobs

    def _own_jobs(self, model: Model) -> list[Job]:
        jobs, variants = [], Variants(model, None)
        for measure in self.measures:
            if not _applies(measure, model):
                continue
            value = self._values[id(measure), model] = self._value(measure, model)
            if measure.compared != "only":
                jobs.append(Job(measure, model, Estimate(value), variants))
                self._close(jobs[-1], lambda: measure.closed(model))  # noqa: B023
        return jobs

    def _value(self, measure: Measure, model: Model) -> Floats:
        needs = self._needs[id(measure), model] = []

        def source(tally: Tally) -> Floats:
            needs.append(tally)
            return tally.value[..., None]

        unknown = np.full(len(model.question.thresholds) if measure.per == "threshold" else 1, np.nan)
        if is_unfitted(model, measure):
            return unknown
        values = measure.compute(View(model, source))
        return unknown if measure.resampling == "summary" else np.atleast_2d(values)[:, 0]

    def _paired_jobs(self, pair: Pair) -> list[Job]:
        jobs, variants = [], Variants(pair.model, pair)
        for measure in self.measures:
            models = pair.model, pair.comparator
            if measure.compared == "never" or any(
                (id(measure), model) not in self._values for model in models
            ):
                continue
            job = Job(measure, pair.model, Estimate(np.nan), variants, pair)
            job.estimate = Estimate(
                job.combine({model: self._values[id(measure), model] for model in models})
            )
            self._close(job, lambda: measure.closed_difference(pair))  # noqa: B023
            jobs.append(job)
        return jobs

    def _close(self, job: Job, closed_form: Callable[[], Interval | None]) -> None:
        """Give the job its closed-form interval, where the design allows one, or mark it for resampling."""
        measure, design = job.measure, self.sample.design
        if job.model.kind == "outside" or any(is_unfitted(model, measure) for model in job.models):
            return
        allowed = design == "simple" or (design == "case_control" and measure.within_class)
        interval = closed_form() if allowed else None
        if interval is None:
            job.resample = measure.resampling is not None and self.study.bootstrap > 0
            if job.resample and measure.per == "model":
                job.doubted = job.combine({model: self._doubted(measure, model) for model in job.models})
            return
        # What has no way to be resampled is a test, with a p-value alone.
        lacking = "its formula fails on an empty cell or a single patient" if measure.resampling else ""
        job.estimate.limit(interval, job.bounds, lacking)

    def _doubted(self, measure: Measure, model: Model) -> Floats:
        affordable = self.sample.size < LARGE
        if measure.is_swayed_by_one and affordable and (larger := self._with_unseen(model)):
            return measure.compute(View(larger))
        return measure.doubted(model)

    def resample(self, also: Iterable[Tally], done: Callable[[float], None]) -> None:
        """Run the bootstrap, and give their intervals to the jobs that wait for it."""
        waiting = [job for job in self.jobs if job.resample]
        needs = (self._needs[id(job.measure), model] for job in waiting for model in job.models)
        tallies = list(dict.fromkeys([*(tally for some in needs for tally in some), *also]))
        if not tallies:
            done(1)
            return
        resampler = Resampler(self.sample, self.study.seed)
        rounds = [[tally] for tally in tallies] if self.sample.size >= LARGE else [tallies]
        for some in rounds:
            work = in_parallel(lambda tally: tally.resampled(resampler), some, worthwhile=self.threaded)
            found = resampler.run(work, self.study.bootstrap, lambda share: done(share / len(rounds)))
            self._resampled.update(zip(some, found, strict=True))
            del work
        by_measure: dict[int, list[Job]] = {}
        for job in waiting:
            by_measure.setdefault(id(job.measure), []).append(job)
        self.suffix = OF_LOTS if resampler.units.in_lots else ""
        in_parallel(lambda jobs: finish(jobs, self.view, self.study, self.suffix), by_measure.values())

    def view(self, model: Model) -> View:
        return View(model, self._resampled.__getitem__)

    def estimates(self) -> dict[Key, Estimate]:
        """The finished rows, with their places, tests and notes."""
        for job in self.jobs:
            measure, estimate = job.measure, job.estimate
            if measure.per == "threshold":
                estimate.places = {"threshold": job.model.question.thresholds}
            elif measure.per == "band":
                estimate.places = {"band": np.arange(1.0, len(estimate.value) + 1)}
            unfitted = any(is_unfitted(model, measure) for model in job.models)
            if job.pair and measure.paired_test and not self.sample.timed and not unfitted:
                if self.sample.design == "simple":
                    estimate.p_value = np.where(
                        np.isnan(estimate.value), np.nan, measure.paired_test(job.pair)
                    )
                else:
                    estimate.remark(True, "No p-value: McNemar's test assumes a simple sample.")
            explain(estimate, measure, job.models, unfitted=unfitted)
        return {job.key: job.estimate for job in self.jobs}
