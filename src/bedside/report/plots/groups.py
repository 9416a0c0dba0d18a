"""One measure over groups of patients: what forest plots and trends share."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import NullLocator

from bedside.report import style
from bedside.report.numbers import risk
from bedside.report.plots import marks
from bedside.report.plots.chart import Chart
from bedside.report.plots.marks import Floats, Key
from bedside.report.plots.scope import A_THRESHOLD, Line, Scope
from bedside.report.plots.text import number

NUMBERS = ["estimate", "lower", "upper"]
_RATIOS = {"oe_ratio", "odds_ratio", "relative_risk", "hazard_ratio", "lr_positive", "lr_negative"}
_NEUTRAL = dict.fromkeys([*_RATIOS, "calibration_slope"], 1.0) | dict.fromkeys(
    ["calibration_intercept", "net_benefit", "net_benefit_gain"], 0.0
)


class OverGroups(Chart):
    def __init__(self, scope: Scope, measure: str, threshold: float | None) -> None:
        self.scope, self.measure, self.about = scope, measure, scope.measure(measure)
        self.unit, self.is_ratio = marks.unit_of(self.about.unit), measure in _RATIOS
        lines = scope.lines
        if everyone := [line for line in scope.strategies("", "Everyone") if len(scope.rows(measure, line))]:
            lines = [line._replace(pen=style.Pen(style.INK, "solid", "o")) for line in everyone]
        self.thresholds = {line: scope.point(line) if threshold is None else threshold for line in lines}
        self.lines = [line for line in lines if len(self.rows(line))]
        if not self.lines:
            needs = A_THRESHOLD if self.about.per == "threshold" else "a model to which it applies"
            raise scope.lacks(f"`{measure}` for groups", needs)
        self.title = ", ".join(filter(None, [scope.title(model=not everyone), self.where]))
        if self.title == self.where:
            self.title = self.title.capitalize()

    def rows(self, line: Line, by: str | None = None) -> pd.DataFrame:
        return self.scope.at(self.measure, line, self.thresholds[line], by=by)

    def too_few(self, line: Line, by: str) -> dict[str, str]:
        """The levels of which little can be told, and what they lack."""
        everyone = line._replace(model="")
        found = self.scope.findings("subgroup", everyone)
        found = found[(found.finding == "too_few") & (found.by == by)]
        found = found if line.horizon is None else found[found.horizon == line.horizon]
        sizes = self.scope.rows("n", everyone, by=by).set_index("level").estimate.reindex(found.level)
        lacking = np.where(2 * found.estimate.to_numpy() > sizes.to_numpy(), "non-events", "events")
        return dict(zip(found.level, lacking.tolist(), strict=True))

    @property
    def where(self) -> str:
        """The measure's threshold in words, if it has one."""
        used = {self.thresholds[line] for line in self.lines} - {None}
        if self.about.per != "threshold" or not used:
            return ""
        return f"at a threshold of {risk(used.pop() or 0)}" if len(used) == 1 else "at each operating point"

    @property
    def bounds(self) -> list[float]:
        """Of the study's requirements, which hold at the operating point."""
        in_use = all(self.thresholds[line] == self.scope.point(line) for line in self.lines)
        claims = self.scope.study.requirements if in_use or self.about.per != "threshold" else []
        return [claim.bound for claim in claims if claim.measure == self.measure]

    @property
    @abstractmethod
    def drawn(self) -> tuple[Floats, Floats]:
        """A row of `NUMBERS` for each mark: of the sound groups, and of those with too few events."""

    @property
    def has_hollow(self) -> bool:
        (low, high), estimates = self.limits, self.drawn[1][:, 0]
        return bool(((estimates >= low) & (estimates <= high)).any())

    @property
    def has_arrows(self) -> bool:
        (low, high), values = self.limits, self.drawn[1]
        return bool(((values < low) | (values > high)).any())

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Groups with too few events do not stretch the axis, unless there are no others."""
        values, others = (part.ravel() for part in self.drawn)
        if (
            self.about.unit == "share"
            or self.measure == "auc"
            or np.isfinite(values).sum() <= 3 * len(self.lines)
        ):
            values = np.append(values, others)
        values = np.array([*values, *self.bounds, _NEUTRAL.get(self.measure, np.nan)])
        if not self.is_ratio:
            return marks.padded(values)
        low, high = marks.padded(np.log([0.8, 1.25, *values[values > 0]]))
        return float(np.exp(low)), float(np.exp(high))

    def value_axis(self, ax: Axes, axis: Axis) -> list[Key]:
        """Set the measure's axis up, with the lines to judge it by."""
        level, limits = axis is ax.yaxis, self.limits
        if self.is_ratio:
            (ax.set_yscale if level else ax.set_xscale)("log")
            axis.set_minor_locator(NullLocator())
        marks.scale(axis, self.about.label, self.unit, limits, grid=level)
        if self.is_ratio:
            ticks = _ratio_ticks(*limits)
            marks.name_ticks(axis, ticks, [number(tick) for tick in ticks])
        elif self.about.unit == "share" or self.measure == "auc":
            axis.set_ticks(
                [
                    tick
                    for tick in axis.get_majorticklocs()
                    if max(limits[0], -1e-9) <= tick <= min(limits[1], 1 + 1e-9)
                ]
            )
        if self.measure in _NEUTRAL:
            marks.rule(ax, _NEUTRAL[self.measure], style.TREAT_ALL, level=level)
        sign = "%" if self.unit == marks.SHARE else ""
        return [
            (
                marks.rule(ax, bound, style.REQUIREMENT, level=level, linewidth=1.1),
                f"Requirement, {number(bound * self.unit.factor)}{sign}",
            )
            for bound in self.bounds
        ]


def too_few_key() -> Key:
    return marks.sample(style.MUTED, marker="o", markerfacecolor="white", linestyle="none"), "Too few to tell"


def _ratio_ticks(low: float, high: float) -> list[float]:
    ticks: list[float] = []
    for steps in ((1, 1.2, 1.5, 2, 3, 4, 5, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [
            tick for power in range(-15, 16) for step in steps if low <= (tick := step * 10.0**power) <= high
        ]
        if len(ticks) <= 6:
            break
    return ticks[:: max(len(ticks) // 4, 1)] if len(ticks) > 6 else ticks
