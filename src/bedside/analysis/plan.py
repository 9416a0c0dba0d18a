"""What a study asks for, checked against its models and the measures that exist."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from bedside.data.patients import Kind
from bedside.errors import InputError, suggestion
from bedside.measures import MEASURES, Measure, declared
from bedside.measures.model import Question
from bedside.stats.intervals import normal_quantile
from bedside.study import Study

CURRENT_PRACTICE = "current_practice"


def for_model(setting: Any, model: str) -> Any:
    """The value of a key that is either one for all models or a table by model."""
    return setting.get(model) if isinstance(setting, dict) else setting


def _source(name: str) -> str:
    """The measure from which a row such as `pooled_auc` is derived."""
    return re.sub("^(pooled|tau|new_site|out_of_bag)_", "", name)


@dataclass(frozen=True)
class Plan:
    study: Study
    kinds: dict[str, Kind]
    """Of the models, by name."""

    def __post_init__(self) -> None:
        self._check_models()
        self._check_rules()
        self._check_measures()

    @property
    def comparator(self) -> str:
        return self.study.comparator or next(iter(self.kinds))

    @property
    def judged(self) -> list[str]:
        """Every model but the comparator; or the comparator, if it is alone."""
        return [name for name in self.kinds if name != self.comparator] or [self.comparator]

    @property
    def horizons(self) -> dict[float | None, list[str]]:
        """The models that are judged at each horizon."""
        horizons: dict[float | None, list[str]] = {}
        for name in self.kinds:
            horizons.setdefault(for_model(self.study.horizon, name), []).append(name)
        return horizons

    @property
    def measures(self) -> list[Measure]:
        """Those asked for, and those that requirements rest on. Not cached: they cannot be pickled."""
        if not self.study.measures:
            return MEASURES
        needed = {*map(_source, self.study.measures), *(claim.measure for claim in self.study.requirements)}
        if self.study.subgroups or self.study.site or self.study.period or self.study.cohort:
            needed |= {"n", "patients"}  # which tell reports the groups that are too small to show
        asked = [measure for measure in MEASURES if measure.name in needed]
        # `n` and the like are also measures of each band, which are dear and must be asked for.
        banded = "bands" in self.study.model_fields_set
        return [measure for measure in asked if banded or measure is declared(measure.name)]

    @property
    def question(self) -> Question:
        study, constraints = self.study, self.study.constraints
        if study.volume and "max_false_alarms" in constraints:
            constraints["max_false_alarms"] *= 12 / study.volume
        thresholds, z = np.array(study.curve_thresholds), normal_quantile(study.confidence)
        asked = {measure.name for measure in self.measures if measure.resampling}
        return Question(thresholds, z, study.bands, bool(study.competing), study.costs, constraints, asked)

    def _check_models(self) -> None:
        study = self.study
        named = {"comparator": [self.comparator]}
        for key in ("harm", "horizon", "operating_point"):
            table = getattr(study, key)
            named[key] = list(table) if isinstance(table, dict) else []
        for key, names in named.items():
            for name in names:
                if name not in self.kinds:
                    raise InputError(
                        f"`{key}` names {name!r}, which is not a model. {suggestion(name, self.kinds)}"
                    )
        if isinstance(study.horizon, dict) and None in self.horizons:
            raise InputError(
                f"`horizon` has no entry for {self.horizons[None][0]!r}. Give each model its horizon."
            )
        if study.current_sensitivity is not None and CURRENT_PRACTICE in self.kinds:
            raise InputError(
                f"{CURRENT_PRACTICE!r} is the name for `current_sensitivity`'s rows. Rename the column."
            )

    def _check_rules(self) -> None:
        study = self.study
        for name, kind in self.kinds.items():
            point = for_model(study.operating_point, name)
            if point == "min_cost" and study.cost_missed is None:
                raise InputError("The rule `min_cost` needs `cost_missed` and `cost_false_alarm`.")
            if point in ("constrained", "confident") and not study.constraints:
                raise InputError(f"The rule `{point}` needs a constraint, such as `min_sensitivity`.")
            if isinstance(point, str) and kind == "test" and isinstance(study.operating_point, dict):
                raise InputError(
                    f"{name!r} is a yes/no test, with no cut-off to choose. Give it a risk as its point."
                )

    def _check_measures(self) -> None:
        study, names = self.study, list(dict.fromkeys(measure.name for measure in MEASURES))
        for key, wanted in (
            ("measures", [*map(_source, study.measures)]),
            ("require", [c.measure for c in study.requirements]),
        ):
            for name in wanted:
                if name not in names:
                    raise InputError(
                        f"`{key}` names {name!r}, which is not a measure. {suggestion(name, names)}"
                    )
        for claim in study.requirements:
            measure = declared(claim.measure)
            low, high = (-np.inf, np.inf) if measure.compared == "only" else measure.bounds
            if not low <= claim.bound <= high:
                raise InputError(
                    f"`require` has {claim.text!r}, but `{measure.name}` lies between {low:g} and {high:g}. "
                    "Write 95% as 0.95."
                )
            if measure.per == "band":
                raise InputError(
                    f"`require` has {claim.text!r}, a measure of each band. Use `oe_ratio` or `ece`."
                )
            for name in self.judged if measure.per == "threshold" else ():
                fixed = self.kinds[name] == "test" and measure.family == "classification"
                if not fixed and for_model(study.operating_point, name) is None:
                    raise InputError(
                        f"`require` has {claim.text!r}, which depends on the threshold. "
                        f"Give the `operating_point` of {name!r}."
                    )
