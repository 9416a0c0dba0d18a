"""Updating a model to new patients, from Python."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import bedside
from bedside.analysis.folds import marked
from bedside.analysis.plan import Plan, for_model
from bedside.analysis.recalibration import Updater
from bedside.analysis.validation import analyse
from bedside.api.progress import progress
from bedside.api.result import Result
from bedside.api.source import study_and_data
from bedside.data import Patients, folded, load
from bedside.data.equation import Equation
from bedside.data.equation.output import write_equation
from bedside.data.loading import risk_scales
from bedside.data.selection import step, taken
from bedside.errors import InputError, listed, suggestion
from bedside.report.recalibration import SUMMARISED, update_text
from bedside.study import Presentation, Study
from bedside.study.files import user_path
from bedside.study.recalibration import Update

_CARRIED = (
    *Presentation.model_fields,
    *("data", "outcome", "event", "time", "time_unit", "censored", "competing", "count", "weight"),
    *("thresholds", "bands", "calibration_margin", "confidence", "bootstrap", "seed"),
)
"""The keys that the comparison takes from the study. Its requirements and subgroups are the validation's."""


@dataclass(frozen=True, eq=False, repr=False)
class Recalibration:
    """An updated model: link(new risk) = intercept + slope * link(risk). Print it for before and after."""

    equation: Equation
    link: str
    intercept: float
    slope: float
    comparison: Result
    """The model as it was, against its cross-validated update. It has a result's tables and figures."""
    study: Update
    cohort: str | None
    """The cohort that it was fitted to."""

    def summary(self) -> str:
        line = self.link, self.intercept, self.slope
        return update_text(self.comparison, line, self.cohort, self.study.folds)

    __repr__ = summary

    def save(self, out: str | PathLike[str]) -> Path:
        """Write the equation file. It replaces only an earlier update of that name, unedited since."""
        path = user_path(out)
        write_equation(self.equation.to_toml(), path, self.study.equation)
        return path


def recalibrate(data: object = None, **keys: Any) -> Recalibration:
    """Update a model's intercept or baseline, or its slope too. Nothing is written until `save`.

    `data` and the keys are those of `validate`, with `method`, `model`, `fit_to`, `name` and `folds`.

    >>> patients = {"died": [1] * 10 + [0] * 30, "old": [0.5] * 40}
    >>> update = recalibrate(patients, outcome="died", risk="old")
    >>> update.equation.predict({"old": [0.5]}).round(6).tolist()
    [0.25]
    """
    study, frame = study_and_data(Update, data, keys)
    with progress("Recalibrating") as done:
        everyone = load(study, frame)
        Plan(study, {name: model.kind for name, model in everyone.models.items()})  # checks the keys
        model = _model(study, everyone)
        cohort, patients = _cohort(study, replace(everyone, models={model: everyone.models[model]}))
        alone = _alone(study, model, cohort)
        updater = Updater(alone, patients, free_slope=study.method == "slope")
        line, flow = updater.line(), step("analysed", "", patients)
        units = "patients" if patients.patient is None else "rows"
        equation = _equation(study, model).recalibrated(
            *line,
            horizon=updater.horizon,
            time_unit=study.time_unit if study.time else None,
            name=study.name,
            source=f"Fitted to {flow.patients:,} {units}" + (f" of the cohort {cohort}" if cohort else ""),
        )
        if folded(equation.name) in map(folded, everyone.models):
            raise InputError(
                f"The study has a model {equation.name!r} already. Give the new one another `name`."
            )
        both = _with_update(alone, study, model, equation.name)
        tested = replace(
            updater.out_of_fold(equation.name, study.folds), flow=(flow._replace(step="read"), flow)
        )
        tables = marked(analyse(both, tested, done), [equation.name])
    comparison = Result(both, bedside.__version__, everyone.digest(), **tables)
    return Recalibration(equation, line.link, line.intercept, line.slope, comparison, study, cohort)


def _named(key: str, given: str, known: list[str], what: str) -> str:
    for name in known:
        if folded(name) == folded(given):
            return name
    raise InputError(f"`{key}` names {given!r}, which is not {what}. {suggestion(given, known)}")


def _model(study: Update, patients: Patients) -> str:
    names = [name for name, model in patients.models.items() if model.kind == "risk"]
    if not names:
        raise InputError("A test or a marker has no risks to recalibrate. Give `risk` or `equation`.")
    if study.model is not None:
        return _named("model", study.model, names, "a model with risks")
    if len(names) > 1:
        raise InputError(f"The study has the models {listed(names)}. Name the one to update as `model`.")
    return names[0]


def _cohort(study: Update, patients: Patients) -> tuple[str | None, Patients]:
    if patients.cohort is None:
        if study.fit_to is not None:
            raise InputError("`fit_to` names a cohort, but the study has no `cohort`. Leave it out.")
        return None, patients
    codes, levels = patients.cohort
    offered = levels[1:] if study.development and len(levels) > 1 else levels
    if study.fit_to is None and len(offered) > 1:
        raise InputError(
            f"The study has the cohorts {listed(levels)}, which are never pooled. Name the one to "
            "recalibrate to as `fit_to`."
        )
    name = offered[0] if study.fit_to is None else _named("fit_to", study.fit_to, list(levels), "a cohort")
    return name, taken(patients, codes == levels.index(name))


def _equation(study: Update, model: str) -> Equation:
    if model not in study.risk:
        return next(found for found in map(Equation.load, study.equation) if found.name == model)
    scale: Any = risk_scales(study)[model]
    return Equation.of_column(model, scale)


def _alone(study: Update, model: str, cohort: str | None) -> Study:
    """The study of that model in that cohort."""
    own = {
        "risk": model,
        "patient": study.patient if study.per_patient == "all" else None,
        "horizon": for_model(study.horizon, model),
        "prevalence": for_model(study.prevalence, str(cohort)),
    }
    return Study.of({key: getattr(study, key) for key in _CARRIED} | own)


def _with_update(alone: Study, study: Update, model: str, updated: str) -> Study:
    point = for_model(study.operating_point, model)
    return alone.model_copy(
        update={
            "risk": (model, updated),
            "measures": study.measures and (*study.measures, *SUMMARISED),
            "labels": {updated: f"{study.labels.get(model, model)}, updated"} | study.labels,
            "harm": dict.fromkeys((model, updated), study.harm[model]) if model in study.harm else {},
            # A rule flags the same patients before and after, since an update keeps their order.
            "operating_point": None if isinstance(point, str) else point,
        }
    )
