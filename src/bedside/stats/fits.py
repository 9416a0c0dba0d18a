"""Regressions on a few terms: logistic, and least squares on pseudo-values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bedside.stats.arrays import Bools, Floats, combined, cross, expit
from bedside.stats.compiled import in_pieces, kernel, row_by_row

Derivatives = Callable[[Floats], tuple[Floats, Floats]]
_FLAT = 1e-12


class Fit(NamedTuple):
    coefficients: Floats
    inverse_information: Floats

    @classmethod
    def undefined(cls, terms: int) -> "Fit":
        return cls(np.full(terms, np.nan), np.full((terms, terms), np.nan))


def maximise(derivatives: Derivatives, start: Floats, terms: Floats, weight: Floats) -> Fit:
    """Newton's method with step halving, given the score and the information.

    Steps are judged by how far they move the linear predictor, so the terms' scales do not matter.
    Without a unique finite optimum the information vanishes in some direction, and the fit is undefined.
    """
    gram = np.sum(in_pieces(lambda rows: cross(terms[:, rows], weight[rows]), len(weight)), axis=0)
    total = weight.sum()
    scale = np.sqrt(np.diag(gram))
    if not np.isfinite([*start, *scale]).all() or not scale.all():
        return Fit.undefined(len(start))
    sizes, directions = np.linalg.eigh(gram / np.outer(scale, scale))
    if sizes[0] < 1e-14:
        return Fit.undefined(len(start))
    unit = directions / np.sqrt(sizes) / scale[:, None] * np.sqrt(total)  # each moves the predictor by 1
    farthest = np.maximum(terms.max(axis=1), -terms.min(axis=1))
    at, travelled = start, 0.0
    score, information = derivatives(at)
    for _ in range(200):
        if not (np.isfinite(score).all() and np.isfinite(information).all()):
            break
        curvature, axes = np.linalg.eigh(unit.T @ information @ unit / total)
        axes = unit @ axes
        pull = axes.T @ score / total
        if curvature[0] < _FLAT and abs(pull[0]) < 10 * _FLAT:
            break
        moves = pull / np.maximum(curvature, _FLAT)
        length = float(np.linalg.norm(moves))
        if length < 1e-9 * (1 + travelled):
            return Fit(at + axes @ moves, (axes / curvature) @ axes.T / total)
        step = axes @ moves * min(1, (5 + travelled) / length)
        rise = score @ step
        for _ in range(50):
            score, information = derivatives(at + step)
            # A step that moves no predictor by more than 1 gains even if it passes the optimum a little.
            if score @ step >= (-rise / 2 if np.abs(step) @ farthest < 1 else 0):
                break
            step, rise = step / 2, rise / 2
        at = at + step
        travelled = float(np.sqrt(max((at - start) @ gram @ (at - start), 0) / total))
    return Fit.undefined(len(start))


def _summed(parts: Callable[[slice], tuple[Floats, ...]], rows: int) -> list[Floats]:
    return [sum(part[1:], part[0]) for part in zip(*in_pieces(parts, rows), strict=True)]


def _predictor(coefficients: Floats, terms: Floats, offset: Floats | None, rows: slice) -> Floats:
    predictor = combined(coefficients, terms[:, rows])
    return predictor if offset is None else predictor + offset[rows]


def logistic(terms: Floats, y: Bools, weight: Floats, start: Floats, offset: Floats | None = None) -> Fit:
    """Unpenalised logistic regression. `terms` has a row for each coefficient."""

    def derivatives(coefficients: Floats) -> tuple[Floats, Floats]:
        def parts(rows: slice) -> tuple[Floats, Floats]:
            predictor, some = _predictor(coefficients, terms, offset, rows), terms[:, rows]
            residual, variance = found = np.empty((2, len(predictor)))
            _logistic_parts(predictor, np.exp(-np.abs(predictor)), y[rows], weight[rows], found)
            return np.einsum("jn,n->j", some, residual), cross(some, variance)

        score, information = _summed(parts, len(y))
        return score, information

    return maximise(derivatives, start, terms, weight)


@kernel
def _logistic_parts(predictor: Floats, odds: Floats, y: Bools, weight: Floats, found: Floats) -> None:
    """Weighted residuals and variances. `odds` are those of the less likely outcome, so that neither tail
    loses its precision."""
    for row in range(len(y)):
        likely = 1 / (1 + odds[row])
        unlikely = odds[row] * likely
        miss = unlikely if y[row] == (predictor[row] > 0) else likely
        found[0, row] = weight[row] * (miss if y[row] else -miss)
        found[1, row] = weight[row] * likely * unlikely


def logistic_influence(fit: Fit, terms: Floats, y: Bools, offset: Floats | None, of: int) -> Floats:
    """One coefficient's derivatives by each row's weight."""

    def influence(rows: slice) -> Floats:
        residual = y[rows] - expit(_predictor(fit.coefficients, terms, offset, rows))
        return np.asarray(combined(fit.inverse_information[of], terms[:, rows]) * residual)

    return row_by_row(influence, len(y))


def _cloglog_parts(predictor: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """The residual, the fitted risk's derivative by the predictor, and the hazard."""
    hazard = np.exp(np.minimum(predictor, 100))
    risk = -np.expm1(-hazard)
    return values - risk, hazard * (1 - risk), hazard


def cloglog_least_squares(
    terms: Floats, values: Floats, weight: Floats, start: Floats, offset: Floats
) -> Fit:
    """Fit `1 - exp(-exp(predictor))` to `values`. The information is Gauss and Newton's."""

    def sums(coefficients: Floats) -> list[Floats]:
        """The score, the exact information, and the rough one."""

        def parts(rows: slice) -> tuple[Floats, Floats, Floats]:
            residual, slope, hazard = _cloglog_parts(
                _predictor(coefficients, terms, offset, rows), values[rows]
            )
            some, pull = terms[:, rows], weight[rows] * slope
            exact = cross(some, pull * (slope - residual * (1 - hazard)))
            return np.einsum("jn,n->j", some, pull * residual), exact, cross(some, pull * slope)

        return _summed(parts, len(values))

    def derivatives(coefficients: Floats) -> tuple[Floats, Floats]:
        score, exact, rough = sums(coefficients)
        return score, exact if np.isfinite(exact).all() and np.linalg.eigvalsh(exact)[0] > 0 else rough

    fit = maximise(derivatives, start, terms, weight)
    if np.isnan(fit.coefficients).any():
        return fit
    return Fit(fit.coefficients, np.asarray(np.linalg.pinv(sums(fit.coefficients)[-1]), np.float64))


def cloglog_influence(fit: Fit, terms: Floats, values: Floats, offset: Floats) -> Floats:
    """The last coefficient's derivatives by each row's weight."""

    def influence(rows: slice) -> Floats:
        residual, slope, _ = _cloglog_parts(_predictor(fit.coefficients, terms, offset, rows), values[rows])
        return np.asarray(combined(fit.inverse_information[-1], terms[:, rows]) * slope * residual)

    return row_by_row(influence, len(values))


def spline_terms(x: Floats, knots: Floats) -> Floats:
    """1, x and the further terms of a restricted cubic spline (Harrell 2015); a line without knots."""
    terms = np.ones((max(len(knots), 2), len(x)))
    terms[1] = x
    if len(knots):
        _cubic_terms(knots, terms)
    return terms


@kernel
def _cubic_terms(knots: Floats, terms: Floats) -> None:
    last, before = knots[-1], knots[-2]
    scale = 1 / (last - knots[0]) ** 2
    for term in range(2, len(knots)):
        knot = knots[term - 2]
        share = (last - knot) / (last - before)
        for row in range(terms.shape[1]):
            x = terms[1, row]
            cubes = max(x - knot, 0.0) ** 3 - share * max(x - before, 0.0) ** 3
            terms[term, row] = (cubes + (share - 1) * max(x - last, 0.0) ** 3) * scale
