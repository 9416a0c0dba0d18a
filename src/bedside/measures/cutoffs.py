"""Rules that choose a threshold from the data, and how well such a choice holds in other patients."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from bedside.measures import classification as rates
from bedside.measures.counts import Counts, Formula, cells_of
from bedside.measures.declaration import CHOSEN, measure
from bedside.measures.model import Model, Resample, Tally, View
from bedside.measures.value import expected_cost, has_costs
from bedside.stats.arrays import Bins, Bools, Floats, Ints
from bedside.stats.drawing import Drawn
from bedside.stats.groups import groups_of, resampled_groups
from bedside.stats.intervals import wilson
from bedside.stats.resampling import Block, Resampler
from bedside.stats.sample import CASE, CONTROL

MOST_CANDIDATES = 1000
RESAMPLED_CANDIDATES = 200
RULES: dict[str, Formula] = {}
"""Each rule's merit at every candidate: higher is better, and NaN is not allowed."""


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


def _best(merit: Floats) -> Bools:
    top = np.fmax.reduce(merit, axis=0)
    return np.asarray(merit >= top - 1e-12 * np.maximum(np.abs(top), 1))


def _choice(rule: str, counts: Counts) -> tuple[Ints, Floats]:
    """For each resample, the place and the score of the highest of the best candidates."""
    best = _best(RULES[rule](counts))
    place = len(best) - 1 - np.argmax(best[::-1], axis=0)
    return place, np.where(best.any(axis=0), counts.threshold[place, 0], np.nan)


def _at_quantiles(scores: Floats, mass: Floats, most: int) -> Floats:
    """At most that many of the ascending `scores`, evenly spread over their mass."""
    reached = np.cumsum(mass)
    places = np.searchsorted(reached, np.linspace(0, reached[-1], most) * (1 - 1e-12))
    return np.unique(scores[places])


class Cutoffs(Tally):
    """The cut-off of each rule that applies."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.rules = [rule for rule in RULES if _APPLIES[rule](model)]
        self.value = self._choices(Candidates(model, self._contenders()).in_sample())[:, 0]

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

    def _choices(self, counts: Counts) -> Floats:
        return np.stack([_choice(rule, counts)[1] for rule in self.rules])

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
        counts = self.thinned().resampled(resampler)
        return lambda block: self._choices(counts(block.counts))

    def of(self, rule: str) -> float:
        return float(self.value[self.rules.index(rule)])


class OutOfBag(Tally):
    """The cells at a resample's own cut-off: among the patients whom it leaves out, and in itself."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.value = np.full((2, 5), np.nan)

    def resampled(self, resampler: Resampler) -> Resample:
        counts, rule = self.model[Cutoffs].thinned().resampled(resampler), str(self.model.rule)

        def resample(block: Block) -> Floats:
            drawn = counts(block.counts)
            place, score = _choice(rule, drawn)
            chosen = place, np.arange(len(place))
            cells = [[cell[chosen] for cell in some[:5]] for some in (counts(block.left_out), drawn)]
            return np.where(np.isnan(score), np.nan, cells)

        return resample


def out_of_and_in_bag(view: View, threshold: float) -> Iterator[Counts]:
    for tp, fp, fn, tn, flagged in view[OutOfBag][:, :, None, 1:]:
        observed = (tp + fn) / view.model.sample.n
        yield Counts(tp, fp, fn, tn, flagged, observed, np.array([[threshold]]), view.model)


_APPLIES: dict[str, Callable[[Model], bool]] = {}


def rule(
    label: str, applies: Callable[[Model], bool] = lambda model: True, **more: Any
) -> Callable[[Formula], Formula]:
    """Declare a rule by its merit. The measure `cutoff_RULE` is the lowest score that the rule flags."""

    def declare(merit: Formula) -> Formula:
        name = merit.__name__
        RULES[name], _APPLIES[name] = merit, applies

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
    return np.where(_best(np.where(allowed, first, np.nan)), second, np.nan)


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
)
def confident(counts: Counts) -> Floats:
    """The same, where each constraint holds for the whole of its Wilson interval."""
    return _constrained(counts, confidently=True)
