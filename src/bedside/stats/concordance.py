"""Harrell's and Uno's C in O(n log n), with each patient's influence on them."""

import numpy as np

from bedside.stats.arrays import Bins, Floats, Ints, dot, ratio
from bedside.stats.compiled import kernel
from bedside.stats.ranking import Ranking
from bedside.stats.sample import Sample

_ABOVE = np.triu(np.ones((8, 8)), 1)


class Pairs:
    """Each case is paired with everyone who outlasts it, or had a competing event no later."""

    def __init__(self, sample: Sample, ranking: Ranking) -> None:
        assert sample.rows.time is not None
        self.sample, self.cases = sample, np.flatnonzero(sample.case)
        self.competing = np.flatnonzero(sample.rows.status[: sample.ended] == 2)
        self.rank, self.size = ranking.among(sample.case)  # which keeps the tree small
        # Cases come first at a tied time, so all rows after the last of them are their partners.
        time = sample.rows.time[self.cases]
        self.outlasted_from = self.cases[np.searchsorted(time, time, "right") - 1] + 1
        stops = sample.size - self.outlasted_from[::-1]
        self.later = self.before(self.rank[::-1], sample.mass[::-1], self.rank[self.cases[::-1]], stops)[
            :, ::-1
        ]
        """For each case: the mass of those who outlast it and rank lower, and of all who outlast it."""

    def before(self, rank: Bins, mass: Floats, asked: Bins, stops: Ints) -> Floats:
        """For each rank `asked`, among the rows before its stop: the mass that ranks below it, ties
        counting half, and all their mass. `stops` ascend."""
        found = np.zeros((2, len(asked)))
        if len(rank) and len(asked):
            nodes = -(-self.size // 8 ** np.arange(1, self.size.bit_length() // 3 + 2))
            rows, tree = (np.ascontiguousarray(rank), np.ascontiguousarray(mass)), np.zeros((nodes.sum(), 8))
            _below(*rows, np.ascontiguousarray(asked), stops, np.cumsum(nodes) - nodes, tree, found)
        return found


class Concordance:
    """`inflated` pairs are divided by their chance of being seen (Uno et al. 2011; Wolbers et al. 2014)."""

    def __init__(self, pairs: Pairs, *, inflated: bool) -> None:
        self.pairs, self.inflated = pairs, inflated
        sample, cases, competing = pairs.sample, pairs.cases, pairs.competing
        self.lift = sample.inflation if inflated else sample.ones
        if inflated and not sample.reaches_horizon:  # every pair's chance is still known
            self.lift = 1 / sample.uncensored_before()
        lift, stops = self.lift[cases], np.searchsorted(competing, pairs.outlasted_from)
        rivals = pairs.rank[competing], sample.mass[competing] * self.lift[competing]
        self.with_later = pairs.later * lift**2
        """For each case, per unit of its mass: the weight of those that it outranks, and of all partners."""
        self.with_rivals = pairs.before(*rivals, pairs.rank[cases], stops) * lift
        right, self.total = (dot(part, sample.mass[cases]) for part in self.with_later + self.with_rivals)
        self.estimate = float(ratio(right, self.total))

    def _as_partner(self, rank: Bins, mass: Floats, asked: Bins, stops: Ints) -> Floats:
        below, partners = self.pairs.before(rank, mass, asked, stops)
        partners *= 1 - self.estimate
        partners -= below
        return np.asarray(partners)

    def influence(self) -> Floats:
        """The estimate's derivative by each row's mass."""
        pairs, c = self.pairs, self.estimate
        sample, cases, asked = pairs.sample, pairs.cases, pairs.competing[::-1]
        rank, mass, lift = pairs.rank[cases], sample.mass[cases], self.lift[cases]
        cases_before = np.cumsum(np.bincount(pairs.outlasted_from, minlength=sample.size + 1))[:-1]
        influence = self._as_partner(rank, mass * lift**2, pairs.rank, cases_before)
        stops = len(cases) - cases_before[asked]
        del cases_before
        as_rival = (
            self._as_partner(rank[::-1], (mass * lift)[::-1], pairs.rank[asked], stops) * self.lift[asked]
        )
        with_later, with_rivals = (part[0] - c * part[1] for part in (self.with_later, self.with_rivals))
        influence[asked] += as_rival
        influence[cases] += with_later + with_rivals
        if self.inflated:
            terms = np.zeros(sample.size)
            terms[cases], terms[asked] = (2 * with_later + with_rivals) * mass, as_rival * sample.mass[asked]
            influence += sample.through_censoring(terms)
        influence /= self.total
        return influence


@kernel
def _below(
    rank: Bins, mass: Floats, asked: Bins, stops: Ints, levels: Ints, tree: Floats, found: Floats
) -> None:
    """A node of the `tree` holds, for each of its eight children, the mass that ranks below that child.
    It is Fenwick's idea with a cache line to a node, and no branch that depends on a rank."""
    added, total = 0, 0.0
    for question in range(len(asked)):
        while added < stops[question]:
            amount, node, tied = mass[added], np.uint64(rank[added]), mass[added] / 2
            for level in levels:
                digit, node = node & np.uint64(7), node >> np.uint64(3)
                at = np.uint64(level) + node
                for child in range(8):
                    tree[at, child] += amount * _ABOVE[digit, child]
                tree[at, digit] += tied
                tied = 0.0
            added, total = added + 1, total + amount
        below, node = 0.0, np.uint64(asked[question])
        for level in levels:
            below += tree[np.uint64(level) + (node >> np.uint64(3)), node & np.uint64(7)]
            node >>= np.uint64(3)
        found[0, question], found[1, question] = below, total
