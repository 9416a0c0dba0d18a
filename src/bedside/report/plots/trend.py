"""A measure in each week, month, quarter or year."""

import datetime as dt
import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bedside.report import style
from bedside.report.plots import marks
from bedside.report.plots.chart import Room
from bedside.report.plots.groups import NUMBERS, OverGroups, too_few_key
from bedside.report.plots.marks import Floats, Key, Look
from bedside.report.plots.scope import Scope, defined
from bedside.report.plots.text import ems

MOST_WHISKERS = 60


def _ordinal(level: str, period: str) -> float:
    """A period's place in time, so that one without patients leaves a gap."""
    if not (found := re.fullmatch(r"(\d+)(?:-[WQ]?(\d+))?", level)):
        return np.nan
    year, part = int(found[1]), int(found[2] or 0)
    if period == "week":
        return dt.date.fromisocalendar(year, part, 1).toordinal() // 7
    return year * {"month": 12, "quarter": 4, "year": 1}[period] + part


class Trend(OverGroups):
    room = Room(right=2.8)

    def __init__(self, scope: Scope, measure: str, threshold: float | None) -> None:
        by, period = scope.study.date, scope.study.period
        if not by or not period:
            raise scope.lacks("trend", "`date` and `period` in the study")
        super().__init__(scope, measure, threshold)
        self.period, series = period, []
        for line in self.lines:
            rows = self.rows(line, by).dropna(subset="level")
            rows = rows.assign(
                x=[_ordinal(level, period) for level in rows.level],
                few=rows.level.isin(list(self.too_few(line, by))),
            )
            series.append((line, rows.dropna(subset="x").sort_values("x")))
        self.series = defined(series)
        if not self.series:
            raise scope.lacks(
                f"trend in `{measure}`",
                f"a period of {scope.study.min_cell} patients (`min_cell`) in which it is defined",
            )

    def height(self, width: float) -> float:
        return 19.0

    @property
    def drawn(self) -> tuple[Floats, Floats]:
        rows = pd.concat(self.series.values())
        overall = [self.rows(line)[["estimate"] * 3].to_numpy() for line in self.series]
        return np.vstack([rows[NUMBERS][~rows.few], *overall]), rows[NUMBERS][rows.few].to_numpy()

    @property
    def has_arrows(self) -> bool:
        """Intervals are cut off without one."""
        (low, high), estimates = self.limits, self.drawn[1][:, 0]
        return bool(((estimates < low) | (estimates > high)).any())

    def draw(self, ax: Axes) -> list[Key]:
        limits, rules = self.limits, self.value_axis(ax, ax.yaxis)
        self._time_axis(ax)
        keys: list[Key] = []
        for index, (line, rows) in enumerate(self.series.items()):
            many, pen = len(rows) > MOST_WHISKERS, line.pen
            moved: Look = {
                "transform": marks.shifted(
                    ax, ax.transData, 0 if many else 0.5 * (index - (len(self.series) - 1) / 2), 0
                )
            }
            x, y, few = rows.x.to_numpy(), rows.estimate.to_numpy().clip(*limits), rows.few.to_numpy()
            lower, upper = (rows[end].to_numpy().clip(*limits) for end in ("lower", "upper"))
            marks.whiskers(ax, x, lower, upper, pen.color, linewidth=0.4 if many else 0.9, alpha=0.6, **moved)
            gaps = np.flatnonzero(np.diff(x) > 1) + 1
            joined = np.insert(x, gaps, x[gaps]), np.insert(np.where(few, np.nan, y), gaps, np.nan)
            marks.stroke(ax, *joined, pen, linewidth=1.0, **moved)
            beyond, size = (
                np.sign(np.nan_to_num(rows.estimate.to_numpy() - y)),
                {"markersize": 2 if many else 4},
            )
            for side, shape in ((0, pen.marker), (-1, "v"), (1, "^")):  # arrows, for those beyond the axis
                for hollow in (False, True):
                    if (own := (beyond == side) & (few == hollow)).any():
                        look: Look = {"marker": shape, "clip_on": False, **size, **moved}
                        marks.dots(ax, x[own], y[own], pen, line.label, hollow=hollow, **look)
            for overall in self.rows(line).estimate.dropna():
                marks.rule(ax, overall, pen._replace(linestyle=(0, (1, 2))), level=True)
            if len(self.scope.lines) > 1 and line.model:
                keys.append(
                    (
                        marks.sample(pen.color, marker=pen.marker, linestyle=pen.linestyle, linewidth=1),
                        line.label,
                    )
                )
        keys.append((marks.sample(style.MUTED, linestyle=(0, (1, 2)), linewidth=0.8), "Overall"))
        if self.has_hollow:
            keys.append(too_few_key())
        return keys + rules

    def _time_axis(self, ax: Axes) -> None:
        names = dict(
            sorted(
                {
                    x: level
                    for rows in self.series.values()
                    for x, level in zip(rows.x, rows.level, strict=True)
                }.items()
            )
        )
        first, last = min(names), max(names)
        pad = max(0.5, 0.015 * (last - first))
        marks.scale(ax.xaxis, self.period.capitalize(), marks.PLAIN, (first - pad, last + pad))
        least = (max(map(ems, names.values())) + 2) * (last - first + 2 * pad) / marks.size_of(ax)[0]
        ticks = [first]
        for x in names:
            if x - ticks[-1] >= least:
                ticks.append(x)
        marks.name_ticks(ax.xaxis, ticks, [names[x] for x in ticks])
