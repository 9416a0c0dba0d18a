"""One number from arrays, in scikit-learn's order: `auc(outcome, risk)`.

Every function has the signature of `Metric`, and returns NaN where its measure is undefined. Those that
depend on a threshold take `threshold` too, and flag a patient where risk >= threshold. They all work in
`sklearn.metrics.make_scorer`; for intervals and comparisons, use `bedside.validate`.

>>> from bedside import metrics
>>> metrics.auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
0.75
>>> metrics.net_benefit([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], threshold=0.2)
0.4375
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bedside.data import from_arrays
from bedside.errors import InputError
from bedside.measures import MEASURES, Measure
from bedside.measures.cutoffs import has_constraints
from bedside.measures.declaration import is_binary, is_timed
from bedside.measures.model import Model, Question, View
from bedside.stats.areas import plain_auc
from bedside.stats.rows import Rows
from bedside.stats.sample import Sample
from bedside.study.scoring import Scoring

_DEFAULTS = Scoring.model_construct()


class Metric:
    """A measure as a function of arrays."""

    def __init__(self, measure: Measure) -> None:
        self._measure, self.__name__ = measure, measure.name
        self.__doc__ = f"{measure.label}. {measure.definition}"

    def __reduce__(self) -> str:
        return self.__name__  # To another process it goes by its name, as a function does.

    def __repr__(self) -> str:
        return f"bedside.metrics.{self.__name__}"

    def __call__(
        self,
        outcome: ArrayLike,
        risk: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        time: ArrayLike | None = None,
        horizon: float | None = None,
        event: object = None,
        censored: object = (),
        competing: object = (),
        **keys: Any,
    ) -> float:
        """`keys` are `threshold`, `harm`, `cost_missed`, `cost_false_alarm` and `bands`, where they apply."""
        name, measure = self.__name__, self._measure
        scoring = Scoring.of(keys) if keys else _DEFAULTS
        patients = from_arrays(
            outcome,
            risk,
            kind="marker" if measure.ranks_only else "risk",
            time=time,
            horizon=horizon,
            sample_weight=sample_weight,
            event=event,
            censored=censored,
            competing=competing,
        )
        if name == "auc" and time is None and sample_weight is None:
            scores = patients.models["risk"].values
            if scores.min() >= 0 and scores.max() <= 1:
                return plain_auc(patients.status.view(np.bool_), scores)
        rows = Rows(
            patients.status, {0: patients.models["risk"].values}, patients.time, weight=patients.weight
        )
        sample = Sample(rows.in_time_order(), horizon, "simple" if sample_weight is None else "weighted")
        values = sample.rows.columns[0]
        threshold = scoring.threshold
        if measure.per == "threshold" and threshold is None:
            # A classifier's 0s and 1s need no threshold, unless that sets an exchange rate.
            weighs = measure.family == "clinical value" and name != "expected_cost"
            if weighs or not ((values == 0) | (values == 1)).all():
                raise InputError(f"`{name}` depends on the threshold. Give one, such as `threshold=0.1`.")
        question = Question(
            np.array([0.5 if threshold is None else threshold]),
            np.nan,
            scoring.bands,
            bool(np.size(np.asarray(competing))),
            scoring.costs,
        )
        model = Model(name, "risk", sample, question, values, values, scoring.harm)
        if not measure.applies(model):
            outcomes: dict[object, str] = {is_timed: "`time` and `horizon`", is_binary: "a binary outcome"}
            needs = outcomes.get(measure.applies, "`cost_missed` and `cost_false_alarm`")
            raise InputError(f"`{name}` needs {needs}.")
        with np.errstate(all="ignore"):
            return float(measure.compute(View(model)).item())


def _is_one_number(measure: Measure) -> bool:
    """Of one model's risks, with no comparator, resamples or constraints."""
    own = "risk" in measure.kinds or measure.name == "observed_risk"
    alone = measure.per != "band" and measure.compared != "only" and measure.resampling != "summary"
    return own and alone and measure.applies is not has_constraints


globals().update({measure.name: Metric(measure) for measure in MEASURES if _is_one_number(measure)})

if TYPE_CHECKING:

    def __getattr__(name: str) -> Metric: ...
