"""The cut-off that a rule chooses: in the sample, in each resample, and for the patients left out of it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bedside.measures.counts import Counts, Formula, cells_of
from bedside.measures.declaration import CHOSEN, measure
from bedside.measures.model import Model, Resample, Tally, View
from bedside.stats.arrays import Bins, Bools, Floats, Ints
from bedside.stats.drawing import Drawn
from bedside.stats.groups import groups_of, resampled_groups
from bedside.stats.resampling import Block, Resampler

MOST_CANDIDATES = 1000
RESAMPLED_CANDIDATES = 200


class Rule(NamedTuple):
    merit: Formula
    """At every candidate: higher is better, and NaN is not allowed."""
    applies: Callable[[Model], bool]
    settles: bool
    """Do resamples choose cut-offs like the sample's? Otherwise they tell nothing of its optimism."""


RULES: dict[str, Rule] = {}


class Candidates:
    """Ascending scores that could be the lowest one flagged."""

    def __init__(self, model: Model, scores: Floats) -> None:
        self.model, self.scores = model, scores

    def bins(self) -> Bins:
        return self.model.ranking.bins(self.scores)

    def counts(self, cases: Floats, controls: Floats, mass: Floats) -> Counts:
        tp, fp, fn, tn, flagged = cells_of(cases, controls, mass, self.model.sample.n)
        return Counts(tp, fp, fn, tn, flagged, np.array(np.nan), self.scores[:, None], self.model)

    def in_sample(self) -> Counts:
        groups = groups_of(self.model.sample, self.bins(), len(self.scores) + 1, sides=True)
        return self.counts(*(side[:, None] for side in groups[:3]))

    def resampled(self, resampler: Resampler) -> Callable[[Drawn], Counts]:
        by_bin = resampler.by_step_and_bin(self.bins(), len(self.scores) + 1)
        return lambda drawn: self.counts(*resampled_groups(resampler.steps, by_bin, drawn, sides=True))


def best(merit: Floats) -> Bools:
    """The candidates that share the highest merit, but for rounding."""
    top = np.fmax.reduce(merit, axis=0)
    return np.asarray(merit >= top - 1e-12 * np.maximum(np.abs(top), 1))


def _choice(rule: str, counts: Counts) -> tuple[Ints, Floats]:
    """For each resample, the place and the score of the highest of the best candidates."""
    tied = best(RULES[rule].merit(counts))
    place = len(tied) - 1 - np.argmax(tied[::-1], axis=0)
    found = tied[place, np.arange(len(place))]
    return place, np.where(found, counts.threshold[place, 0], np.nan)


def _at_quantiles(scores: Floats, mass: Floats, most: int) -> Floats:
    """At most that many of the ascending `scores`, evenly spread over their mass."""
    reached = np.cumsum(mass)
    places = np.searchsorted(reached, np.linspace(0, reached[-1], most) * (1 - 1e-12))
    return np.unique(scores[places])


class Cutoffs(Tally):
    """The cut-off of each rule that applies.

    Where a rule sets the operating point, ten rows follow in the resamples: the cells at each one's own
    cut-off, among the patients whom it leaves out and in itself.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.rules = [name for name in RULES if RULES[name].applies(model)]
        counts = Candidates(model, self._contenders()).in_sample()
        self.value = np.concatenate([_choice(rule, counts)[1] for rule in self.rules])

    def _contenders(self) -> Floats:
        ranking, sample = self.model.ranking, self.sample
        if sample.settled and np.count_nonzero(ranking.first) > MOST_CANDIDATES:
            return _at_quantiles(ranking.sorted, sample.mass[ranking.order], MOST_CANDIDATES)
        if sample.settled:
            return ranking.distinct()
        # Flagging only more controls betters nothing, except that the first one gives an odds ratio.
        contends = sample.case[ranking.order]
        contends[[-1, len(contends) - 1 - int(np.argmin(contends[::-1]))]] = True
        return np.unique(self.model.score[ranking.order[contends]])

    def thinned(self) -> Candidates:
        """The candidates in resamples. An optimum lies at a case's score, so those are the ones kept."""
        ranking, sample = self.model.ranking, self.sample
        most = MOST_CANDIDATES if self.model.rule else RESAMPLED_CANDIDATES
        scores = ranking.distinct()
        if len(scores) > most:
            cases = ranking.order[sample.case[ranking.order]]
            scores = np.append(scores[[0, -1]], self.value[~np.isnan(self.value)])
            if len(cases):
                spread = _at_quantiles(self.model.score[cases], sample.mass[cases], most)
                scores = np.append(scores, spread)
        return Candidates(self.model, np.unique(scores))

    def resampled(self, resampler: Resampler) -> Resample:
        counts, own = self.thinned().resampled(resampler), self.model.rule
        asked = self.model.question.resampled
        wanted = [rule for rule in self.rules if rule == own or asked is None or f"cutoff_{rule}" in asked]

        def resample(block: Block) -> Floats:
            drawn, lanes = counts(block.counts), np.arange(block.counts.shape[1])
            chosen = {rule: _choice(rule, drawn) for rule in wanted}
            rows = [chosen[rule][1] if rule in chosen else lanes * np.nan for rule in self.rules]
            if own:
                place, score = chosen[own]
                cells = [cell[place, lanes] for some in (counts(block.left_out), drawn) for cell in some[:5]]
                rows.extend(np.where(np.isnan(score), np.nan, cells))
            return np.stack(rows)

        return resample

    def of(self, rule: str) -> float:
        return float(self.value[self.rules.index(rule)])


def out_of_and_in_bag(view: View, threshold: float) -> Iterator[Counts]:
    for tp, fp, fn, tn, flagged in view[Cutoffs][len(view.model[Cutoffs].rules) :, 1:].reshape(2, 5, 1, -1):
        observed = (tp + fn) / view.model.sample.n
        yield Counts(tp, fp, fn, tn, flagged, observed, np.array([[threshold]]), view.model)


def rule(
    label: str, applies: Callable[[Model], bool] = lambda model: True, *, settles: bool = True, **more: Any
) -> Callable[[Formula], Formula]:
    """Declare a rule by its merit. The measure `cutoff_RULE` is the lowest score that the rule flags."""

    def declare(merit: Formula) -> Formula:
        name = merit.__name__
        RULES[name] = Rule(merit, applies, settles)

        def cutoff(view: View) -> Floats:
            return np.asarray(view[Cutoffs][view.model[Cutoffs].rules.index(name)])

        return measure(
            label,
            name=f"cutoff_{name}",
            family=CHOSEN,
            compute=cutoff,
            kinds=("risk", "marker"),
            applies=applies,
            ranks_only=True,
            compared="never",
            **{"resampling": "choice"} | more,
        )(merit)

    return declare
