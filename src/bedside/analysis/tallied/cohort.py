"""One tallied cohort: which tallies each of its groups needs, and the models that they stand for.

The sample's own measures come from its outcomes, and each model's from a fine tally of that model. A
difference is that of the two models' estimates, with its interval from a coarser tally of both.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bedside.analysis.cohort import Cohort, Done
from bedside.analysis.estimate import Group, Key
from bedside.analysis.evaluation import Evaluation
from bedside.analysis.operating import mark_chosen
from bedside.analysis.plan import Plan
from bedside.analysis.sharing import each_group
from bedside.analysis.tallied.estimates import Estimates, evaluated, of_model, of_pair
from bedside.analysis.tallied.limits import (
    BY_WEIGHTS,
    FROM_A_TALLY,
    NO_JOINT_TALLY,
    Binned,
    is_exact,
    left_empty,
    within_reach,
)
from bedside.data.engine import Batch, Checked, Counted, Split, TooManyCells
from bedside.measures import Measure
from bedside.measures.model import Model
from bedside.measures.pair import Pair
from bedside.measures.smooth import KNOTS
from bedside.stats.arrays import Floats
from bedside.stats.rows import Rows

_SCORE, _INFLATION = "score", ("inflation",)
"""Keys for what rides along with the rows, which cannot clash with a model's name."""
MOST_RESAMPLED = 100_000
"""Beyond this many cells, even an exact tally is resampled in coarser ones."""


class _Own(NamedTuple):
    """One model's tallies in one level."""

    fine: Counted
    finest: Counted | None
    coarse: Counted | None
    """For the resamples, where `fine` is too dear."""


class _Level(NamedTuple):
    where: dict[str, Any]
    outcomes: Counted
    flags: Counted | None
    own: dict[str, _Own]
    joint: list[Counted]


class TalliedCohort(Cohort):
    """Its `rows` are the outcomes alone, and each of its `models` has a sample of its own."""

    def __init__(self, plan: Plan, data: Checked, name: str | None, horizon: float | None) -> None:
        self.data, self._split = data, Split(data, name, horizon, None)
        self.class_weights = None
        outcomes = self._split.outcomes[0]
        super().__init__(plan, self._rows(outcomes), name, horizon, None)
        self.patients = float(outcomes.count.sum())
        self._crossed: list[Pair] = []

    def _rows(self, cells: Counted) -> Rows:
        columns: dict[Any, Any] = {(name, _SCORE): score for name, score in cells.scores.items()}
        if cells.inflation is not None:
            columns[_INFLATION] = cells.inflation
        weight = cells.weight
        if self.class_weights:
            weight = np.where(cells.status == 1, *self.class_weights)
        return Rows(cells.status, columns | cells.risks, cells.time, cells.count, weight)

    def _models_of(self, cells: Counted) -> dict[str, Model]:
        models = self._models(self._rows(cells))
        for name, model in models.items():
            model.score = model.sample.rows.columns[name, _SCORE]
            if cells.inflation is not None:
                model.sample.w = model.sample.mass * model.sample.rows.columns[_INFLATION]
        return models

    def _batches(self, split: Split) -> Iterator[Batch]:
        bands = self.question.bands
        edges, shares = ((), np.arange(1, bands) / bands) if isinstance(bands, int) else (bands, ())
        for sizes in split.batches(len(self.question.thresholds)):
            yield Batch(split, sizes, self.question.thresholds, edges, [*KNOTS, *shares], self.class_weights)

    def _compared(self) -> list[tuple[str, str]]:
        comparator = self.plan.comparator
        return [(name, comparator) for name in self.names if name != comparator and comparator in self.names]

    def _whole(self, done: Done) -> Group:
        (batch,) = self._batches(self._split)
        notes = {}
        for names in self._compared() if any(m.name == "nri_events" for m in self.plan.measures) else ():
            try:
                self._crossed += self.pairs(self._models_of(batch.flags(names, exact_times=True)[0]))
            except TooManyCells as error:
                notes[Key("nri_events", *names)] = f"The reclassification table is left empty. {error}"
        ((group, self.models),) = self._groups(batch, lambda patients: done(patients / self.patients))
        for key, note in notes.items():
            group.estimates[key].remark(True, note)
        return group

    def reclassified(self) -> list[Pair]:
        return self._crossed

    def levels(self, by: str, done: Done) -> Iterator[Group]:
        """`done` is told of the patients whose estimates are finished."""
        for batch in self._batches(Split(self.data, self.name, self.horizon, by)):
            yield from (group for group, _ in self._groups(batch, done))

    def _groups(self, batch: Batch, done: Done) -> list[tuple[Group, dict[str, Model]]]:
        """The engine is asked first, from this one thread; then the levels are analysed side by side."""
        split, asked = batch.split, {measure.name for measure in self.plan.measures}
        fine = {name: batch.fine(name) for name in self.names}
        finest = {
            (name, level): batch.finest(name, level, partial(self._inflation, split.outcomes[level]))
            for name in self.names
            for level in (batch.coarse_levels if self.horizon is not None and BY_WEIGHTS & asked else ())
        }
        joint = [batch.joint(names) for names in self._compared()]
        flags = {}
        if self.plan.study.bootstrap and "evpi" in asked:
            with suppress(TooManyCells):
                flags = batch.flags(self.names, exact_times=False)

        def own(name: str, level: int) -> _Own:
            cells = fine[name][level]
            dear = self.plan.study.bootstrap and (cells.wider or len(cells.count) > MOST_RESAMPLED)
            return _Own(cells, finest.get((name, level)), batch.coarse(name, level) if dear else None)

        def gather(level: int) -> _Level:
            where = {"by": split.by, "level": split.names[level]} if split.by else {}
            models, pairs = {name: own(name, level) for name in self.names}, [both[level] for both in joint]
            return _Level(where, split.outcomes[level], flags.get(level), models, pairs)

        sizes = {level: len(fine[self.names[0]][level].count) for level in batch.levels}
        return each_group(
            sizes, gather, self._analysed, lambda level: done(split.outcomes[level].count.sum())
        )

    def _analysed(self, level: _Level) -> tuple[Group, dict[str, Model]]:
        """With its models, if it is the whole cohort."""
        group, models, reach = self._of_outcomes(level.outcomes, level.flags, level.where), {}, {}
        for name, tallies in level.own.items():
            models[name], reach[name], estimates = self._own(name, tallies)
            group.estimates |= estimates
        pairs = [pair for cells in level.joint for pair in self.pairs(self._models_of(cells))]
        for pair in pairs:
            measures = self._shared(reach[str(pair.model.name)], reach[str(pair.comparator.name)])
            group.estimates |= of_pair(pair, models, group.estimates, measures, self.plan.study)
        self._finish(group, {name for name, tallies in level.own.items() if tallies.fine.wider}, pairs)
        return group, {} if level.where else models

    def _inflation(self, outcomes: Counted, times: Floats) -> Floats:
        """The weight for censoring of those who have an event at these times, or outlast the horizon."""
        sample = self._sample(self._rows(outcomes))
        assert sample.rows.time is not None
        assert self.horizon is not None
        rows = np.where(times > self.horizon, sample.size, np.searchsorted(sample.rows.time, times))
        return np.nan_to_num(sample.inflation.take(rows, mode="clip"))

    def _of_outcomes(self, outcomes: Counted, flags: Counted | None, where: dict[str, Any]) -> Group:
        """The rows of no model. Of those, `evpi` alone needs to know whom the models flag together."""
        study, measures = self.plan.study, self.plan.measures
        everyone, *defaults = self._without_predictions(self._sample(self._rows(outcomes)), {})
        group = Group.of(everyone, {"cohort": self.name, "horizon": self.horizon} | where, self.points)
        evpi = [measure for measure in measures if measure.name == "evpi"]
        others = [measure for measure in measures if measure.name != "evpi"]
        group.estimates = evaluated(Evaluation([everyone, *defaults], [], others, study))
        if flags:
            models = self._models_of(flags)
            everyone = self._without_predictions(models[self.names[0]].sample, models)[0]
        elif study.bootstrap:
            evpi = [left_empty(measure, NO_JOINT_TALLY, study) for measure in evpi]
        group.estimates |= evaluated(Evaluation([everyone], [], evpi, study))
        return group

    def _own(self, name: str, tallies: _Own) -> tuple[Model, list[Measure], Estimates]:
        """A model, the measures with those left empty that its tally cannot give, and their estimates."""

        def binned(model: Model, cells: Counted) -> Binned:
            return Binned(model, self._models_of(cells.wider)[name] if cells.wider else None)

        study, measures, (fine, finest, coarse) = self.plan.study, self.plan.measures, tallies
        model = self._models_of(fine)[name]
        if fine.wider:
            narrowest = binned(self._models_of(finest)[name], finest) if finest else None
            measures = within_reach(measures, binned(model, fine), narrowest, study)
        if coarse is None:
            return model, measures, evaluated(Evaluation([model], [], measures, study))
        return model, measures, of_model(model, self._models_of(coarse)[name], measures, study)

    def _shared(self, ours: list[Measure], theirs: list[Measure]) -> list[Measure]:
        """The measures of a difference, which is left empty where either model's measure is."""
        return [
            one if one.undefined != asked.undefined else other
            for asked, one, other in zip(self.plan.measures, ours, theirs, strict=True)
            if asked.compared != "never"
        ]

    def _finish(self, group: Group, inexact: set[str], pairs: list[Pair]) -> None:
        """Say what is inexact, and put the rows in the order that they have in memory."""
        mark_chosen(group, [], pairs)
        for key, estimate in group.estimates.items():
            if inexact & {key.model, key.comparator} and not is_exact(key.measure):
                estimate.remark(~np.isnan(estimate.value), FROM_A_TALLY)
        places = {name: place for place, name in enumerate([None, *self.names])}
        keys = sorted(
            group.estimates, key=lambda key: (bool(key.comparator), places.get(key.model, len(places)))
        )
        group.estimates = {key: group.estimates[key] for key in keys}
