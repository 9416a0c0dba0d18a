"""One cohort at one horizon: its weights, markers and operating points, which its subgroups inherit."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bedside.analysis.estimate import Estimate, Group, Key
from bedside.analysis.evaluation import LARGE, Evaluation
from bedside.analysis.markers import ToRisk, marker_fit
from bedside.analysis.operating import add_out_of_bag, mark_chosen
from bedside.analysis.plan import CURRENT_PRACTICE, Plan, for_model
from bedside.data.patients import Patients
from bedside.errors import InputError
from bedside.measures.choosing import Cutoffs
from bedside.measures.model import Model, Shelf
from bedside.measures.pair import Pair
from bedside.stats.arrays import dot
from bedside.stats.rows import Rows
from bedside.stats.sample import Design, Sample

Done = Callable[[float], None]
_INHERITED = (
    *("plan", "name", "horizon", "names", "question"),
    *("design", "drawn_apart", "class_weights", "fits", "points", "apparent"),
)


class Level(NamedTuple):
    by: str
    name: str
    rows: Rows


def rows_of(patients: Patients) -> Rows:
    columns = {name: model.values for name, model in patients.models.items()}
    return Rows(patients.status, columns, patients.time, patients.count, patients.weight, patients.patient)


class Cohort:
    def __init__(
        self, plan: Plan, rows: Rows, name: str | None, horizon: float | None, chosen: dict[str, float] | None
    ) -> None:
        """`chosen` are the cut-offs that the development set chose, if this is another cohort."""
        self.plan, self.name, self.horizon = plan, name, horizon
        self.names = plan.horizons[horizon]
        self.question = plan.question
        self.rows = replace(rows, columns={n: rows.columns[n] for n in self.names if n in rows.columns})
        self.drawn_apart: tuple[float, float] | None = None
        self.class_weights: tuple[float, float] | None = None
        """Of a case and of a control, where those were drawn apart."""
        self.design: Design = "simple" if rows.weight is None else "weighted"
        self._set_design()
        self.fits: dict[str, ToRisk | None] = {
            name: marker_fit(self.rows, name, horizon, competing=self.question.competing)
            for name in self.names
            if plan.kinds[name] == "marker"
        }
        self.models = self._models(self.rows)
        """Those of the whole cohort."""
        self.cutoffs = self._choose() if chosen is None else chosen
        """The scores that rules chose as operating points; NaN where a rule found none."""
        self.apparent = list(self.cutoffs) if chosen is None else []
        self.points = self._points()
        thresholds = np.union1d(self.question.thresholds, list(self.points.values()))
        self.question = replace(self.question, thresholds=thresholds)
        for model in self.models.values():
            model.question = self.question

    def _set_design(self) -> None:
        rows, study = self.rows, self.plan.study
        if rows.cluster is not None:
            repeated = np.bincount(rows.cluster, rows.count).max() > 1
            self.rows = rows = rows if repeated else replace(rows, cluster=None)
        if study.prevalence is not None:
            prevalence = for_model(study.prevalence, str(self.name))
            case, count = rows.status == 1, np.ones(len(rows.status)) if rows.count is None else rows.count
            cases, controls = dot(count, case), dot(count, ~case)
            if not cases or not controls:
                where = f"the cohort {self.name!r}" if self.name else "the data"
                raise InputError(
                    f"`prevalence` reweights cases and controls, but {where} has no "
                    f"{'controls' if cases else 'cases'}. Check `outcome` and `event`, or leave it out."
                )
            self.class_weights = prevalence / cases, (1 - prevalence) / controls
            self.rows = replace(rows, weight=np.where(case, *self.class_weights))
            self.design, self.drawn_apart = "case_control", (cases, controls)
            if rows.cluster is not None:
                # Patients who ever have the event are numbered first, which subgroups then inherit.
                patient = np.unique(rows.cluster, return_inverse=True)[1]
                never = np.bincount(patient, case) == 0
                self.rows = replace(self.rows, cluster=np.argsort(np.argsort(never, kind="stable"))[patient])
                self.drawn_apart = float((~never).sum()), float(never.sum())
        if rows.cluster is not None:
            self.design = "clustered"

    def _sample(self, rows: Rows) -> Sample:
        # Only resamples depend on the order of the rows, and ordering them fully is dear.
        ordered = rows.merged(for_lots=True) if self.plan.study.bootstrap else rows.in_time_order()
        return Sample(ordered, self.horizon, self.design, self.drawn_apart)

    def _models(self, rows: Rows) -> dict[str, Model]:
        """Those whose predictions the rows hold."""
        sample, models = self._sample(rows), {}
        one_at_a_time = len(self.names) > 2 and sample.size >= LARGE and self.plan.study.bootstrap
        shelves: Callable[[str | None], Shelf] = lru_cache(1 if one_at_a_time else None)(lambda name: {})
        for name in (name for name in self.names if name in rows.columns):
            score = risk = sample.rows.columns[name]
            if name in self.fits:
                fit = self.fits[name]
                risk = fit(score) if fit else np.empty(0)
            harm = self.plan.study.harm.get(name, 0.0)
            kind = self.plan.kinds[name]
            models[name] = Model(name, kind, sample, self.question, score, risk, harm, shelves=shelves)
        return models

    def _choose(self) -> dict[str, float]:
        cutoffs = {}
        for name, model in self.models.items():
            rule = for_model(self.plan.study.operating_point, name)
            if isinstance(rule, str) and model.kind != "test":
                model.rule = rule
                cutoffs[name] = model[Cutoffs].of(rule)
        return cutoffs

    def _points(self) -> dict[str, float]:
        points = {}
        for name in self.names:
            point = self.cutoffs.get(name, for_model(self.plan.study.operating_point, name))
            if name in self.cutoffs and name in self.fits:
                # A cut-off flags high scores, which are the high risks only if the fit rises.
                fit = self.fits[name]
                point, higher = fit(np.array([point, np.inf])) if fit else (np.nan, np.nan)
                point = point if higher >= point else np.nan
            if isinstance(point, float) and not np.isnan(point):
                points[name] = float(point)
        return points

    def pairs(self, models: dict[str, Model]) -> list[Pair]:
        comparator, pairs = self.plan.comparator, []
        for name in models if comparator in models else ():
            own = self.points.get(name), self.points.get(comparator)
            places = None
            if None not in own and own[0] != own[1]:
                one, other = np.searchsorted(self.question.thresholds, np.array(own)).tolist()
                places = one, other
            if name != comparator:
                pairs.append(Pair(models[name], models[comparator], places))
        return pairs

    def reclassified(self) -> list[Pair]:
        """The pairs of the whole cohort, with rows that tell whom both flag."""
        return self.pairs(self.models)

    def whole(self, done: Done) -> Group:
        group = self._whole(done)
        for name, point in self.points.items():
            basis = "apparent" if name in self.apparent else ""
            group.estimates[Key("operating_point", name)] = Estimate(point, basis)
        return group

    def _whole(self, done: Done) -> Group:
        return self._evaluate(self.models, {}, done)

    def subgroup(self, level: Level) -> Group:
        return self._evaluate(
            self._models(level.rows), {"by": level.by, "level": level.name}, lambda share: None
        )

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets only what subgroups inherit, and not the cohort's patients."""
        return {name: getattr(self, name) for name in _INHERITED}

    def _without_predictions(self, sample: Sample, models: dict[str, Model]) -> list[Model]:
        """The sample itself, and then the default strategies."""
        study = self.plan.study
        defaults = [
            Model(name, "strategy", sample, self.question, rates=rates)
            for name, rates in (("treat_all", (1.0, 0.0)), ("treat_none", (0.0, 1.0)))
        ]
        everyone = Model(None, "sample", sample, self.question, rivals=(*models.values(), *defaults))
        if study.current_sensitivity is not None and study.current_specificity is not None:
            rates = study.current_sensitivity, study.current_specificity
            defaults.append(Model(CURRENT_PRACTICE, "outside", sample, self.question, rates=rates))
        return [everyone, *defaults]

    def _evaluate(self, models: dict[str, Model], where: dict[str, Any], done: Done) -> Group:
        study, pairs = self.plan.study, self.pairs(models)
        everyone, *defaults = self._without_predictions(models[self.names[0]].sample, models)
        evaluation = Evaluation([everyone, *models.values(), *defaults], pairs, self.plan.measures, study)
        choosing = [m for name, m in models.items() if m.rule and name in self.points and study.bootstrap]
        evaluation.resample([model[Cutoffs] for model in choosing], done)
        group = Group.of(everyone, {"cohort": self.name, "horizon": self.horizon} | where, self.points)
        group.estimates = evaluation.estimates()
        mark_chosen(group, self.apparent, pairs)
        for model in choosing:
            add_out_of_bag(group, evaluation.view(model), evaluation.suffix)
        return group
