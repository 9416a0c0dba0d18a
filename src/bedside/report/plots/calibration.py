"""Observed against predicted risk: the smooth curve, the risk groups, and where the patients are."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bedside.report import style
from bedside.report.plots import marks
from bedside.report.plots.chart import Chart
from bedside.report.plots.marks import Key, Look
from bedside.report.plots.risks import SIDES, bars, density, histograms
from bedside.report.plots.scope import Line, Scope
from bedside.report.words.calibration import loose_up_to
from bedside.result import LEAST

_STRIP, _GAP = 0.15, 0.04


class Parts(NamedTuple):
    curve: pd.DataFrame
    groups: pd.DataFrame
    certain: pd.DataFrame
    reliable: pd.DataFrame
    histograms: dict[int, pd.DataFrame]


class Calibration(Chart):
    """Without `smooth`, the risk groups alone, joined by lines."""

    def __init__(self, scope: Scope, *, smooth: bool = True) -> None:
        if risks := [line.model for line in scope.lines if line.kind == "risk"]:
            scope = Scope(scope.reading, risks, [cohort for cohort in scope.cohorts if cohort] or None)
        self.scope, self.smooth = scope, smooth
        parts = {line: self._parts(line) for line in scope.lines if line.kind == "risk"}
        self.parts = {
            line: own
            for line, own in parts.items()
            if len(own.curve) > 1 or len(own.groups) or len(own.certain)
        }
        if not self.parts:
            raise scope.lacks(
                "calibration to show", f"a model that gives risks, and groups of {LEAST} patients"
            )
        self.title = scope.title(model=True)
        self.detailed = len(self.parts) <= marks.MOST_BANDS
        strips = len(self.parts) * (self.detailed and any(own.histograms for own in self.parts.values()))
        self.strips, self.strip = strips, _STRIP / max(strips, 1) ** 0.6
        self.depth = _GAP + strips * (self.strip + _GAP) - _GAP / 2 * bool(strips)
        self.aspect = 1 + self.depth

    def _parts(self, line: Line) -> Parts:
        scope = self.scope
        n, predicted, groups = (
            scope.rows(name, line, bands=True) for name in ("n", "mean_risk", "observed_risk")
        )
        if len(n) == len(predicted) == len(groups):
            groups = groups.assign(x=predicted.estimate.to_numpy())
            groups = groups[(n.estimate.to_numpy() >= LEAST) & groups.estimate.notna().to_numpy()]
        else:
            groups = groups.iloc[:0].assign(x=0.0)
        curve, certain = scope.curve("calibration", line), scope.curve("calibration_certain", line)
        found = scope.findings("reliability", line)
        reliable = found[(found.finding == "reliable") & (found.high > loose_up_to(scope.reading))]
        if not self.smooth:
            return Parts(curve.iloc[:0], groups, certain.iloc[:0], reliable, {})
        return Parts(curve, groups, certain, reliable, histograms(scope, line))

    @property
    def end(self) -> float:
        """Of both axes, which zoom where all risks are low."""
        shown = [
            column.to_numpy()
            for curve, groups, certain, *_ in self.parts.values()
            for column in (curve.x, curve.y, groups.x, groups.estimate, certain.x, certain.y)
        ]
        highest = np.nanmax(np.concatenate(shown))
        upper = np.nanmax(
            np.concatenate([[0], *(rows.upper for own in self.parts.values() for rows in own[:2])])
        )
        return marks.round_up(max(1.02 * highest, min(upper, 1.5 * highest)) or upper or 1)

    def draw(self, ax: Axes) -> list[Key]:
        end = self.end
        marks.scale(ax.xaxis, "Predicted risk", marks.SHARE, (-0.02 * end, 1.02 * end))
        marks.scale(ax.yaxis, "Observed risk", marks.SHARE, (-self.depth * end, 1.02 * end), grid=True)
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks([tick for tick in ticks if tick <= end * 1.001])
        ax.spines["left"].set_bounds(0, end)
        ideal = marks.stroke(ax, [0, end], [0, end], style.REFERENCE, linewidth=0.8, zorder=1.6)
        drawn = {line: self._draw(ax, line, own, end) for line, own in self.parts.items()}
        keys: list[Key] = [(handle, label) for label, handle in next(iter(drawn.values())).items()]
        if len(self.scope.lines) > 1:
            keys = [(next(iter(handles.values())), line.label) for line, handles in drawn.items()]
            if any(len(own.certain) for own in self.parts.values()):
                diamond = marks.sample(style.INK, marker="D", markerfacecolor="white", linestyle="none")
                keys.append((diamond, "Risks of exactly 0% or 100%"))
        keys.append((ideal, "Perfect agreement"))
        return keys + (self._strips(ax, end) if self.detailed else [])

    def _draw(self, ax: Axes, line: Line, parts: Parts, end: float) -> dict[str, object]:
        curve, groups, certain, *_ = parts
        pen = line.pen._replace(linestyle="solid") if len(self.parts) == 1 else line.pen
        handles: dict[str, object] = {}
        if len(curve) > 1:
            if self.detailed:
                marks.band(ax, curve.x, curve.lower, curve.upper, pen.color)
            handles["Smooth curve"] = marks.stroke(ax, curve.x, curve.y, pen, line.label)
        if len(groups) and (len(self.parts) == 1 or not handles):
            if self.detailed:
                marks.whiskers(ax, groups.x, groups.lower, groups.upper, pen.color, linewidth=0.7)
            joined: Look = {} if self.smooth else {"linestyle": pen.linestyle, "linewidth": 0.9}
            label = f"{line.label}: risk groups"
            handles["Risk groups"] = marks.dots(ax, groups.x, groups.estimate, pen, label, **joined)
        if len(certain):
            look: Look = {"marker": "D", "hollow": True, "markersize": 5.5, "zorder": 5}
            words = "Risks of exactly " + " or ".join(f"{x:.0%}" for x in certain.x)
            handles[words] = marks.dots(ax, certain.x, certain.y, pen, f"{line.label}: certain", **look)
        return handles

    def _strips(self, ax: Axes, end: float) -> list[Key]:
        """Under the plot, for each model: its reliable range, and its risks with and without the event."""
        keys: dict[str, object] = {}
        for index, (line, parts) in enumerate(self.parts.items()):
            top = -end * (_GAP + index * (self.strip + _GAP))
            if len(parts.reliable) and (self.strips or len(self.parts) == 1):
                look: Look = {"level": True, "linewidth": 2.4, "label": f"{line.label}: reliable"}
                low, high, at = parts.reliable.low, parts.reliable.high, top + end * _GAP / 3
                keys["Reliable range"] = marks.whiskers(ax, at, low, high, style.INK, **look)
            middle, half = top - end * self.strip / 2, 0.46 * end * self.strip
            for side, rows in parts.histograms.items():
                heights = density(rows)
                color = line.pen.color if side > 0 else style.WITHOUT_EVENT
                patch = bars(ax, rows, side * half * heights / heights.max(), color, middle)
                if len(self.parts) == 1:
                    keys[SIDES[side]] = patch
        return [(handle, label) for label, handle in keys.items()]
