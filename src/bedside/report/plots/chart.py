"""A chart holds a figure's numbers. It is drawn in a figure that is cut to fit it, or in a user's axes."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from bedside.report.plots.marks import Key, em, shifted, size_of
from bedside.report.plots.scope import Scope
from bedside.report.plots.text import ems, fitted

LEADING = 1.25
"""The height of a line of text, in ems."""
_HANDLE, _GUTTER, _ROW_GAP = 3.4, 1.6, 0.4


class Room(NamedTuple):
    """The space around the axes, in ems."""

    left: float = 4.8
    right: float = 1.4
    above: float = 0.8
    below: float = 3.7


class Chart(ABC):
    """Making one raises `NothingToDrawError` if the result lacks its numbers."""

    scope: Scope
    title = ""
    room = Room()
    aspect = 0.72
    keeps_shape = False
    """Also in a user's axes."""

    def height(self, width: float) -> float:
        """Of the axes, given their width; both in ems."""
        return min(self.aspect * width, 25.0) if self.aspect < 1 else self.aspect * width

    @abstractmethod
    def draw(self, ax: Axes) -> list[Key]:
        """Draw, and return the legend's entries."""

    def annotate(self, ax: Axes) -> None:  # noqa: B027
        """Add what depends on the axes' final size."""


def fill(figure: Figure, chart: Chart) -> Axes:
    """Draw in an empty figure, and make it as tall as the chart needs. A layout engine would take longer."""
    inch, room = 72 / em(), chart.room
    width = figure.get_figwidth() * inch
    indent = room.left if room.left == Room().left else 0.5
    title = fitted(chart.title, (width - indent) / 1.26, 2)  # bold, and a little larger
    above = room.above + (0.6 + 1.35 * len(title.splitlines()) if title else 0)
    height = chart.height(width - room.left - room.right)

    def place(left: float, below: float) -> tuple[float, float, float, float]:
        total = above + height + below
        figure.set_size_inches(width / inch, total / inch)
        return left / width, below / total, (width - left - room.right) / width, height / total

    ax = figure.add_axes(place(room.left, room.below))
    keys = chart.draw(ax)
    low, high = sorted(ax.get_ylim())
    ticks = [tick for tick in ax.get_yticks() if ax.axison and low <= tick <= high]
    widest = max(map(ems, ax.yaxis.get_major_formatter().format_ticks(ticks)), default=0)
    left = max(room.left, widest + 2.9) if ticks else room.left
    ax.set_title(title, x=(indent - left) / (width - left - room.right), y=1, pad=room.above * em())
    ax.xaxis.set_label_coords(0.5, 0, shifted(ax, ax.transAxes, 0, -2.2))
    ax.yaxis.set_label_coords(0, 0.5, shifted(ax, ax.transAxes, -widest - 1.4, 0))
    tall = _legend(ax, keys, (0.5 - left, indent - left, width - left - 0.8), room.below)
    ax.set_position(place(left, room.below + tall))
    chart.annotate(ax)
    return ax


def draw_in(ax: Axes, chart: Chart) -> Axes:
    """Draw in a user's axes, in their style. As a colour bar would, the legend and any columns of text take
    their room from the axes' own."""
    small = 0.85 * mpl.rcParams["font.size"]
    with mpl.rc_context({"text.parse_math": False, "text.usetex": False, "font.size": small}):
        left, right, _, below = np.maximum(np.subtract(chart.room, Room()), 0)
        share = min(1, 0.7 * size_of(ax)[0] / max(left + right, 1))
        _shrink(ax, share * left, share * right, below)
        keys, width = chart.draw(ax), size_of(ax)[0]
        if chart.title:
            ax.set_title(fitted(chart.title, width / 1.5, 2), parse_math=False, usetex=False)
        span = (-left - 2, -left, width + right)
        _shrink(ax, 0, 0, _legend(ax, keys, span, chart.room.below + 0.5 * ax.axison))
        if chart.keeps_shape:
            ax.set_box_aspect(chart.aspect)
            ax.set_anchor("SW")
            ax.apply_aspect()
        chart.annotate(ax)
    return ax


def _shrink(ax: Axes, left: float, right: float, below: float) -> None:
    """By so many ems, unless a layout engine will see to it."""
    if ax.figure.figure.get_layout_engine():
        return
    box, unit = ax.bbox, em() * ax.figure.dpi / 72
    corners = [
        (box.x0 + left * unit, box.y0 + min(below * unit, 0.7 * box.height)),
        (box.x1 - right * unit, box.y1),
    ]
    ax.set_position(Bbox(ax.figure.transSubfigure.inverted().transform(corners)))
    ax.set_in_layout(True)


def _legend(ax: Axes, keys: list[Key], span: tuple[float, float, float], below: float) -> float:
    """Put the legend under the axes, where it hides nothing, and return its height. `span` is how far left
    it may start, where it would best start, and how far right it may end."""
    if not keys:
        return 0
    first, best, last = span
    labels = [fitted(label, last - first - _HANDLE, 3) for _, label in keys]
    for count in range(min(len(labels), 6), 0, -1):
        columns = [
            [labels[index] for index in column] for column in np.array_split(range(len(labels)), count)
        ]
        wide = sum(max(map(ems, column)) + _HANDLE + _GUTTER for column in columns) - _GUTTER
        if wide <= last - first:
            break
    legend = ax.legend(
        [handle for handle, _ in keys],
        ["-"] * len(keys),  # matplotlib would drop a label that starts with an underscore
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=shifted(ax, ax.transAxes, max(min(best, last - wide), first), -below - 0.4),
        ncols=count,
        fontsize=em(),
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=_HANDLE - 0.8,
        labelspacing=_ROW_GAP,
        columnspacing=_GUTTER,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return 0.6 + max(
        sum(LEADING * len(label.splitlines()) + 0.7 * _ROW_GAP for label in own) for own in columns
    )
