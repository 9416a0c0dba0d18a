"""A whole study: each cohort at each horizon, whole and in its subgroups, into the result's tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bedside.analysis.across import heterogeneity, pooled, within
from bedside.analysis.characteristics import characteristics_of
from bedside.analysis.cohort import Cohort, Done, Level, rows_of
from bedside.analysis.curves import curves_of, reclassification_of
from bedside.analysis.dictionary import dictionary_of
from bedside.analysis.estimate import Group
from bedside.analysis.evaluation import LARGE, WORTH_THREADS
from bedside.analysis.findings import findings_of
from bedside.analysis.plan import Plan, for_model
from bedside.analysis.requirements import requirements_of
from bedside.analysis.sharing import each_group
from bedside.data.patients import Labels, Patients, Step
from bedside.errors import InputError
from bedside.result import COLUMNS, Part, frame
from bedside.stats.arrays import Ints
from bedside.stats.compiled import in_parallel
from bedside.study import Study


def _members(codes: Ints, levels: tuple[str, ...]) -> dict[str, Ints]:
    """The rows of each level that has any."""
    order = np.argsort(codes.astype(np.int16 if len(levels) < 2**15 else np.intp), kind="stable")
    split = np.split(order, np.cumsum(np.bincount(codes, minlength=len(levels)))[:-1])
    return {level: rows for level, rows in zip(levels, split, strict=True) if len(rows)}


def members_of(patients: Patients) -> dict[str | None, Any]:
    """The rows of each cohort."""
    return dict(_members(*patients.cohort).items()) if patients.cohort else {None: slice(None)}


def analyse(study: Study, patients: Patients, done: Done = lambda share: None) -> dict[str, pd.DataFrame]:
    """The tables, by name. `done` is told of each share of the work as it is finished."""
    plan = Plan(study, {name: model.kind for name, model in patients.models.items()})
    everyone, cohorts, tables = rows_of(patients), members_of(patients), Tabulation(plan)
    work = len(patients.status) * len(plan.horizons) * (1 + len(patients.groups))

    def done_with(rows: int, share: float = 1) -> None:
        done(share * rows / work)

    chosen: dict[float | None, dict[str, float]] = {}
    with np.errstate(all="ignore"):  # what is undefined is NaN, and the tables say why
        for name, members in cohorts.items():
            rows = everyone if name is None else everyone.take(members)
            labels = {by: Labels(codes[members], levels) for by, (codes, levels) in patients.groups.items()}
            for horizon in plan.horizons:
                cohort = Cohort(plan, rows, name, horizon, chosen.get(horizon))
                if study.development or study.split_date:
                    chosen[horizon] = cohort.cutoffs
                tables.add_whole(cohort, cohort.whole(partial(done_with, len(rows.status))))
                groups = _subgroups(cohort, labels, done_with)
                for by in labels:
                    tables.add_levels(cohort, by, [group for group in groups if group.where["by"] == by])
        return tables.finished(patients.flow, list(characteristics_of(patients, cohorts)))


def _subgroups(cohort: Cohort, labels: dict[str, Labels], done_with: Callable[[int], None]) -> list[Group]:
    members = {(by, level): rows for by in labels for level, rows in _members(*labels[by]).items()}
    sizes = {group: len(rows) for group, rows in members.items()}
    return each_group(
        sizes,
        lambda group: Level(*group, cohort.rows.take(members[group])),
        cohort.subgroup,
        lambda group: done_with(sizes[group]),
    )


class Tabulation:
    """Gathers the groups' estimates, and draws from them the curves, findings and requirements."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.parts: dict[str, list[Part]] = defaultdict(list)
        self.groups: list[Group] = []

    def add_whole(self, cohort: Cohort, group: Group) -> None:
        parts, measures = self.parts, {measure.name for measure in self.plan.measures}
        models = cohort.models.values()
        large = WORTH_THREADS <= next(iter(models)).sample.size < LARGE and not self.plan.study.measures
        drawn = in_parallel(lambda model: list(curves_of(model, measures)), models, worthwhile=large)
        curves = dict(zip(cohort.models, drawn, strict=True))
        self.groups.append(group)
        parts["estimates"] += group.parts()
        parts["curves"] += [
            group.where | {"model": name, **curve} for name in curves for curve in curves[name]
        ]
        parts["findings"] += [group.where | {**finding} for finding in findings_of(cohort, group, curves)]
        for pair in cohort.reclassified() if "nri_events" in measures else ():
            names = {"model": pair.model.name, "comparator": pair.comparator.name}
            parts["reclassification"] += [
                group.where | names | {**cell} for cell in reclassification_of(pair)
            ]

    def add_levels(self, cohort: Cohort, by: str, levels: list[Group]) -> None:
        parts, study = self.parts, self.plan.study
        where = {"cohort": cohort.name, "horizon": cohort.horizon, "by": by}
        self.groups += levels
        for level in levels:
            parts["estimates"] += level.parts()
        parts["findings"] += within(levels, cohort.names, study.confidence)
        for name in cohort.names:
            tests, findings = heterogeneity(levels, name, study.confidence)
            across = [*tests, *(pooled(levels, name, study.confidence) if by == study.site else ())]
            parts["estimates"] += [where | {"model": name, **row} for row in across]
            parts["findings"] += [where | {"model": name, **finding} for finding in findings]

    def finished(self, flow: Sequence[Step], characteristics: list[Part]) -> dict[str, pd.DataFrame]:
        parts = self.parts
        if not parts["estimates"]:
            raise InputError(
                "None of the `measures` applies to this study's outcome and models. Choose others, or add "
                "the `time`, costs, constraints or resamples that they need."
            )
        parts["requirements"] = requirements_of(self.plan, self.groups)
        parts["characteristics"] = characteristics
        parts["flow"] = [step._asdict() for step in flow]
        parts["models"] = list(_models(self.plan))
        parts["measures"] = dictionary_of({part["measure"] for part in parts["estimates"]})
        return {name: frame(layout, parts[name]) for name, layout in COLUMNS.items()}


def _models(plan: Plan) -> Iterator[Part]:
    for name, kind in plan.kinds.items():
        horizon = for_model(plan.study.horizon, name)
        compared = name != plan.comparator and plan.comparator in plan.horizons[horizon]
        comparator, harm = plan.comparator if compared else None, plan.study.harm.get(name, 0)
        yield {"model": name, "kind": kind, "horizon": horizon, "comparator": comparator, "harm": harm}
