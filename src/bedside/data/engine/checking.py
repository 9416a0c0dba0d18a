"""From a study and a lazy frame to a lazy frame of checked patients."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import narwhals as nw
import numpy as np
import pyarrow as pa

from bedside.data.column import Origin
from bedside.data.engine.columns import Columns
from bedside.data.engine.dialects import Frame
from bedside.data.engine.quantities import Quantity, surveyed
from bedside.data.engine.query import counted
from bedside.data.engine.variables import Variable, variables
from bedside.data.frames import as_column
from bedside.data.grouping import Grouping
from bedside.data.loading import column_names, complete, risk_scales, with_flow
from bedside.data.outcomes import status, yes_no
from bedside.data.patients import Kind, Labels, Patients, Step
from bedside.data.quantities import amounts, counts, risks
from bedside.data.selection import step

if TYPE_CHECKING:
    from bedside.study import Study

_Scale = tuple[tuple[float, float], Callable[[nw.Expr], nw.Expr]]
_SCALES: dict[str, _Scale] = {
    "probability": ((0.0, 1.0), lambda value: value),
    "percent": ((0.0, 100.0), lambda value: value / 100.0),
    "survival": ((0.0, 1.0), lambda value: 1.0 - value),
    "logit": ((-np.inf, np.inf), lambda value: 1.0 / ((value.clip(-700.0, 700.0) * -1.0).exp() + 1.0)),
}
"""The values that each `risk_scale` allows, and their risk."""
_FROM_ZERO = 0.0, np.inf


class Score(NamedTuple):
    """A model's column."""

    kind: Kind
    quantity: Quantity
    risk: nw.Expr
    """What the engine adds up. Its last bit may differ from the quantity's meaning, so it never flags."""

    def with_logit(self, frame: Frame, name: str) -> Frame:
        """Finite also at 0 and 1. In steps, since as one expression SQL repeats the risk a dozen times."""
        so_far = nw.col(name)
        for value in (self.risk, so_far.clip(1e-300, 1 - 1e-16), so_far / (1.0 - so_far), so_far.log()):
            frame = frame.with_columns(value.alias(name))
        return frame


@dataclass
class Checked:
    study: "Study"
    columns: Columns
    frame: Frame
    """The rows to analyse, with their `status`, `patients`, `cohort` and, if any, `time` and `weight`."""
    models: dict[str, Score]
    time: Quantity | None
    weight: Quantity | None
    cohorts: dict[str | None, int]
    """The code of each that has patients; the development set comes first."""
    groups: dict[str, Variable]
    flow: tuple[Step, ...]
    spreads: dict[str, float]
    """The standard deviation of each model's logits, without the risks of 0 and 1."""
    _hash: Any = field(default_factory=hashlib.sha256)

    def witness(self, table: pa.Table) -> None:
        """Enter a tally in the digest, without its sums of fractions, which depend on the rows' order."""
        for name in table.column_names:
            if not name.startswith("sum"):
                self._hash.update(np.asarray(table[name], np.float64).tobytes())

    def digest(self) -> str:
        """The SHA-256 of the counts that came back."""
        return str(self._hash.hexdigest())

    def described(self, name: str) -> Patients:
        """The values of a column of `describe` in each cohort, as rows with a `count`."""
        keys = {"cohort": nw.col("cohort"), "value": self.columns.label(name)}
        table = counted(self.frame, keys, f"the values of {name!r} for `describe`", "Round them.")
        count, column = np.asarray(table["patients"]), self.columns.column(name, table, "value")
        values = Grouping(self.study, {name: column}, None, count, None).description(name)
        codes = np.searchsorted(list(self.cohorts.values()), table["cohort"])
        cohort = None if None in self.cohorts else Labels(codes, tuple(map(str, self.cohorts)))
        return Patients(
            np.zeros(len(count), np.int8), {}, count=count, cohort=cohort, described={name: values}
        )


def check(study: "Study", frame: Frame) -> Checked:
    """Check what `load` checks, for a study of `risk` and `test` columns without `patient`."""
    columns = Columns(frame, column_names(study, {}))
    count = _count(columns, study.count) if study.count else None
    outcome = columns.distinct(study.outcome)
    codes = status(outcome.column, study.event, study.censored, study.competing, timed=bool(study.time))
    frame, models = _with_models(study, columns, outcome.coded(columns.frame, "status", codes))
    time, weight = (
        columns.quantity(name, amounts, _FROM_ZERO) if name else None for name in (study.time, study.weight)
    )
    stored = {key: amount.stored for key, amount in (("time", time), ("weight", weight)) if amount}
    groups, cohort = variables(study, columns, outcome)
    if cohort:
        frame = cohort.values.coded(frame, "cohort", cohort.labels.codes)
    frame = frame.with_columns(cohort=nw.col("cohort") if cohort else nw.lit(0), **stored)

    quantities = list(filter(None, (time, *(model.quantity for model in models.values()), count, weight)))
    gaps = {study.outcome: nw.col("status") < 0} | {one.name: one.value.is_null() for one in quantities}
    if cohort:
        gaps[cohort.values.column.name] = nw.col("cohort") < 0
    table = _survey(study, frame, quantities, list(gaps.values()), list(models.values()))
    kept = _kept(study, table, list(gaps), cohort.labels.levels if cohort else ())
    if len(kept.flow) > 2 or count:  # a filter that leaves every row would only slow each pass
        present = (amount.stored > 0 for amount in (count, weight) if amount)
        frame = frame.filter(~nw.any_horizontal(*gaps.values(), ignore_nulls=True), *present)
    cohorts: dict[str | None, int] = {None: 0}
    if cohort and kept.cohort:
        cohorts = {name: cohort.labels.levels.index(name) for name in kept.cohort.levels}
    spreads = {name: _spread(table, place) for place, name in enumerate(models)}
    return Checked(study, columns, frame, models, time, weight, cohorts, groups, kept.flow, spreads)


def _count(columns: Columns, name: str) -> Quantity:
    """Checked before the rest, whose checks count the patients."""
    count = replace(columns.quantity(name, counts, _FROM_ZERO), whole=True)
    columns.frame = columns.frame.with_columns(patients=count.value.fill_null(1.0))
    table = surveyed(columns.frame, [count], {})
    if len(table):
        counts(as_column(name, table["patients"]))  # their sum has a limit too
    return count


def _with_models(study: "Study", columns: Columns, frame: Frame) -> tuple[Frame, dict[str, Score]]:
    models = {}
    for name, scale in risk_scales(study).items():
        allowed, risk_of = _SCALES[scale]
        quantity = columns.quantity(name, partial(risks, scale=scale), allowed)
        models[name] = Score("risk", replace(quantity, falling=scale == "survival"), risk_of(quantity.value))
    for place, name in enumerate(study.test):
        results, code = columns.distinct(name), nw.col(f"test{place}")
        frame = results.coded(frame, f"test{place}", np.nan_to_num(yes_no(results.column), nan=-1))
        stored = nw.when(code >= 0).then(code.cast(nw.Float64))
        models[name] = Score("test", Quantity(name, stored, risks, (0.0, 1.0)), stored)
    return frame, models


def _survey(
    study: "Study", frame: Frame, quantities: list[Quantity], gaps: list[nw.Expr], models: list[Score]
) -> pa.Table:
    """One pass checks the numbers, counts each way of being incomplete, and sums the models' logits."""
    keys = {f"gap{place}": gap for place, gap in enumerate(gaps)}
    keys |= {"status": nw.col("status"), "cohort": nw.col("cohort"), "anyone": nw.col("patients") > 0}
    if study.weight:
        keys["weighs"] = nw.col("weight").fill_null(1.0) > 0
    totals = {"shortest": nw.col("time").min(), "longest": nw.col("time").max()} if study.time else {}
    for place, model in enumerate(models):
        logit, square = f"logit{place}", f"square{place}"
        frame = model.with_logit(frame, logit).with_columns((nw.col(logit) * nw.col(logit)).alias(square))
        keys[f"inside{place}"] = (model.risk > 0.0) & (model.risk < 1.0)
        totals |= {name: nw.col(name).sum() for name in (logit, square)}
    return surveyed(frame, quantities, keys, **totals)


def _spread(survey: pa.Table, place: int) -> float:
    inside = survey.filter(survey[f"inside{place}"])
    rows, total, squares = (
        np.sum(inside[name].to_numpy()) for name in ("rows", f"logit{place}", f"square{place}")
    )
    return float(np.sqrt(max(squares / rows - (total / rows) ** 2, 1e-8))) if rows else 1.0


def _kept(study: "Study", table: pa.Table, gaps: list[str], cohorts: tuple[str, ...]) -> Patients:
    """The survey's rows, through the same selection as in memory."""

    def twice(name: str, second: Any = None) -> Any:
        """Each row is split in two halves, one with its shortest time and one with its longest."""
        first = table[name].to_numpy()
        return np.concatenate([first, first if second is None else np.broadcast_to(second, first.shape)])

    half = np.asarray(table["patients"]) / 2
    patients = Patients(
        twice("status").astype(np.int8),
        {},
        time=twice("shortest", table["longest"].to_numpy()) if study.time else None,
        count=np.concatenate([half, half]),
        weight=twice("weighs").astype(np.float64) if study.weight else None,
        cohort=Labels(twice("cohort").astype(np.intp), cohorts) if cohorts else None,
    )
    flagged = {name: twice(f"gap{place}") for place, name in enumerate(gaps)}
    kept, left_out = complete(study, Origin.of_tally(twice("rows", 0)), patients, flagged)
    return with_flow(study, kept, [step("read", "", patients), *left_out])
