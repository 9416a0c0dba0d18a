"""The smooth calibration curve, and its distance from the diagonal."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from bedside.measures.calibration import NO_OPTIMUM, fitted, spread
from bedside.measures.declaration import SHARE
from bedside.measures.model import Model, Resample, Tally, View, linearised
from bedside.stats.arrays import Floats, combined, dot, expit, logit, ratio
from bedside.stats.compiled import row_by_row
from bedside.stats.fits import Fit, logistic, logistic_influence, spline_terms
from bedside.stats.ranking import Ranking, quantiles
from bedside.stats.resampling import Block, Resampler

KNOTS = (0.05, 0.35, 0.65, 0.95)
_GRID = (np.arange(100) + 0.5) / 100


class Smooth(Tally):
    """Logistic regression on a restricted cubic spline of logit(risk). Risks of 0 and 1 are points of
    their own, at their observed risk.

    `value` holds the mean, median, 0.9 quantile and maximum of the distance to the diagonal, and then
    the same of the distance to the sample's curve.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        sample, self.risk = self.sample, model.risk
        self.ends = {
            end: float(ratio(dot(sample.w * sample.case, members), dot(sample.w, members)))
            for end in (0, 1)
            if (members := self.risk == end).any()
        }
        self.knots, self.fit = np.empty(0), Fit.undefined(2)
        if len(self.risk[model.uncertain]):
            self._fit()
        self.parameters = np.append(self.fit.coefficients, list(self.ends.values()))
        gaps = row_by_row(
            lambda rows: abs(self._at(self.risk[rows], self.parameters) - self.risk[rows]), sample.size
        )
        self.value = np.zeros((2, 4))
        self.value[0] = np.nan
        if not np.isnan(gaps).any():
            middle = Ranking(gaps).quantiles(sample.mass, sample.n, [0.5, 0.9])
            self.value[0] = dot(gaps, sample.mass) / sample.n, *middle, gaps.max()

    def _fit(self) -> None:
        sample, rows = self.sample, self.model.uncertain
        self.knots = self._knots()
        terms, w = self._terms(self.risk[rows]), sample.w[rows]
        start = np.zeros(len(terms))
        start[:2] = logit(ratio(dot(w, sample.case[rows]), w.sum())) - logit(self.risk[rows].mean()), 1
        self.fit = logistic(terms, sample.case[rows], w, start)

    def _knots(self) -> Floats:
        """None, for a straight line, where the risks are too few or too tied for a spline."""
        ranking, patients = self.model.ranking, self.sample.count[self.model.uncertain].sum()
        risks = ranking.sorted
        inside = slice(np.searchsorted(risks, 0, "right"), np.searchsorted(risks, 1))
        mass = self.sample.mass[ranking.order[inside]]
        knots = np.unique(quantiles(logit(risks[inside]), mass, patients, KNOTS))
        return knots if 3 <= len(knots) <= np.count_nonzero(ranking.first[inside]) else np.empty(0)

    def _terms(self, risks: Floats) -> Floats:
        return spline_terms(logit(risks), self.knots)

    def _at(self, risks: Floats, parameters: Floats) -> Floats:
        """The curve at `risks`, for parameters (the last axis): the coefficients, then the ends."""
        coefficients = len(self.fit.coefficients)
        curve = expit(combined(parameters[..., :coefficients], self._terms(risks)))
        for place, end in enumerate(self.ends, coefficients):
            curve[..., risks == end] = np.clip(parameters[..., place, None], 0, 1)
        return curve

    def _influence(self) -> Iterator[Floats]:
        """For each parameter in turn."""
        sample, rows = self.sample, self.model.uncertain
        risk, case = self.risk[rows], sample.case[rows]

        def of_uncertain(of: int) -> Floats:
            return row_by_row(
                lambda some: logistic_influence(self.fit, self._terms(risk[some]), case[some], None, of),
                len(risk),
            )

        for coefficient in range(len(self.fit.coefficients)):
            yield sample.influence(spread(of_uncertain(coefficient), rows, sample.size))
        for end, observed in self.ends.items():
            members = self.risk == end
            yield sample.influence(members * (sample.case - observed) / dot(sample.w, members))

    def band(self, risks: Floats, z: float) -> Floats:
        """The curve and its pointwise limits, at risks strictly between 0 and 1."""
        terms, covariance = self._terms(risks), self.fit.inverse_information
        if self.sample.settled or self.sample.design != "simple":
            covariance = self.sample.covariance(islice(self._influence(), len(terms)))
        error = np.sqrt((combined(covariance, terms) * terms).sum(axis=0))
        return expit(combined(self.fit.coefficients, terms) + np.array([[0], [-z], [z]]) * error)

    def resampled(self, resampler: Resampler) -> Resample:
        changed = linearised(resampler, self.parameters, self._influence())
        # A hundred quantiles of risk stand for the patients, with the extremes for the maximum.
        risks = self.model.ranking.quantiles(self.sample.mass, self.sample.n, [*_GRID, 0, 1])
        references = np.stack([risks, self._at(risks, self.parameters)])[:, None]

        def resample(block: Block) -> Floats:
            gaps = np.abs(self._at(risks, changed(block).T) - references)
            inner = np.sort(gaps[..., :-2])
            middle = (inner[..., [49, 89]] + inner[..., [50, 90]]) / 2
            return np.stack([inner.mean(axis=-1), middle[..., 0], middle[..., 1], gaps.max(axis=-1)], axis=1)

        return resample


distance = partial(
    fitted,
    better="lower",
    bounds=SHARE,
    undefined=f"{NO_OPTIMUM}; or all who have a risk of 0, or of 1, are censored",
)


@distance("Integrated calibration index", noise=lambda view: view[Smooth][1, 0])
def ici(view: View) -> Floats:
    """The mean distance between the smooth calibration curve and the predicted risk, over all patients."""
    return np.asarray(view[Smooth][0, 0])


@distance("Median calibration error", noise=lambda view: view[Smooth][1, 1])
def e50(view: View) -> Floats:
    """The median of that distance."""
    return np.asarray(view[Smooth][0, 1])


@distance("90th centile of calibration error", noise=lambda view: view[Smooth][1, 2])
def e90(view: View) -> Floats:
    """The 0.9 quantile of that distance."""
    return np.asarray(view[Smooth][0, 2])


@distance("Largest calibration error", noise=lambda view: view[Smooth][1, 3])
def emax(view: View) -> Floats:
    """The maximum of that distance."""
    return np.asarray(view[Smooth][0, 3])
