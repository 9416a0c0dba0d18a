"""A cohort in groups, with their outcomes and their follow-up, and how many cells each can afford."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from bedside.data.engine.cells import Counted
from bedside.data.engine.checking import Checked
from bedside.data.engine.dialects import Frame
from bedside.data.engine.query import counted, looked_up
from bedside.data.patients import NO_EVENT, Floats

FINE, JOINT = 2**14, 2**8
"""The most cells along a model's risks, alone and crossed with another's. Subgroups have half as many."""
COARSEST_FINE, COARSEST_JOINT = 2**8, 2**5
WANTED_CELLS = 1_000_000
"""What one query should bring back, at most."""
TIME_STEPS = 32
"""Of follow-up, in a tally that only serves for intervals."""


class Split:
    """A cohort's patients in groups: the levels of `by`, or just one."""

    def __init__(self, data: Checked, cohort: str | None, horizon: float | None, by: str | None) -> None:
        self.data, self.horizon, self.by = data, horizon, by
        frame = data.frame if cohort is None else data.frame.filter(nw.col("cohort") == data.cohorts[cohort])
        self.frame = frame.with_columns(level=nw.lit(0, nw.Int64))
        self.names: tuple[str, ...] = ("",)
        if by:
            values, labels = data.groups[by]
            self.frame, self.names = values.coded(frame, "level", labels.codes), labels.levels
        self.keys = {name: nw.col(name) for name in ("level", "status")}
        self.keys |= {name: nw.col(name) for name in ("time", "weight") if getattr(data, name)}
        self.table = self.counted(self.frame, self.keys, "the outcomes")
        self.outcomes = {level: self.rows_of(cells) for level, cells in self.levels_of(self.table)}
        """Exact, and without the models. By the place of the level's name."""

    def counted(self, frame: Frame, keys: dict[str, nw.Expr], what: str, **totals: nw.Expr) -> pd.DataFrame:
        study = self.data.study
        causes = {
            f"values of {study.time!r} (round them up, such as to whole days or weeks)": study.time,
            f"values of {study.weight!r} (round them)": study.weight,
            "`thresholds` and `bands`": frame is not self.frame,
        }
        mend = f"Give fewer {', or fewer '.join(text for text, cause in causes.items() if cause)}."
        table = counted(frame, keys, what + (f" by {self.by!r}" if self.by else ""), mend, **totals)
        self.data.witness(table)
        return table.to_pandas()  # type: ignore[no-any-return]

    @staticmethod
    def levels_of(table: pd.DataFrame) -> Iterator[tuple[int, pd.DataFrame]]:
        return ((int(level), cells) for level, cells in table.groupby("level"))  # type: ignore[arg-type]

    def rows_of(self, cells: pd.DataFrame, **models: Any) -> Counted:
        time, weight = (
            quantity.meaning(cells[name].to_numpy(np.float64)) if quantity else None
            for name, quantity in (("time", self.data.time), ("weight", self.data.weight))
        )
        if "sum_lift" in cells:
            time, models["inflation"] = None, (cells.sum_lift / cells.patients).to_numpy()
        return Counted(cells.status.to_numpy(np.int8), cells.patients.to_numpy(), time, weight, **models)

    def to_horizon(self, frame: Frame) -> Frame:
        """All who outlast the horizon are alike."""
        if self.horizon is None:
            return frame
        time, status, (at, beyond) = nw.col("time"), nw.col("status"), self._horizon_as_stored
        late = (time >= beyond) | ((time >= at) & (status == NO_EVENT))
        return frame.with_columns(
            time=nw.when(late).then(2.0 * self.horizon).otherwise(time),
            status=nw.when(late).then(NO_EVENT).otherwise(status),
        )

    @cached_property
    def _steps(self) -> pa.Table | None:
        """For each time before the horizon, the `middle` and the nearer `end` of its step. Events go to the
        one and censorings to the other, so that errors cancel. None where there are few times anyway."""
        if self.horizon is None:
            return None
        leaving = self.table[self.table.time < self._horizon_as_stored[0]].groupby("time").patients.sum()
        if len(leaving) <= TIME_STEPS:
            return None
        half = np.floor((leaving.cumsum() - leaving / 2) / leaving.sum() * 2 * TIME_STEPS).to_numpy(np.int64)
        unit = self.horizon / (2 * TIME_STEPS + 1)
        steps = {"middle": (half // 2 * 2 + 1) * unit, "end": (half + 1) // 2 * 2 * unit}
        return pa.table({"key": leaving.index.to_numpy(), **steps})

    def in_steps(self, frame: Frame) -> Frame:
        """Those who leave before the horizon do so in a few steps."""
        frame = self.to_horizon(frame)
        if self._steps is None:
            return frame
        moved = nw.when(nw.col("status") == NO_EVENT).then(nw.col("end")).otherwise(nw.col("middle"))
        frame = looked_up(frame, nw.col("time"), self._steps)
        return frame.with_columns(time=nw.coalesce(moved, nw.col("time"))).drop("middle", "end")

    def stepped(self, cells: Counted) -> Counted:
        """`in_steps`, for cells that have come back with exact times."""
        if self._steps is None or self.data.time is None or cells.time is None:
            return cells
        times, middle, end = (column.to_numpy() for column in self._steps.columns)
        at = np.searchsorted(self.data.time.meaning(times), cells.time)
        moved = np.where(cells.status == NO_EVENT, end.take(at, mode="clip"), middle.take(at, mode="clip"))
        return replace(cells, time=np.where(at < len(times), moved, cells.time))

    def inflated(self, frame: Frame, inflation: Callable[[Floats], Floats]) -> Frame:
        """Without times, but with a `lift`: the row's patients times the `inflation` at its time."""
        assert self.data.time is not None
        assert self.horizon is not None
        times = np.union1d(self.table.time[self.table.time < self._horizon_as_stored[1]], 2.0 * self.horizon)
        table = pa.table({"key": times, "lift": inflation(self.data.time.meaning(times))})
        lost = (nw.col("status") == NO_EVENT) & (nw.col("time") < 2.0 * self.horizon)
        return looked_up(self.to_horizon(frame), nw.col("time"), table).with_columns(
            lift=nw.when(lost).then(0.0).otherwise(nw.col("lift") * nw.col("patients")), time=nw.lit(0.0)
        )

    @cached_property
    def _horizon_as_stored(self) -> list[float]:
        """The least stored time that reaches the horizon, and the least that passes it."""
        assert self.data.time is not None
        assert self.horizon is not None
        targets = np.array([self.horizon, np.nextafter(self.horizon, np.inf)])
        return [float(time) for time in self.data.time.least_reaching(targets)]

    def batches(self, thresholds: int) -> Iterator[dict[int, tuple[int, int]]]:
        """The levels, as many at a time as one query can bring back, with their fine and joint sizes."""
        sizes: dict[int, tuple[int, int]] = {}
        filled = 0.0
        for level, cells in self.levels_of(self.table):
            rows = self._rows_by_outcome(cells)
            fine = self._affordable(FINE, COARSEST_FINE, rows, 1)
            # Correlated models fill about a third of their joint cells.
            pooled = np.full(steps := min(len(rows), 3 * TIME_STEPS), rows.sum() / steps)
            joint = self._affordable(JOINT, COARSEST_JOINT, rows if steps == len(rows) else pooled, 2)
            crossed = (joint + thresholds) ** 2 / 3 * steps * (len(self.data.models) > 1)
            cells_needed = max(np.minimum(rows, fine).sum(), min(crossed, rows.sum()))
            if sizes and filled + cells_needed > WANTED_CELLS:
                yield sizes
                sizes, filled = {}, 0.0
            sizes[level], filled = (fine, joint), filled + cells_needed
        yield sizes

    def _rows_by_outcome(self, cells: pd.DataFrame) -> Floats:
        if self.horizon is not None:
            late = cells.time > self.horizon
            cells = cells.assign(time=cells.time.mask(late, np.inf), status=cells.status.mask(late, NO_EVENT))
        return cells.groupby(list(self.keys)).rows.sum().to_numpy(np.float64)

    def _affordable(self, size: int, coarsest: int, rows: Floats, models: int) -> int:
        size //= 2 if self.by else 1
        while size > coarsest and np.minimum(rows, size**models).sum() > WANTED_CELLS:
            size //= 2
        return size
