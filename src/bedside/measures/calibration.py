"""Are the risks right on average, and are they too extreme or too timid?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bedside.measures.declaration import NEEDS_SIMPLE, POSITIVE, is_binary, measure
from bedside.measures.model import Model, Resample, Tally, View, linearised
from bedside.measures.sample import mean_risk, observed_error, observed_risk
from bedside.stats.arrays import Floats, Ints, cloglog, dot, logit, ratio, sums_by
from bedside.stats.compiled import row_by_row
from bedside.stats.cox import Cox
from bedside.stats.fits import cloglog_least_squares, logistic, logistic_influence
from bedside.stats.intervals import Interval, two_sided_p, wald, wald_on_log
from bedside.stats.resampling import Resampler

calibration = partial(measure, family="calibration", kinds=("risk",))
Link = Callable[[Floats | float], Floats]
Fitted = tuple[float, float, Floats]
"""A coefficient, its variance in a simple sample, and its derivative by each row's mass."""
NO_OPTIMUM = "the fit has no unique finite optimum: the risks are constant, or separate the outcomes"


def uncertain_rows(model: Model) -> Ints | slice:
    """Risks of 0 and 1 have no logit, and are never clipped to get one."""
    uncertain = (model.risk > 0) & (model.risk < 1)
    return slice(None) if uncertain.all() else np.flatnonzero(uncertain)


def spread(values: Floats, rows: Ints | slice, size: int) -> Floats:
    """The uncertain rows' values, with 0 for the others."""
    return values if isinstance(rows, slice) else sums_by(rows, values, size)


def certain_note(model: Model) -> str:
    sample, risk = model.sample, model.risk
    certain = dot(sample.count, (risk == 0) | (risk == 1))
    if not certain:
        return ""
    wrong = dot(sample.count, (risk == ~sample.case) & ~sample.lost)
    return (
        f"Fitted without the {certain:,.0f} with a risk of exactly 0 or 1, of which {wrong:,.0f} were wrong."
    )


class Recalibration(Tally):
    """The outcome regressed on the transformed risk. `value` is the intercept, or a free slope."""

    free_slope: bool

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        sample, self.rows = self.sample, uncertain_rows(model)
        risk = model.risk[self.rows]
        by_cox = self.free_slope and not model.question.competing
        self.method = "sandwich" if sample.timed and not by_cox else "wald"
        fit = self._logistic if not sample.timed else self._cox if by_cox else self._pseudo_values
        coefficient, variance, influence = fit(risk) if len(risk) else (np.nan, np.nan, risk)
        self.value, self.error = np.array([coefficient]), np.sqrt(variance)
        self._influence = spread(influence, self.rows, sample.size).astype(np.float32)

    def _terms(self, risk: Floats, y: NDArray[Any], link: Link) -> tuple[Floats, Floats, Floats, Floats]:
        """The terms, the weights, the first coefficients, and the offset, which a free slope has too."""
        weight, x = self.sample.mass[self.rows], row_by_row(lambda rows: link(risk[rows]), len(risk))
        centre, observed, expected = (dot(values, weight) / weight.sum() for values in (x, y, risk))
        terms = np.ones((1 + self.free_slope, len(x)))
        np.subtract(x, centre, out=terms[1:])
        return terms, weight, np.array([link(observed) - link(expected), 0.0][: len(terms)]), x

    def _logistic(self, risk: Floats) -> Fitted:
        y = self.sample.case[self.rows]
        terms, weight, start, offset = self._terms(risk, y, logit)
        fit = logistic(terms, y, weight, start, offset)
        influence = logistic_influence(fit, terms, y, offset, -1)
        return fit.coefficients[-1] + self.free_slope, fit.inverse_information[-1, -1], influence

    def _cox(self, risk: Floats) -> Fitted:
        sample, rows = self.sample, self.rows
        assert sample.rows.time is not None
        fit = Cox(
            sample.rows.time[rows], sample.case[rows], cloglog(risk), sample.count[rows], sample.mass[rows]
        )
        return fit.coefficient, fit.variance, fit.influence()

    def _pseudo_values(self, risk: Floats) -> Fitted:
        sample = self.sample
        values = (sample.observed + sample.n * sample.mean_influence(sample.case))[self.rows]
        terms, weight, start, offset = self._terms(risk, values, cloglog)
        coefficients, influence = cloglog_least_squares(terms, values, weight, start, offset)
        if self.free_slope and np.isnan(coefficients[0]):
            # The squared error is not convex: from a slope of 1 it can slide away from an optimum near 0.
            flat = np.array([cloglog(dot(values, weight) / weight.sum()) - offset[0] + terms[1, 0], -1])
            coefficients, influence = cloglog_least_squares(terms, values, weight, flat, offset)
        return (
            coefficients[-1] + self.free_slope,
            dot(sample.count[self.rows], influence**2),
            influence,
        )

    def interval(self, z: float) -> Interval:
        return wald(self.value[0], self.error, z, self.method)

    def resampled(self, resampler: Resampler) -> Resample:
        return linearised(resampler, self.value, [self._influence.astype(np.float64)])


class Intercept(Recalibration):
    free_slope = False


class Slope(Recalibration):
    free_slope = True


def _oe_interval(model: Model) -> Interval:
    error = ratio(observed_error(model.sample), model.sample.observed)
    return wald_on_log(oe_ratio(View(model))[0], error, model.question.z)


@calibration(
    "O:E ratio", better="nearer 1", bounds=POSITIVE, closed=_oe_interval, undefined="every risk is 0"
)
def oe_ratio(view: View) -> Floats:
    """The observed risk over the mean predicted risk. Above 1, the risks are too low."""
    return ratio(observed_risk(view), mean_risk(view))


fitted = partial(calibration, resampling="linearised_bootstrap", note=certain_note)


@fitted("Calibration intercept", better="nearer 0", closed=lambda m: m[Intercept].interval(m.question.z))
def calibration_intercept(view: View) -> Floats:
    """The intercept of a regression with the transformed risk as an offset: logistic for a binary outcome,
    and of pseudo-values on the complementary log-log scale with censoring."""
    return np.asarray(view[Intercept][0])


@fitted(
    "Calibration slope",
    better="nearer 1",
    closed=lambda m: m[Slope].interval(m.question.z),
    undefined=NO_OPTIMUM,
)
def calibration_slope(view: View) -> Floats:
    """The coefficient of the transformed risk: logistic for a binary outcome, Cox for survival, and of
    pseudo-values with competing events. Below 1, the risks are too extreme."""
    return np.asarray(view[Slope][0])


calibration_test = partial(calibration, applies=is_binary, resampling=None)


def _spiegelhalter_p(model: Model) -> Interval:
    return Interval(np.nan, np.nan, "", two_sided_p(spiegelhalter_z(View(model))[0]))


@calibration_test(
    "Spiegelhalter's z",
    better="nearer 0",
    closed=_spiegelhalter_p,
    undefined=f"every risk is 0, a half or 1; or {NEEDS_SIMPLE}",
)
def spiegelhalter_z(view: View) -> Floats:
    """The Brier score's distance from what the risks themselves expect, in standard errors."""
    sample, risk = view.model.sample, view.model.risk
    lean = 1 - 2 * risk
    error = np.sqrt(dot(sample.count, lean * lean * risk * (1 - risk)))
    z = ratio(dot(sample.count, (sample.case - risk) * lean), error)
    return view.fixed(z if sample.design == "simple" else np.nan)
