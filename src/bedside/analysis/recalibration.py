"""Updating one model's risks to one cohort, and the out-of-fold risks by which the update is judged."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from bedside.analysis.cohort import Cohort, rows_of
from bedside.analysis.evaluation import LARGE, WORTH_THREADS
from bedside.analysis.folds import held_out
from bedside.analysis.plan import Plan, for_model
from bedside.data.equation.expression import LINKS
from bedside.data.patients import Patients, Prediction
from bedside.errors import InputError
from bedside.measures.calibration import Intercept, Slope
from bedside.measures.model import Model
from bedside.stats.arrays import Floats, Ints
from bedside.stats.compiled import in_parallel
from bedside.stats.rows import Rows
from bedside.study import Study

_MOST_PASSES = 8


class Line(NamedTuple):
    """link(new risk) = intercept + slope * link(risk)."""

    link: Literal["logit", "cloglog"]
    intercept: float = 0.0
    slope: float = 1.0

    def __call__(self, risk: Floats) -> Floats:
        link = LINKS[self.link]
        with np.errstate(all="ignore"):  # risks of 0 and 1 go through infinity, and stay as they are
            return link.inverse(self.intercept + self.slope * link.of(risk))


class Updater:
    """Fits the line after which a validation finds an intercept of 0 and, with `free_slope`, a slope of 1.

    The patients are one cohort with one model, and the study names that model alone.
    """

    def __init__(self, study: Study, patients: Patients, *, free_slope: bool) -> None:
        (self.name,) = patients.models
        self.plan = Plan(study.model_copy(update={"bootstrap": 0}), {self.name: "risk"})
        self.horizon: float | None = for_model(study.horizon, self.name)
        self.free_slope = free_slope
        # So that neither the order of the rows nor writing them with a count changes the folds.
        self.rows = rows_of(patients).merged()

    def line(self) -> Line:
        """The update, from all the patients."""
        line = self._fit(self.rows)
        if line.slope <= 0:
            raise InputError(
                f"The calibration slope of {self.name!r} is {line.slope:.2g}: higher risks go with fewer "
                "events, and an update would reverse the model. Check `event` and `risk_scale`."
            )
        if np.isnan(line.intercept):
            raise InputError(f"{self.name!r} cannot be recalibrated to these patients: {self._why()}")
        return line

    def out_of_fold(self, name: str, folds: int) -> Patients:
        """The patients, with a second model `name`: each one's risk as updated without their fold."""
        rows = self.rows
        sample = self._model(rows).sample
        by_horizon = True if rows.time is None or self.horizon is None else rows.time <= self.horizon

        def update(held: Floats) -> tuple[Ints, Floats, Floats]:
            kept = (1.0 if rows.count is None else rows.count) - held
            line = self._fit(_counted(rows, kept)) if kept.any() else None
            if line is None or np.isnan(line.intercept):
                raise InputError(
                    f"An update of {self.name!r} cannot be checked on {sample.n:,.0f} patients with "
                    f"{sample.events:,.0f} events. Without one fold of them, {self._why()}"
                )
            places = np.flatnonzero(held)
            return places, held[places], line(rows.columns[self.name][places])

        parts = filter(np.any, held_out(rows, (rows.status == 1) & by_horizon, folds, self.plan.study.seed))
        tested = in_parallel(update, parts) if WORTH_THREADS <= sample.size < LARGE else map(update, parts)
        places, count, updated = map(np.concatenate, zip(*tested, strict=True))
        rows = rows.take(places)
        risks = {self.name: rows.columns[self.name], name: updated}
        models = {model: Prediction("risk", values) for model, values in risks.items()}
        return Patients(rows.status, models, rows.time, count, rows.weight, rows.cluster)

    def _why(self) -> str:
        few = "too few have the event" + (", are followed to the horizon," if self.horizon else "")
        if self.free_slope:
            return (
                f"{few} or are free of it, or the risks are constant or separate the outcomes. Use more "
                'patients, or `method = "intercept"`.'
            )
        return f"{few} or are free of it, or every risk is 0 or 1. Use more patients."

    def _model(self, rows: Rows) -> Model:
        """With the design's weights."""
        return Cohort(self.plan, rows, None, self.horizon, None).models[self.name]

    def _fit(self, rows: Rows) -> Line:
        """The slope, and then the intercept beside it: for survival they come from different regressions.

        One pass is exact, unless it takes some risk so near to 0 or 1 that the validation leaves it out.
        """
        line = Line("logit" if self.horizon is None else "cloglog")
        with np.errstate(all="ignore"):
            model = self._model(rows)
            for _ in range(_MOST_PASSES):
                start = _updated(model, line)
                if self.free_slope:
                    slope = float(start[Slope].value[0])
                    # Turning about the middle keeps the risks away from 0 and 1 until the intercept is set.
                    scores = LINKS[line.link].of(start.risk[start.uncertain])
                    middle = float(np.median(scores)) if len(scores) else np.nan
                    line = Line(line.link, middle + slope * (line.intercept - middle), slope * line.slope)
                turned = _updated(model, line)
                line = line._replace(intercept=line.intercept + float(turned[Intercept].value[0]))
                fitted = [len(each.risk[each.uncertain]) for each in (start, turned, _updated(model, line))]
                if np.isnan(line.intercept) or len(set(fitted)) == 1:
                    break
        return line


def _updated(model: Model, line: Line) -> Model:
    risk = line(model.risk)
    return Model(model.name, "risk", model.sample, model.question, risk, risk)


def _counted(rows: Rows, count: Floats) -> Rows:
    return replace(rows, count=count).take(np.flatnonzero(count))
