"""What a figure is about: some models in some cohorts, with their rows, names and pens."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bedside.errors import InputError, suggestion
from bedside.report import style
from bedside.report.case import cases_of
from bedside.report.plots.text import number
from bedside.report.reading import Reading, Row

Names = str | Sequence[str] | None
A_THRESHOLD = "an operating point, or a `threshold` from the study's `thresholds`"
_PENS = {
    "treat_all": style.TREAT_ALL,
    "treat_none": style.TREAT_NONE,
    "current_practice": style.CURRENT_PRACTICE,
}


class NothingToDrawError(InputError):
    """The result lacks what this figure shows."""


class Line(NamedTuple):
    """One model, or strategy, in one cohort. `horizon` is None for a binary outcome."""

    model: str
    cohort: str | None
    horizon: float | None
    kind: str
    label: str
    pen: style.Pen


def chosen(what: str, wanted: Names, known: Sequence[Any]) -> list[Any]:
    """The names that were asked for, or all."""
    if wanted is None:
        return list(known)
    names = [str(name) for name in wanted] if pd.api.types.is_list_like(wanted) else [str(wanted)]
    offered = [name for name in known if name is not None]
    if not offered:
        raise NothingToDrawError(f"This result has no {what} to choose.")
    if not names:
        raise InputError(f"Name at least one {what}. {suggestion('', offered)}")
    for name in names:
        if name not in offered:
            raise NothingToDrawError(f"This result has no {what} {name!r}. {suggestion(name, offered)}")
    return list(dict.fromkeys(names))


def horizon_of(reading: Reading, model: str) -> float | None:
    horizon = reading.model(model).horizon
    return None if np.isnan(horizon) else float(horizon)


def judged_first(reading: Reading) -> list[str]:
    """The models in the reports' order, which leads with the one under study."""
    return list(dict.fromkeys(str(case.model) for case in cases_of(reading)))


class Scope:
    def __init__(self, reading: Reading, models: Names, cohorts: Names) -> None:
        self.reading, self.study = reading, reading.study
        self.models: list[str] = chosen("model", models, reading.models)
        self.cohorts: list[str | None] = chosen("cohort", cohorts, reading.cohorts)
        self.horizons = list(dict.fromkeys(horizon_of(reading, model) for model in self.models))
        self.lines = [self._line(model, cohort) for model in self.models for cohort in self.cohorts]

    def _line(self, model: str, cohort: str | None) -> Line:
        reading, horizon = self.reading, horizon_of(self.reading, model)
        pen, label = style.model_pen(reading.models.index(model)), reading.label(model)
        if len(self.cohorts) > 1 and len(self.models) == 1:
            pen, label = self.spare_pen(self.cohorts.index(cohort)), ""
        elif len(self.cohorts) > 1:
            pen = style.model_pen(self.cohorts.index(cohort))._replace(color=pen.color)
        kind = reading.model(model).kind
        return Line(model, cohort, horizon, kind, self._placed(label, cohort, horizon), pen)

    def _placed(self, label: str, cohort: str | None, horizon: float | None) -> str:
        """The label, with whatever tells its line from the figure's others."""
        where = self.cohort_name(cohort) if len(self.cohorts) > 1 else ""
        return ", ".join(filter(None, [label, where, self.when(horizon) if len(self.horizons) > 1 else ""]))

    def spare_pen(self, index: int) -> style.Pen:
        """For lines that are not models: the colours go on from where the models' end."""
        return style.model_pen(index)._replace(color=style.model_pen(len(self.reading.models) + index).color)

    def strategies(self, name: str, label: str = "") -> list[Line]:
        """A strategy or a baseline, once for each cohort and horizon, since it differs between them."""
        firsts = {(line.cohort, line.horizon): line for line in reversed(self.lines)}
        lines = []
        for line in (line for line in self.lines if line is firsts[line.cohort, line.horizon]):
            pen = _PENS.get(name, style.REFERENCE)
            if len(firsts) > 1:
                # It borrows whatever tells the models' cohorts or horizons apart.
                by_dashes = len(self.cohorts) > 1 and len(self.models) > 1
                pen = pen._replace(linestyle=line.pen.linestyle) if by_dashes else pen
                pen = pen._replace(color=line.pen.color) if len(self.horizons) > 1 or not by_dashes else pen
            placed = self._placed(label or self.reading.label(name), line.cohort, line.horizon)
            lines.append(Line(name, line.cohort, line.horizon, "strategy", placed, pen))
        return lines

    def current_practice(self) -> list[Line]:
        return self.strategies("current_practice") if self.study.current_sensitivity is not None else []

    def cohort_name(self, cohort: str | None) -> str:
        return f"{cohort} (development)" if cohort and cohort == self.study.development else cohort or ""

    def when(self, horizon: float | None) -> str:
        """Such as "at 5 years"; nothing for a binary outcome."""
        if horizon is None:
            return ""
        if not (unit := self.study.time_unit):
            return f"at time {number(horizon)}"
        return f"at {number(horizon)} {unit.removesuffix('s') if horizon == 1 else unit}"

    def title(self, *, model: bool = False) -> str:
        """What all the lines have in common."""
        named = len(self.models) == 1 and (model or len(self.cohorts) > 1)
        parts = [
            self.reading.label(self.models[0]) if named else "",
            self.cohort_name(self.cohorts[0]) if len(self.cohorts) == 1 else "",
            self.when(self.horizons[0]) if len(self.horizons) == 1 else "",
        ]
        title = ", ".join(filter(None, parts))
        return title if any(parts[:2]) else title[:1].upper() + title[1:]

    def rows(self, measure: str, line: Line, **where: Any) -> pd.DataFrame:
        rows = self.reading.rows(measure, line.model, cohort=line.cohort, **where)
        return rows if line.horizon is None else rows[rows.horizon.to_numpy() == line.horizon]

    def curve(self, name: str, line: Line) -> pd.DataFrame:
        return self.of(line, self.reading.tables.curves, curve=name)

    def findings(self, topic: str, line: Line) -> pd.DataFrame:
        return self.of(line, self.reading.tables.findings, topic=topic)

    def of(self, line: Line, table: pd.DataFrame, **equal: str) -> pd.DataFrame:
        """The line's rows of any table."""
        kept = np.ones(len(table), np.bool_)
        for column, value in {"model": line.model, "cohort": line.cohort, **equal}.items():
            if value:
                kept &= (table[column] == value).to_numpy()
        return table[kept]

    def point(self, line: Line) -> float | None:
        return self.reading.point(line.model, line.cohort)

    def at(self, measure: str, line: Line, threshold: float | None, **where: Any) -> pd.DataFrame:
        """A measure's rows, at the threshold if it depends on one."""
        rows = self.rows(measure, line, **where)
        thresholds = rows.threshold.to_numpy()
        if not len(rows) or np.isnan(thresholds).all():
            return rows
        if threshold is None:
            fixed = (
                line.kind in ("test", "strategy")
                and self.reading.measures[measure].family == "classification"
            )
            threshold = np.nanmin(thresholds) if fixed else np.nan
        return rows[np.isclose(thresholds, threshold, rtol=1e-12, atol=0)]

    def measure(self, name: str) -> Row:
        chosen("measure", name, list(self.reading.measures))
        return self.reading.measures[name]

    def lacks(self, what: str, needs: str) -> NothingToDrawError:
        narrowed = " The study's `measures` may leave it out." if self.study.measures else ""
        return NothingToDrawError(f"This result has no {what}: that needs {needs}.{narrowed}")


def defined(pairs: Iterable[tuple[Line, pd.DataFrame]], column: str = "estimate") -> dict[Line, pd.DataFrame]:
    """Those lines that have anything to draw."""
    return {line: rows for line, rows in pairs if not np.isnan(rows[column].to_numpy()).all()}
