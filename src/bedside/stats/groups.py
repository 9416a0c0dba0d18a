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

_RUN = 8
"""Steps that a group takes at once: few enough for their amounts to stay in the fastest cache."""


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
    _squares(sample.by_patient.order, cluster, first, stop, sample.kind, sample.w, squares)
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
    held = np.empty((min(_RUN, len(steps.kind)), counts.shape[1]))
    per_cell = np.empty((len(held) * size, counts.shape[1]))
    _walk_steps(steps.kind, by_bin, sides, counts, per_cell, held, state)
    return state


@kernel
def _walk_steps(
    kind: Ints, by_bin: Gathered, sides: bool, counts: Drawn, per_cell: Floats, held: Floats, state: Floats
) -> None:
    """Each group in turn goes through a run of steps. `held` is what each of those steps gives to it, and a
    side holds what the last one did, and one bin more."""
    run, size, groups = len(held), len(per_cell) // len(held), state.shape[1]
    occupied = np.zeros(run, np.bool_)
    for stop in range(len(kind), 0, -run):
        first = max(stop - run, 0)
        starts = by_bin.starts[first * size : stop * size + 1]
        sum_cells(starts, by_bin.units, by_bin.amounts, counts, per_cell)
        for place in range(groups):
            # The sides below grow from the first bin up, and then those above from the last bin down.
            above = sides and place >= size - 1
            group, added = (groups + size - 2 - place, groups - place) if above else (place, place)
            if not sides or place in (0, size - 1):
                occupied[:] = False
            cases, controls, mass = state[0, group], state[1, group], state[2, group]
            for step in range(stop - first - 1, -1, -1):
                cell, amounts = step * size + added, held[step]
                if starts[cell] < starts[cell + 1]:
                    _hold(amounts, per_cell[cell], occupied[step])
                    occupied[step] = True
                if occupied[step] and kind[first + step] == LOST:
                    _share_out(amounts, cases, controls, mass)
                elif occupied[step]:
                    _grow(amounts, cases if kind[first + step] == CASE else controls, mass)


# Only as functions of their own do these three loops vectorise.


@kernel
def _hold(held: Floats, more: Floats, too: bool) -> None:
    for lane in range(len(held)):
        held[lane] = held[lane] + more[lane] if too else more[lane]


@kernel
def _grow(amounts: Floats, grown: Floats, mass: Floats) -> None:
    for lane in range(len(amounts)):
        grown[lane] += amounts[lane]
        mass[lane] += amounts[lane]


@kernel
def _share_out(amounts: Floats, cases: Floats, controls: Floats, mass: Floats) -> None:
    for lane in range(len(amounts)):
        factor = 1 + amounts[lane] / (mass[lane] + (amounts[lane] == 0))
        cases[lane] *= factor
        controls[lane] *= factor
        mass[lane] += amounts[lane]
