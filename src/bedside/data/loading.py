"""From a study and its data to checked patients."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bedside.data.categories import identifiers
from bedside.data.column import Mask, Origin, folded
from bedside.data.grouping import Grouping
from bedside.data.outcomes import status, yes_no
from bedside.data.patients import Patients, Prediction, Step
from bedside.data.quantities import amounts, counts, numbers, risks
from bedside.data.selection import check_horizon, gaps_in, per_patient, step, taken
from bedside.data.table import Table, read_table
from bedside.data.timing import dates
from bedside.errors import InputError, suggestion
from bedside.study.validation import COLUMN_KEYS, Study

if TYPE_CHECKING:
    from bedside.data.equation import Equation


def load(study: Study, data: object | None = None) -> Patients:
    """Read and check a study's patients: from a frame or a dict of columns, or else from `study.data`."""
    scales = risk_scales(study)
    equations = equations_of(study)
    table = read_table(study.data if data is None else data, column_names(study, equations), study.sheet)
    patients = converted(study, table, models_of(study, table, scales, equations))
    flow = [step("read", "", patients)]

    patients, left_out = complete(study, table.origin, patients, _gaps(study, table, patients, equations))
    flow += left_out
    if study.per_patient != "all":
        patients, merged = per_patient(patients, study.per_patient, by_cohort=bool(study.cohort))
        flow += [merged] if merged.patients else []
    return replace(with_flow(study, patients, flow), digest=table.digest)


def with_flow(study: Study, patients: Patients, flow: list[Step]) -> Patients:
    """The patients who are left, once their follow-up is known to reach the horizons."""
    if study.time and study.horizon:
        for horizon in study.horizon.values() if isinstance(study.horizon, dict) else [study.horizon]:
            check_horizon(patients, horizon, study.time)
    analysed = step("analysed", "", patients) if flow[1:] else flow[0]._replace(step="analysed")
    return replace(patients, flow=(*flow, analysed))


def equations_of(study: Study) -> dict[str, "Equation"]:
    if not study.equation:
        return {}
    from bedside.data.equation import Equation

    equations = {}
    names = {folded(name) for name in (*study.risk, *study.test, *study.marker)}
    for path in study.equation:
        equation = Equation.load(path)
        if folded(equation.name) in names:
            raise InputError(f"Two models are called {equation.name!r}. Change the `name` in {path}.")
        names.add(folded(equation.name))
        equations[equation.name] = equation
    return equations


def _horizon(study: Study, model: str) -> float | None:
    given: float | Mapping[str, float] | None = study.horizon
    if not isinstance(given, Mapping):
        return given
    for name, horizon in given.items():
        if folded(name) == folded(model):
            return horizon
    raise InputError(f"`horizon` has no entry for the equation {model!r}. Add it.")


def column_names(study: Study, equations: dict[str, "Equation"]) -> list[str]:
    """The columns that the keys name."""
    uses = [
        (key, name)
        for key in COLUMN_KEYS
        for value in [getattr(study, key) or ()]
        for name in ([value] if isinstance(value, str) else value)
    ]
    uses += [("equation", name) for equation in equations.values() for name in equation.columns]
    for key, name in uses:
        if key in ("risk", "test", "marker") and folded(name) == folded(study.outcome):
            raise InputError(f"{name!r} is both the `outcome` and a model. Name the column of predictions.")
        if key in ("time", "count", "weight") and folded(name) == folded(study.outcome):
            raise InputError(f"{name!r} is both the `outcome` and the `{key}`. Give each its own column.")
        if key != "patient" and study.patient and folded(name) == folded(study.patient):
            raise InputError(
                f"`{key}` names {name!r}, the `patient` column. Results never show patients' identifiers: "
                f"take it out of `{key}`."
            )
    return [name for _, name in uses]


def risk_scales(study: Study) -> dict[str, str]:
    given: str | Mapping[str, str] = study.risk_scale
    if isinstance(given, str):
        return dict.fromkeys(study.risk, given)
    spelt = {folded(name): name for name in study.risk}
    scales = dict.fromkeys(study.risk, "probability")
    for name, scale in given.items():
        if folded(name) not in spelt:
            hint = suggestion(name, study.risk) if study.risk else "Leave it out."
            raise InputError(f"`risk_scale` names {name!r}, which is not a `risk` column. {hint}")
        scales[spelt[folded(name)]] = scale
    return scales


def models_of(
    study: Study, table: Table, scales: dict[str, str], equations: dict[str, "Equation"]
) -> dict[str, Prediction]:
    return {
        **{name: Prediction("risk", risks(table[name], scale)) for name, scale in scales.items()},
        **{
            name: Prediction("risk", equation.risks(table, _horizon(study, name), study.time_unit))
            for name, equation in equations.items()
        },
        **{name: Prediction("test", yes_no(table[name])) for name in study.test},
        **{name: Prediction("marker", numbers(table[name])) for name in study.marker},
    }


def converted(study: Study, table: Table, models: dict[str, Prediction]) -> Patients:
    """Every row, gaps included."""
    count = counts(table[study.count]) if study.count else None
    patient = identifiers(table[study.patient]) if study.patient else None
    date = dates(table[study.date], study.date_format) if study.date else None
    grouping = Grouping(study, table, date, count, patient)
    return Patients(
        status(table[study.outcome], study.event, study.censored, study.competing, timed=bool(study.time)),
        models,
        time=amounts(table[study.time]) if study.time else None,
        count=count,
        weight=amounts(table[study.weight]) if study.weight else None,
        patient=patient,
        date=date,
        cohort=grouping.cohorts(),
        groups=grouping.groups(),
        described={name: grouping.description(name) for name in study.describe},
    )


def _gaps(
    study: Study, table: Table, patients: Patients, equations: dict[str, "Equation"]
) -> dict[str, Mask]:
    """By column, the rows that lack something without which they cannot be analysed."""
    dated = study.split_date or study.per_patient in ("first", "last")
    needed: list[tuple[str | None, NDArray[Any] | None]] = [
        (study.outcome, patients.status),
        (study.time, patients.time),
        *((name, values) for name, (_, values) in patients.models.items()),
        (study.count, patients.count),
        (study.weight, patients.weight),
        (study.patient, patients.patient),
        (study.cohort, patients.cohort.codes if patients.cohort else None),
        (study.date, patients.date if dated else None),
    ]
    gaps: dict[str, Mask] = {}
    for name, values in needed:
        if name and values is not None and (rows := gaps_in(values)) is not None:
            # An equation has no column of its own to fill in, so its gaps are laid to its inputs.
            inputs = equations[name].columns if name in equations else ()
            causes = {column: rows & table[column].gaps() for column in inputs}
            unexplained = rows & ~np.any([*causes.values()], axis=0)
            for cause, where in (*causes.items(), (name, unexplained)):
                gaps[cause] = where | gaps.get(cause, False)
    return gaps


def complete(
    study: Study, origin: Origin, patients: Patients, gaps: dict[str, Mask]
) -> tuple[Patients, list[Step]]:
    """The rows that can be analysed, and the flow's lines for the others, each under its first reason."""
    kept = np.ones(len(patients.status), bool) if patients.count is None else patients.count != 0
    gaps = {name: rows & kept for name, rows in gaps.items() if (rows & kept).any()}
    if gaps and study.missing == "error":
        where = "; ".join(f"{name!r} is missing in {origin.where(rows)}" for name, rows in gaps.items())
        raise InputError(
            f'{where}. Fill in the gaps, or set `missing = "drop"` to leave those rows out for all models.'
        )
    reasons = {f"missing {name}": rows for name, rows in gaps.items()}
    if patients.weight is not None:
        reasons["weight of 0"] = patients.weight == 0
    flow = []
    for reason, rows in reasons.items():
        if (rows := rows & kept).any():
            flow.append(step("left_out", reason, patients, rows))
            kept &= ~rows
    if not kept.any():
        why = ", ".join(f"{line.reason} ({line.patients:,})" for line in flow) or "every count is 0"
        raise InputError(f"No patient is left to analyse: {why}. Check those columns.")
    if study.development and patients.cohort and not (kept & (patients.cohort.codes == 0)).any():
        raise InputError(
            f"No patient of the development set, {study.development!r}, is left to analyse. Fill in its "
            "gaps, or leave out `development`."
        )
    return patients if kept.all() else taken(patients, kept), flow
