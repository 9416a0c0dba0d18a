"""Does the model give higher risks to those who have the event?"""

from functools import partial

import numpy as np

from bedside.measures.declaration import SHARE, is_timed, measure
from bedside.measures.model import Means, Model, Resample, Tally, View, bulky, linearised
from bedside.measures.pair import Pair
from bedside.measures.sample import Risks
from bedside.stats.areas import Ranked
from bedside.stats.arrays import Floats, dot, expit, lazy, logit, ratio
from bedside.stats.concordance import Concordance
from bedside.stats.intervals import Interval, wald
from bedside.stats.resampling import Resampler
from bedside.stats.sample import CONTROL

discrimination = partial(measure, family="discrimination", better="higher")
ranked = partial(discrimination, bounds=SHARE, ranks_only=True)
concordance = partial(
    ranked,
    applies=is_timed,
    resampling="linearised_bootstrap",
    undefined="no pair of patients can be ordered",
)


def _linearised_share(resampler: Resampler, share: float, influence: Floats) -> Resample:
    """On the logit scale, so that resamples stay between 0 and 1 and lean as the real ones do."""
    influence *= 1 / (share * (1 - share)) if 0 < share < 1 else 0
    change = linearised(resampler, logit([share]), [influence])
    return lambda block: expit(change(block))


class Areas(Tally):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.value = self.ranked.areas()

    @bulky
    def ranked(self) -> Ranked:
        return Ranked(self.sample, self.model.ranking)

    @lazy
    def with_a_false_alarm(self) -> Floats:
        """A control may stand for many, so that one more at the top would spoil the precision there. The
        bootstrap cannot know that. Its weight is that of the z²/4 patients in Wilson's variance."""
        each = self.sample.typical_weights[CONTROL]
        return self.ranked.areas(float(np.nan_to_num(each)) * self.model.question.z**2 / 4)[1:]

    def influence(self) -> Floats:
        return self.ranked.auc_influence(self.value[0])

    def resampled(self, resampler: Resampler) -> Resample:
        areas = self.ranked.resampled_areas(resampler)
        if not resampler.units.in_lots:
            return areas
        # Lots tie neighbouring scores, which would blur a high AUC, and the gap between two alike models.
        auc = _linearised_share(resampler, self.value[0], self.influence())
        return lambda block: np.concatenate([auc(block), areas(block)[1:]])


def _auc_interval(model: Model, estimate: float, influence: Floats, *, test: bool = False) -> Interval:
    sample = model.sample
    if sample.timed:
        variance = sample.variance(influence) * ratio(sample.n, sample.n - 1)
    else:
        squares = sample.mass * sample.weight * influence * influence
        of_cases, cases, controls = dot(squares, sample.case), sample.events, sample.n - sample.events
        variance = of_cases * ratio(cases, cases - 1) + dot(squares, ~sample.case) * ratio(
            controls, controls - 1
        )
    method = "influence" if sample.timed else "delong"
    return wald(estimate, np.sqrt(variance), model.question.z, method, test=test)


def _auc_difference(pair: Pair) -> Interval:
    one, other = pair.model[Areas], pair.comparator[Areas]
    return _auc_interval(
        pair.model, one.value[0] - other.value[0], one.influence() - other.influence(), test=True
    )


@ranked(
    "AUC",
    closed=lambda model: _auc_interval(model, model[Areas].value[0], model[Areas].influence()),
    closed_difference=_auc_difference,
    within_class=True,
)
def auc(view: View) -> Floats:
    """The share of pairs of a case and a control in which the case ranks higher; ties count half."""
    return np.asarray(view[Areas][0])


@ranked(
    "Average precision",
    resampling="wald_bootstrap",
    doubted=lambda model: model[Areas].with_a_false_alarm,
    undefined="nobody has the event",
)
def average_precision(view: View) -> Floats:
    """Over the distinct risks from the top, the sum of each gain in recall times the precision there."""
    return np.asarray(view[Areas][1])


class Harrell(Tally):
    inflated = False

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.value = np.array([Concordance(model.pairs, inflated=self.inflated).estimate])

    def resampled(self, resampler: Resampler) -> Resample:
        concordance = Concordance(self.model.pairs, inflated=self.inflated)
        return _linearised_share(resampler, self.value[0], concordance.influence())


class Uno(Harrell):
    inflated = True


@concordance("Harrell's C")
def harrell_c(view: View) -> Floats:
    """Among pairs in which one patient is known to have had the event first, by the horizon, the share in
    which that patient ranks higher. A competing event counts as never having the event."""
    return np.asarray(view[Harrell][0])


@concordance("Uno's C")
def uno_c(view: View) -> Floats:
    """Harrell's C with each pair divided by its chance of escaping censoring (Uno et al. 2011)."""
    return np.asarray(view[Uno][0])


@discrimination(
    "Integrated discrimination improvement",
    name="idi",
    compared="only",
    definition="The difference in `discrimination_slope`.",
)
@discrimination("Discrimination slope", bounds=(-1.0, 1.0))
def discrimination_slope(view: View) -> Floats:
    """The mean risk of the cases minus that of the controls."""
    return np.asarray(view[Risks][Means.CASES] - view[Risks][Means.CONTROLS])
