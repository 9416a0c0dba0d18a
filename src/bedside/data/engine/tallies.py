"""The tallies of the models' risks, for some groups at a time."""

from collections.abc import Callable, Sequence

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from bedside.data.engine.cells import Counted
from bedside.data.engine.dialects import Frame
from bedside.data.engine.grid import Grid, Slices, grid_of
from bedside.data.engine.query import looked_up
from bedside.data.engine.splits import FINE, JOINT, WANTED_CELLS, Split
from bedside.data.patients import EVENT, Floats, Ints
from bedside.errors import InputError

_SLICES = 2**14
"""To a standard deviation of the logit of risk, at most."""
_GROUP = 2**44
_CERTAIN = (5e-324, 1.0)
"""Breaks that keep risks of exactly 0 and 1 apart."""


class Batch:
    """Some levels of a split, whose cells break at the thresholds and the bands' edges."""

    def __init__(
        self,
        split: Split,
        sizes: dict[int, tuple[int, int]],
        thresholds: Floats,
        edges: Sequence[float],
        quantiles: Sequence[float],
        class_weights: tuple[float, float] | None,
    ) -> None:
        """The `quantiles` of the risks stay exact. `class_weights` are those of a case and of a control,
        where they were drawn apart."""
        self.split, self.data, self.levels = split, split.data, list(sizes)
        self.fine_sizes, self.joint_sizes = np.array(list(sizes.values())).T
        self.thresholds, self.class_weights = thresholds, class_weights
        self._breaks, self._quantiles = [*thresholds, *edges, *_CERTAIN], np.unique(quantiles)
        self.frame = split.frame
        if len(sizes) < len(split.outcomes):
            self.frame = self.frame.filter(nw.col("level").is_between(self.levels[0], self.levels[-1]))
        self.outcomes = split.table[split.table.level.isin(self.levels)]
        self._slices: dict[str, tuple[nw.Expr, Slices]] = {}
        self._fine: dict[str, dict[int, Counted]] = {}
        self._joint: dict[frozenset[str], dict[int, Counted]] = {}

    def fine(self, name: str) -> dict[int, Counted]:
        """One model at exact times."""
        if name not in self._fine:
            grid = self._grid(name, self._breaks, self.fine_sizes, self._quantiles)
            self._fine[name] = self._tally(self.split.to_horizon(self.frame), {name: grid})
        return self._fine[name]

    @property
    def coarse_levels(self) -> list[int]:
        """Those whose many times left `fine` few cells of risk."""
        return [level for level, size in zip(self.levels, self.fine_sizes, strict=True) if size < FINE // 2]

    def finest(self, name: str, level: int, inflation: Callable[[Floats], Floats]) -> Counted:
        """One level in the narrowest cells. In place of times it has the `inflation` of those who are not
        lost, which the engine looks up by their time."""
        frame = self.split.inflated(self.frame, inflation)
        grid = self._grid(name, self._breaks, np.full(len(self.levels), FINE), self._quantiles)
        return self._tally(frame, {name: grid}, sum_lift=nw.col("lift").sum())[level]

    def coarse(self, name: str, level: int) -> Counted:
        """`fine`, in cells and steps of time that are fine enough for resamples, and few.

        They are finest in the tails of the patients and of their expected events. Those at the quantiles
        stay as they are, so that the bands do.
        """
        cells = self.fine(name)[level]
        mass, risk = cells.count * (1.0 if cells.weight is None else cells.weight), cells.risks[name]
        if self.class_weights:
            mass *= np.where(cells.status == EVENT, *self.class_weights)
        shares = np.sin(np.linspace(0, np.pi / 2, 2 * JOINT)) ** 2
        spread = cells.places(name, mass * (risk + np.average(risk, weights=mass)), shares)
        edges = [*self._breaks, *spread, *cells.places(name, mass, self._quantiles, around=3)]
        return self.split.stepped(cells).pooled(np.unique(edges))

    def joint(self, names: Sequence[str]) -> dict[int, Counted]:
        """Some models together, in cells and steps of time that are fine enough for standard errors."""
        if (key := frozenset(names)) not in self._joint:
            grids = {name: self._grid(name, self._breaks, self.joint_sizes) for name in names}
            self._joint[key] = self._tally(self.split.in_steps(self.frame), grids)
        return self._joint[key]

    def flags(self, names: Sequence[str], *, exact_times: bool) -> dict[int, Counted]:
        """Some models together, by the thresholds that they reach. A finer tally of them saves a pass."""
        exact_times &= self.split.horizon is not None
        if len(names) == 1 and not exact_times:
            found = {level: self.split.stepped(cells) for level, cells in self.fine(*names).items()}
        elif len(names) == 2 and not exact_times:
            found = self.joint(names)
        else:
            frame = (self.split.to_horizon if exact_times else self.split.in_steps)(self.frame)
            grids = {name: self._grid(name, [*self.thresholds], 0 * self.joint_sizes) for name in names}
            return self._tally(frame, grids)
        return {level: cells.pooled(self.thresholds) for level, cells in found.items()}

    def _grid(self, name: str, breaks: list[float], sizes: Ints, quantiles: Floats | None = None) -> Grid:
        if name not in self._slices:
            self._slices[name] = self._sliced(name)
        stored = np.unique(self.data.models[name].quantity.least_reaching(np.array(breaks)))
        return grid_of(self._slices[name][1], stored, sizes, quantiles)

    def _sliced(self, name: str) -> tuple[nw.Expr, Slices]:
        """The key of each row's slice, and the slices."""
        model = self.data.models[name]
        quantity, logit = model.quantity, nw.col("logit")
        rows = self.outcomes.rows.sum()
        slices = _SLICES if rows <= WANTED_CELLS else min(_SLICES, WANTED_CELLS / 10 / len(self.levels))
        # A power of two, so that the last bits of a sum change no slice.
        scale = 2.0 ** np.floor(np.log2(slices / self.data.spreads[name]))
        key = nw.col("level") * _GROUP + (logit * float(scale)).floor().cast(nw.Int64) + _GROUP // 2
        mass = nw.col("patients") * (nw.col("weight") if self.data.weight else 1.0)
        if self.class_weights:
            mass *= (
                nw.when(nw.col("status") == EVENT)
                .then(self.class_weights[0])
                .otherwise(self.class_weights[1])
            )
        frame = model.with_logit(self.frame, "logit").with_columns(value=quantity.stored, mass=mass)
        value = nw.col("value")
        totals = {"low": value.min(), "high": value.max(), "sum": nw.col("mass").sum()}
        table = self.split.counted(frame, {"key": key}, repr(name), **totals)
        self._unchanged(table)
        keys, low = table.key.to_numpy(), table.low.to_numpy()
        numbers = (table[part].to_numpy(np.float64) for part in ("rows", "patients", "sum", "low", "high"))
        return key, Slices(
            keys, np.searchsorted(self.levels, keys // _GROUP), *numbers, quantity.meaning(low)
        )  # type: ignore[call-arg]

    def _unchanged(self, table: pd.DataFrame) -> None:
        if table.rows.sum() != self.outcomes.rows.sum() or table.isna().any(axis=None):
            raise InputError(
                "The data changed while it was being tallied, which takes several passes. Give a snapshot: "
                "a saved table, or a query up to a fixed time and without random sampling."
            )

    def _tally(self, frame: Frame, grids: dict[str, Grid], **totals: nw.Expr) -> dict[int, Counted]:
        keys = dict(self.split.keys)
        for place, (name, grid) in enumerate(grids.items()):
            (key, slices), model = self._slices[name], self.data.models[name]
            quantity, frame = model.quantity, model.with_logit(frame, "logit")
            table = pa.table({"key": slices.key, "cell": grid.cell.astype(np.int64), "split": grid.split})
            cell = nw.col("cell") + (quantity.stored >= nw.col("split")).cast(nw.Int64)
            found = {
                f"cell{place}": cell,
                f"value{place}": nw.when(nw.col("cell") < 0).then(quantity.stored).otherwise(0.0),
                f"sum{place}": model.risk * nw.col("patients"),
            }
            frame = looked_up(frame, key, table).with_columns(**found).drop("cell", "split")
            keys |= {part: nw.col(part) for part in (f"cell{place}", f"value{place}")}
            totals[f"sum{place}"] = nw.col(f"sum{place}").sum()
        cells = self.split.counted(frame, keys, " and ".join(map(repr, grids)), **totals)
        self._unchanged(cells)
        return {level: self._counted(some, grids) for level, some in self.split.levels_of(cells)}

    def _counted(self, cells: pd.DataFrame, grids: dict[str, Grid], *, widen: bool = True) -> Counted:
        risks, scores, wider = {}, {}, None
        for place, (name, grid) in enumerate(grids.items()):
            cell, value = cells[f"cell{place}"].to_numpy(), cells[f"value{place}"].to_numpy()
            meaning = self.data.models[name].quantity.meaning
            low, high = (meaning(np.where(cell < 0, value, end[cell])) for end in (grid.low, grid.high))
            risks[name] = np.clip((cells[f"sum{place}"] / cells.patients).to_numpy(), low, high)
            scores[name] = low + (high - low) / 2
            if widen and len(grids) == 1 and (low < high).any():
                wider = self._widened(cells, name, grid)
        return self.split.rows_of(cells, risks=risks, scores=scores, wider=wider)

    def _widened(self, cells: pd.DataFrame, name: str, grid: Grid) -> Counted:
        cells = cells.assign(cell0=np.where(cells.cell0 < 0, -1, grid.wider[cells.cell0]))
        cells = cells.groupby([*self.split.keys, "cell0", "value0"], as_index=False).sum()
        starts = np.append(True, np.diff(grid.wider) > 0)
        joined = grid._replace(low=grid.low[starts], high=grid.high[np.append(starts[1:], True)])
        return self._counted(cells, {name: joined}, widen=False)
