"""The marks that figures share: axes, curves with bands, and points with intervals."""

from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform
from numpy.typing import ArrayLike, NDArray

from bedside.report import style
from bedside.report.numbers import risk
from bedside.report.plots.text import number

Floats = NDArray[np.float64]
Key = tuple[Any, str]
"""A legend's entry: an artist, or a tuple of them, and its words."""
Look = dict[str, Any]
"""Keywords for matplotlib."""
MOST_BANDS = 3
"""More bands than this hide one another."""


class Unit(NamedTuple):
    """Data are drawn as the tables hold them; only the ticks' labels are multiplied."""

    factor: float
    suffix: str
    decimals: int


SHARE, PER_1000, PLAIN = Unit(100, " (%)", 1), Unit(1000, " per 1,000 patients", 1), Unit(1, "", 2)


def unit_of(name: str) -> Unit:
    return {"share": SHARE, "per_patient": PER_1000, "patients": Unit(1, "", 0)}.get(name, PLAIN)


def em() -> float:
    """The size of a figure's text, in points."""
    return float(mpl.rcParams["font.size"])


def size_of(ax: Axes) -> Floats:
    """The axes' width and height, in ems."""
    return np.asarray(np.array([ax.bbox.width, ax.bbox.height]) * 72 / ax.figure.dpi / em())


def shifted(ax: Axes, transform: Transform, right: float, up: float) -> Transform:
    """The transform, moved by so many ems."""
    return transform + ScaledTranslation(right * em() / 72, up * em() / 72, ax.figure.dpi_scale_trans)


def scale(axis: Axis, label: str, unit: Unit, limits: tuple[float, float], *, grid: bool = False) -> None:
    axis.set_label_text(label + unit.suffix, parse_math=False, usetex=False)
    length = size_of(axis.axes)[int(axis is axis.axes.yaxis)]
    most = int(np.clip(length / (4 if axis is axis.axes.xaxis else 3), 5, 9))
    axis.set_major_locator(
        MaxNLocator(most + (unit == SHARE), steps=[1, 2, 5, 10], integer=not unit.decimals)
    )
    axis.set_major_formatter(_Ticks(unit.factor))
    (axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim)(limits)
    if grid:
        axis.grid(True, color=style.GRID)
        axis.axes.set_axisbelow(True)


class _Ticks(Formatter):
    """Ticks in the unit, all with the same decimals."""

    def __init__(self, factor: float) -> None:
        self.factor = factor

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x * self.factor)

    def format_ticks(self, values: list[float]) -> list[str]:
        scaled = np.multiply(values, self.factor)
        decimals = next(
            (places for places in range(9) if np.allclose(scaled.round(places), scaled, atol=1e-10)), 9
        )
        return [number(value, decimals if value else 0) for value in scaled]


def name_ticks(axis: Axis, places: ArrayLike, labels: list[str]) -> None:
    axis.set_ticks(places, labels, parse_math=False, usetex=False)


def padded(values: ArrayLike, margin: float = 0.05) -> tuple[float, float]:
    """Limits that hold the values."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    pad = margin * (high - low) if high - low > 1e-9 else 0.1 * abs(high) or 0.01
    return low - pad, high + pad


def round_up(share: float) -> float:
    """A round end for an axis of risks."""
    ends = [step * 10.0**power for power in range(-5, 0) for step in (1, 1.5, 2, 3, 4, 5, 6, 8)]
    return next((end for end in ends if end >= share * (1 - 1e-9)), 1.0)


def stroke(ax: Axes, x: ArrayLike, y: ArrayLike, pen: style.Pen, label: str = "", **more: Any) -> Line2D:
    settings = {"color": pen.color, "linestyle": pen.linestyle, "label": label} | more
    return ax.add_line(Line2D(np.asarray(x, float), np.asarray(y, float), **settings))


def dots(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    pen: style.Pen,
    label: str = "",
    *,
    hollow: bool = False,
    **more: Any,
) -> Line2D:
    face = "white" if hollow else pen.color
    look: Look = {"linestyle": "none", "marker": pen.marker or "o", "markerfacecolor": face, "zorder": 4}
    return stroke(ax, x, y, pen, label, **look | {"markersize": 0.53 * em(), "markeredgewidth": 0.9} | more)


def ring(ax: Axes, x: ArrayLike, y: ArrayLike, pen: style.Pen, **more: Any) -> Line2D:
    """The mark of an operating point."""
    look: Look = {
        "marker": "o",
        "markersize": 0.8 * em(),
        "markeredgewidth": 1.3,
        "zorder": 5,
        "clip_on": False,
    }
    return dots(ax, x, y, pen, hollow=True, **look | more)


def whiskers(
    ax: Axes,
    at: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    color: str,
    *,
    level: bool = False,
    **more: Any,
) -> Line2D:
    """Upright intervals, or level ones. One broken line is far quicker than a line for each."""
    at, lower, upper = np.broadcast_arrays(*(np.array(part, float, ndmin=1) for part in (at, lower, upper)))
    gap = np.full(len(at), np.nan)
    across, along = np.column_stack([at, at, gap]).ravel(), np.column_stack([lower, upper, gap]).ravel()
    x, y = (along, across) if level else (across, along)
    look: Look = {"linewidth": 0.9, "solid_capstyle": "butt", "zorder": 3}
    return stroke(ax, x, y, style.Pen(color, "solid", ""), **look | more)


def band(ax: Axes, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, color: str) -> None:
    if not np.isnan(lower).all():
        ax.fill_between(x, lower, upper, color=color, alpha=style.BAND_ALPHA, linewidth=0)


def rule(ax: Axes, at: float, pen: style.Pen, *, level: bool = False, **more: Any) -> Line2D:
    """A thin line across the axes."""
    x, y = ([0, 1], [at, at]) if level else ([at, at], [0, 1])
    transform = ax.get_yaxis_transform() if level else ax.get_xaxis_transform()
    look: Look = {"transform": transform, "linewidth": 0.8, "zorder": 1.5}
    return stroke(ax, x, y, pen, **look | more)


def ring_key(points: set[float]) -> Key:
    return sample(style.INK, marker="o", markerfacecolor="white", markersize=6, linestyle="none"), _in_use(
        points
    )


def point_rule(ax: Axes, point: float) -> Key:
    return rule(ax, point, style.OPERATING_POINT), _in_use({point})


def _in_use(points: set[float]) -> str:
    return f"Operating point, {risk(min(points))}" if len(points) == 1 else "Operating points"


def sample(color: str, **look: Any) -> Line2D:
    """A mark for the legend alone."""
    return Line2D([], [], color=color, **look)
