"""A measure in each subgroup or site, with everyone's, the pooled one and the range at a new site."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from bedside.report.plots import marks
from bedside.report.plots.chart import Room
from bedside.report.plots.groups import NUMBERS, OverGroups, too_few_key
from bedside.report.plots.marks import Floats, Key
from bedside.report.plots.scope import Line, Names, Scope, chosen
from bedside.report.plots.text import ems, fitted, number, with_interval

MOST_NAMED = 40
"""A variable with more levels than this is drawn in order of its estimates, without names."""
_ROW, _CROWD, _NAMES = 1.4, 12, 16


class Mark(NamedTuple):
    line: Line
    shape: str
    y: float
    values: Floats


class Forest(OverGroups):
    def __init__(self, scope: Scope, measure: str, by: Names, threshold: float | None) -> None:
        study, fold = scope.study, scope.reading.fold
        known = [*study.subgroups, *filter(None, [study.site, study.period and study.date, fold])]
        if not known:
            raise scope.lacks("groups for a forest plot", "`by` or `site` in the study")
        super().__init__(scope, measure, threshold)
        self.marks: list[Mark] = []
        self.names: list[tuple[float, str, bool]] = []
        self.counts: list[tuple[float, str]] = []
        self.numbers: list[tuple[float, str]] = []
        self.y, self.crowded = 0.0, False
        narrow = any((self.rows(line).upper - self.rows(line).lower < 0.02).any() for line in self.lines)
        self.decimals = self.unit.decimals + (narrow and self.unit == marks.PLAIN)
        self._add(
            "Overall",
            {line: self.rows(line)[NUMBERS].to_numpy()[0] for line in self.lines},
            "overall",
            self._sizes(None).get("", ""),
        )
        usual = [name for name in known if name not in (study.date, fold)] or known
        self.variables = [name for name in chosen("grouping", by or usual, known) if self._variable(name)]
        if not self.variables:
            raise scope.lacks(
                f"`{measure}` for groups",
                f"a group of {study.min_cell} patients (`min_cell`) in which it is defined",
            )
        self.heads = (
            "Events / patients" if self.counts else "",
            f"Estimate ({number(100 * study.confidence)}% CI)",
        )
        self.counts_width = max(1.15 * ems(self.heads[0]), *(ems(text) for _, text in self.counts), 0)
        names = max(ems(text) * 1.15 if bold else ems(text) + 1 for _, text, bold in self.names)
        numbers = max(1.15 * ems(self.heads[1]), *(ems(text) for _, text in self.numbers))
        self.room = Room(names + self.counts_width + 3, numbers + 2, 2.0)

    def _sizes(self, by: str | None) -> dict[str, str]:
        """Events and patients, by level. They belong to one horizon."""
        everyone = self.lines[0]._replace(model="")
        n, events = (self.scope.rows(name, everyone, by=by) for name in ("n", "events"))
        if len(n) != len(events) or len({line.horizon for line in self.lines}) > 1:
            return {}
        sizes = zip(n.level.fillna(""), events.estimate, n.estimate, strict=True)
        return {level: f"{number(seen, 0)} / {number(patients, 0)}" for level, seen, patients in sizes}

    def _variable(self, by: str) -> bool:
        tables = {
            line: self.rows(line, by).dropna(subset="level").set_index("level")[NUMBERS]
            for line in self.lines
        }
        if not any(table.estimate.notna().any() for table in tables.values()):
            return False
        few = {line: self.too_few(line, by) for line in self.lines}
        levels = list(dict.fromkeys(level for table in tables.values() for level in table.index))
        self.y += 0.4
        self.names.append((self.y, fitted(self.scope.reading.label(by), _NAMES / 1.15), True))
        self.y += 1
        if len(levels) > MOST_NAMED:
            self._crowd(tables, few)
        else:
            sizes = self._sizes(by)
            values = {line: table.reindex(levels).to_numpy() for line, table in tables.items()}
            for index, level in enumerate(levels):
                fragile = {line: few[line].get(level, "") for line in self.lines}
                self._add(
                    level,
                    {line: own[index] for line, own in values.items()},
                    "level",
                    sizes.get(level, ""),
                    fragile,
                )
        for shape, name in (("pooled", "Pooled"), ("new_site", "Range at a new site")):
            rows = {
                line: self.scope.rows(f"{shape}_{self.measure}", line, by=by)[NUMBERS].to_numpy()
                for line in self.lines
            }
            if found := {
                line: own[0]
                for line, own in rows.items()
                if len(own) and not np.isnan(own[0, int(shape == "new_site")])
            }:
                self._add(name, found, shape)
        return True

    def _add(
        self,
        name: str,
        values: dict[Line, Floats],
        shape: str,
        size: str = "",
        fragile: dict[Line, str] | None = None,
    ) -> None:
        name, top = fitted(name, _NAMES - 1, 2), self.y
        self.names.append((top + 0.43 * name.count("\n"), name, shape == "overall"))
        if size:
            self.counts.append((self.y, size))
        for line, own in values.items():
            few = (fragile or {}).get(line, "")
            self.marks.append(Mark(line, "few" if few else shape, self.y, own))
            self.numbers.append((self.y, self._words(own, shape, few)))
            self.y += 1
        self.y = max(self.y, top + 1 + name.count("\n")) + 0.3 * (len(self.lines) > 1)

    def _words(self, values: Floats, shape: str, few: str) -> str:
        estimate, lower, upper = values * self.unit.factor
        if few:
            return f"too few {few}"
        if shape == "new_site":
            return f"{number(lower, self.decimals)} to {number(upper, self.decimals)}"
        return "undefined" if np.isnan(estimate) else with_interval(estimate, lower, upper, self.decimals)

    def _crowd(self, tables: dict[Line, pd.DataFrame], few: dict[Line, dict[str, str]]) -> None:
        self.crowded = True
        for line, table in tables.items():
            table = table.dropna(subset="estimate").sort_values("estimate")
            places = self.y + np.linspace(0, _CROWD / len(tables) ** 0.5 - 1, len(table))
            fragile = table.index.isin(list(few[line]))
            for y, values, is_few in zip(places, table.to_numpy(), fragile, strict=True):
                self.marks.append(Mark(line, "crowd_few" if is_few else "crowd", y, values))
            self.names.append((self.y, f"{len(table):,} groups, lowest first", False))
            if few[line]:
                self.numbers.append((self.y, f"too few to tell in {len(few[line]):,}"))
            self.y += _CROWD / len(tables) ** 0.5 + 0.3

    def height(self, width: float) -> float:
        return _ROW * (self.y + 0.4)

    @property
    def drawn(self) -> tuple[Floats, Floats]:
        values = np.array([mark.values for mark in self.marks])
        few = np.array(["few" in mark.shape for mark in self.marks])
        return values[~few], values[few]

    def draw(self, ax: Axes) -> list[Key]:
        rules = self.value_axis(ax, ax.xaxis)
        ax.set_ylim(self.y - 0.3, -0.7)
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
        self._columns(ax)
        keys: list[Key] = []
        for line in self.lines:
            for shape in dict.fromkeys(mark.shape for mark in self.marks if mark.line == line):
                own = [mark for mark in self.marks if (mark.line, mark.shape) == (line, shape)]
                _draw(
                    ax,
                    line,
                    shape,
                    np.array([mark.y for mark in own]),
                    np.array([mark.values for mark in own]),
                )
            if len(self.scope.lines) > 1 and line.model:
                keys.append((marks.sample(line.pen.color, marker=line.pen.marker, linewidth=0.9), line.label))
        if self.has_hollow:
            keys.append(too_few_key())
        return keys + rules

    def _columns(self, ax: Axes) -> None:
        edge = ax.get_yaxis_transform()
        size = marks.em() * min(1, marks.size_of(ax)[1] / (self.y + 0.4) / 1.15)

        def write(side: int, right: float, y: float, text: str, ha: str, *, bold: bool = False) -> None:
            look = {
                "ha": ha,
                "va": "center",
                "fontweight": "bold" if bold else "normal",
                "fontsize": size,
            }
            ax.text(side, y, text, look, transform=marks.shifted(ax, edge, right, 0))

        for y, text, bold in self.names:
            write(0, 0.5 + (not bold) - self.room.left, y, text, "left", bold=bold)
        for side, right, head, cells in (
            (0, -1.0, self.heads[0], self.counts),
            (1, self.room.right - 0.5, self.heads[1], self.numbers),
        ):
            write(side, right, -1.3, head, "right", bold=True)
            for y, text in cells:
                write(side, right, y, text, "right")


def _draw(ax: Axes, line: Line, shape: str, y: Floats, values: Floats) -> None:
    (low, high), pen = ax.get_xlim(), line.pen
    estimate, lower, upper = values.T
    inside = np.where((estimate >= low) & (estimate <= high), estimate, np.nan)
    left, right = np.clip(lower, low, high), np.clip(upper, low, high)
    label, few, crowd = f"{line.label}: {shape}", "few" in shape, "crowd" in shape
    if shape == "new_site":
        marks.whiskers(ax, y, left, right, pen.color, level=True, linewidth=4, alpha=0.45, label=label)
    elif shape == "pooled" and not np.isnan(left[0]):
        corners = [(left[0], y[0]), (estimate[0], y[0] - 0.35), (right[0], y[0]), (estimate[0], y[0] + 0.35)]
        ax.add_artist(Polygon(corners, facecolor=pen.color, linewidth=0, zorder=4, label=label))
    else:
        faint = {"alpha": 0.3 if crowd else 0.5 if few else 1}
        marks.whiskers(ax, y, left, right, pen.color, level=True, linewidth=0.35 if crowd else 1.0, **faint)
        size = 1.6 if crowd else 5.5 if shape == "overall" else 4
        marks.dots(
            ax, inside, y, pen, label, hollow=few, markersize=size, markeredgewidth=0.3 if crowd else 0.8
        )
    if shape == "overall" and not np.isnan(inside[0]):
        marks.rule(ax, inside[0], pen._replace(linestyle=(0, (1, 2))), linewidth=0.7)
    for end, beyond, head in (
        (low, np.fmin(lower, estimate) < low, "<"),
        (high, np.fmax(upper, estimate) > high, ">"),
    ):
        if beyond.any() and not crowd:
            marks.dots(
                ax,
                np.full(beyond.sum(), end),
                y[beyond],
                pen,
                marker=head,
                markersize=3,
                clip_on=False,
                alpha=0.6,
            )
