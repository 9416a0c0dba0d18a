"""The cases and controls of many groups of patients at once, each group by its own censoring curve.

Time is walked backwards. An event adds its patient to the cases or the controls; a censored patient is
shared out between them as they then stand. That gives the Kaplan-Meier or Aalen-Johansen estimate
(Efron's redistribution to the right), and NaN where a group's last patient is censored.

Groups are either the bins themselves, or *sides*: for k cuts, the k groups below a cut and then the k
groups that reach it.
"""

from typing import NamedTuple

import numpy as np

from bedside.stats.arrays import Bins, Codes, Floats, Ints, from_the_end, ratio
from bedside.stats.compiled import kernel
from bedside.stats.drawing import Drawn
from bedside.stats.gathered import Gathered, sum_cells
from bedside.stats.sample import CASE, CONTROL, LOST, Sample
from bedside.stats.steps import Steps


class Groups(NamedTuple):
    cases: Floats
    controls: Floats
    mass: Floats
    excess: Floats
    """What censoring adds to the variance of `cases`."""

    @property
    def risk(self) -> Floats:
        return ratio(self.cases, self.cases + self.controls)

    @property
    def standard_error(self) -> Floats:
        """Of `risk`, in a simple sample: Greenwood's, where nothing competes."""
        return ratio(np.sqrt(self.risk * self.controls + self.excess), self.mass)


def as_sides(per_bin: Floats) -> Floats:
    return np.concatenate([np.cumsum(per_bin[..., :-1], axis=-1), from_the_end(per_bin[..., 1:])], axis=-1)


def by_kind(bins: Bins, kind: Codes, mass: Floats, size: int) -> Floats:
    """The mass of the cases, the controls and the lost in each bin."""
    table = np.zeros((3, size))
    _add(bins, kind, mass, table)
    return table


@kernel
def _add(bins: Bins, kind: Codes, mass: Floats, table: Floats) -> None:
    for row in range(len(bins)):
        table[kind[row], bins[row]] += mass[row]


def groups_of(sample: Sample, bins: Bins, size: int, *, sides: bool) -> Groups:
    """The groups made of `size` bins."""
    early, late = slice(sample.settled), slice(sample.settled, None)
    table = by_kind(bins[late], sample.kind[late], sample.mass[late], size)
    state = as_sides(table) if sides else table
    width = size - 1 if sides else 1
    return _walked(sample, bins[early], bins[early] + width, state[CASE], state[CONTROL])


def overlapping_groups(sample: Sample, first: Bins, stop: Bins, size: int) -> Groups:
    """`size` groups, where each row belongs to those from its `first` up to its `stop`."""
    return _walked(sample, first, stop, np.zeros(size), np.zeros(size))


def squares_by_patient(sample: Sample, first: Bins, stop: Bins, size: int) -> Floats:
    """For the cases and the controls of such groups: the sum of the squares of each patient's `w` there."""
    cluster, squares = np.asarray(sample.rows.cluster), np.zeros((2, size))
    _squares(sample.by_patient, cluster, first, stop, sample.kind, sample.w, squares)
    return squares


@kernel
def _squares(
    order: Ints, cluster: Ints, first: Bins, stop: Bins, kind: Codes, w: Floats, squares: Floats
) -> None:
    own, patient = np.zeros_like(squares), -1
    for row in order:
        if cluster[row] != patient:
            own[:], patient = 0.0, cluster[row]
        if kind[row] != LOST:
            of, amount = kind[row], w[row]
            for group in range(np.uint64(first[row]), np.uint64(stop[row])):
                squares[of, group] += amount * (2 * own[of, group] + amount)
                own[of, group] += amount


def _walked(sample: Sample, first: Bins, stop: Bins, cases: Floats, controls: Floats) -> Groups:
    groups = Groups(cases, controls, cases + controls, np.zeros(len(cases)))
    if len(first):
        _walk(first, stop, sample.kind, sample.mass, *groups)
    return groups


@kernel
def _walk(
    first: Bins,
    stop: Bins,
    kind: Codes,
    row_mass: Floats,
    cases: Floats,
    controls: Floats,
    mass: Floats,
    excess: Floats,
) -> None:
    for row in range(len(first) - 1, -1, -1):
        amount = row_mass[row]
        low, high = np.uint64(first[row]), np.uint64(stop[row])  # unsigned, so that the loops vectorise
        if kind[row] == LOST:
            for group in range(low, high):
                inverse = 1 / mass[group]
                factor = 1 + amount * inverse
                binomial = cases[group] * controls[group] * inverse
                excess[group] = factor * (factor * excess[group] + amount * inverse * binomial)
                cases[group] *= factor
                controls[group] *= factor
        elif kind[row] == CASE:
            for group in range(low, high):
                cases[group] += amount
        else:
            for group in range(low, high):
                controls[group] += amount
        for group in range(low, high):
            mass[group] += amount


def resampled_groups(steps: Steps, by_bin: Gathered, counts: Drawn, *, sides: bool) -> Floats:
    """Cases, controls and mass, by group and resample, from amounts that are gathered by step and bin."""
    size = (len(by_bin.starts) - 1) // len(steps.kind)
    state = np.zeros((3, 2 * (size - 1) if sides else size, counts.shape[1]))
    _walk_steps(steps.kind, by_bin, sides, counts, np.empty((size, counts.shape[1])), state)
    return state


@kernel
def step_amounts(
    step: int, by_bin: Gathered, sides: bool, counts: Drawn, per_bin: Floats, per_group: Floats
) -> None:
    """Fill `per_group` with the mass that this step gives to each group in each resample."""
    lanes, cuts = counts.shape[1], len(per_bin) - 1
    starts = by_bin.starts[step * len(per_bin) :]
    sum_cells(starts, by_bin.units, by_bin.amounts, counts, per_bin if sides else per_group)
    if sides:
        below, above = np.zeros(lanes), np.zeros(lanes)
        for cut in range(cuts):
            for lane in range(lanes):
                below[lane] += per_bin[cut, lane]
                per_group[cut, lane] = below[lane]
            for lane in range(lanes):
                above[lane] += per_bin[cuts - cut, lane]
                per_group[2 * cuts - 1 - cut, lane] = above[lane]


@kernel
def _walk_steps(
    kind: Ints, by_bin: Gathered, sides: bool, counts: Drawn, per_bin: Floats, state: Floats
) -> None:
    per_group = np.zeros(state.shape[1:])
    amounts, cases, controls, mass = per_group.ravel(), state[0].ravel(), state[1].ravel(), state[2].ravel()
    for step in range(len(kind) - 1, -1, -1):
        step_amounts(step, by_bin, sides, counts, per_bin, per_group)
        if kind[step] == LOST:
            for at in range(len(amounts)):
                factor = 1 + amounts[at] / mass[at] if amounts[at] > 0 else 1.0
                cases[at] *= factor
                controls[at] *= factor
                mass[at] += amounts[at]
        else:
            grown = cases if kind[step] == CASE else controls
            for at in range(len(amounts)):
                grown[at] += amounts[at]
                mass[at] += amounts[at]
