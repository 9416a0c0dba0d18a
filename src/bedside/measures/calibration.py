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
from bedside.stats.fits import Fit, cloglog_influence, cloglog_least_squares, logistic, logistic_influence
from bedside.stats.intervals import Interval, two_sided_p, wald, wald_on_log
from bedside.stats.resampling import Resampler

calibration = partial(measure, family="calibration", kinds=("risk",))
Link = Callable[[Floats | float], Floats]
Fitted = tuple[Fit, Callable[[], Floats]]
"""A fit, and the way to its last coefficient's derivative by each row's mass."""
NO_OPTIMUM = "the fit has no unique finite optimum: the risks are constant, or separate the outcomes"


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
        sample = self.sample
        self.by_cox = sample.timed and self.free_slope and not model.question.competing
        self.method = "sandwich" if sample.timed and not self.by_cox else "wald"
        self.fit, influence = self._fitted(None)
        self.value = self.fit.coefficients[-1:] + (self.free_slope and not self.by_cox)
        variance = self.fit.inverse_information[-1, -1]
        if self.method == "sandwich":
            variance = dot(sample.count[model.uncertain], influence() ** 2)
        self.error = np.sqrt(variance)

    def _fitted(self, known: Fit | None) -> Fitted:
        """Only the fit is kept, since the influence is as large as the sample."""
        risk = self.model.risk[self.model.uncertain]
        if not len(risk):
            return Fit.undefined(1), lambda: risk
        regression = (
            self._cox if self.by_cox else self._pseudo_values if self.sample.timed else self._logistic
        )
        return regression(risk, self.model.uncertain, known)

    def _terms(self, risk: Floats, y: NDArray[Any], link: Link) -> tuple[Floats, Floats, Floats, Floats]:
        """The terms, the weights, the first coefficients, and the offset, which a free slope has too."""
        weight = self.sample.mass[self.model.uncertain]
        x = row_by_row(lambda rows: link(risk[rows]), len(risk))
        centre, observed, expected = (dot(values, weight) / weight.sum() for values in (x, y, risk))
        terms = np.ones((1 + self.free_slope, len(x)))
        np.subtract(x, centre, out=terms[1:])
        return terms, weight, np.array([link(observed) - link(expected), 0.0][: len(terms)]), x

    def _logistic(self, risk: Floats, rows: Ints | slice, known: Fit | None) -> Fitted:
        y = self.sample.case[rows]
        terms, weight, start, offset = self._terms(risk, y, logit)
        fit = known or logistic(terms, y, weight, start, offset)
        return fit, lambda: logistic_influence(fit, terms, y, offset, -1)

    def _cox(self, risk: Floats, rows: Ints | slice, known: Fit | None) -> Fitted:
        sample = self.sample
        assert sample.rows.time is not None
        time, case = sample.rows.time[rows], sample.case[rows]
        cox = Cox(time, case, cloglog(risk), sample.count[rows], sample.mass[rows], known)
        return cox.fit, cox.influence

    def _pseudo_values(self, risk: Floats, rows: Ints | slice, known: Fit | None) -> Fitted:
        sample = self.sample
        values = (sample.observed + sample.n * sample.mean_influence(sample.case))[rows]
        terms, weight, start, offset = self._terms(risk, values, cloglog)
        fit = known or cloglog_least_squares(terms, values, weight, start, offset)
        if not known and self.free_slope and np.isnan(fit.coefficients[0]):
            # The squared error is not convex: from a slope of 1 it can slide away from an optimum near 0.
            flat = np.array([cloglog(dot(values, weight) / weight.sum()) - offset[0] + terms[1, 0], -1])
            fit = cloglog_least_squares(terms, values, weight, flat, offset)
        return fit, lambda: cloglog_influence(fit, terms, values, offset)

    def interval(self, z: float) -> Interval:
        return wald(self.value[0], self.error, z, self.method)

    def resampled(self, resampler: Resampler) -> Resample:
        influence = spread(self._fitted(self.fit)[1](), self.model.uncertain, self.sample.size)
        return linearised(resampler, self.value, [influence])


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
