"""What a tally gives exactly, what it gives closely enough, and what it cannot give."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bedside.errors import InputError
from bedside.measures import Measure, declared
from bedside.measures.declaration import CHOSEN
from bedside.measures.model import Model, View
from bedside.study import Study

ACCURACY = 1e-4
FROM_A_TALLY = f"From a tally of risks in narrow cells, to within {ACCURACY:.4f}."
NO_CUTOFF = "a tally cannot give a cut-off, which is one patient's own risk"
TOO_COARSE = f"the tally's cells are too wide to give it to within {ACCURACY:.4f}"
NO_JOINT_TALLY = "a tally of all the models together, at every threshold, has too many cells"
_IN_MEMORY = "or load the data, or a sample of it, into memory"
_EXACT = frozenset(["mean_risk", "oe_ratio", "discrimination_slope", "idi", "ece", "hosmer_lemeshow"])
"""Of the measures of a whole model: those that need only the sums of risks, by outcome and by band."""
BY_WEIGHTS = frozenset(["average_precision", "ici", "e50", "e90", "emax"])
"""These need narrow cells, and use the times only to weight for censoring."""
_SMOOTH = (
    "brier",
    "scaled_brier",
    "log_loss",
    "calibration_intercept",
    "calibration_slope",
    "spiegelhalter_z",
)
_ALLOWED = dict.fromkeys(_SMOOTH, 1.5) | {"average_precision": 0.8}
"""The change in cells twice as wide that is allowed, in units of `ACCURACY`. It is a half unless given here:
an error that is in proportion to the width equals that change, and a difference has two models' errors.
A smooth measure's error goes with the width's square, so is a third of the change. Wide cells lower every
model's average precision, so those errors do not add up."""


def refuse_untallied(study: Study) -> None:
    """Refuse the keys that need each patient's own row."""
    points = study.operating_point
    rules = [p for p in (points.values() if isinstance(points, dict) else [points]) if isinstance(p, str)]
    choosing = "a cut-off is chosen among the patients' own risks", "Give `operating_point` as a risk"
    reasons = {
        "patient": ("its cells do not tell patients apart", "Keep one row per patient in the query"),
        "marker": ("its risks come from a fit to every value", "Give its risks as a `risk` column"),
        "equation": ("it needs each patient's predictors", "Compute its risks in the query, as a `risk`"),
        "sheet": ("only a workbook has sheets", "Leave it out"),
    }
    refused = {f"`{key}`": reason for key, reason in reasons.items() if getattr(study, key)}
    refused |= {f"The `operating_point` rule `{rule}`": choosing for rule in rules}
    refused |= {f"`{key}`": (choosing[0], "State it in `require`") for key in study.constraints}
    for what, (why, mend) in refused.items():
        raise InputError(f"{what} cannot be used with a tally: {why}. {mend}, {_IN_MEMORY}.")


def is_exact(name: str) -> bool:
    return name in _EXACT or declared(name).per != "model" or declared(name).family == "sample"


def left_empty(measure: Measure, reason: str, study: Study) -> Measure:
    """The measure as undefined for that reason; refused if the study asks for it by name."""
    for key, names in (("measures", study.measures), ("require", [c.measure for c in study.requirements])):
        if measure.name in names:
            raise InputError(f"`{key}` names `{measure.name}`, but {reason}. Leave it out, {_IN_MEMORY}.")

    def nothing(view: View) -> np.typing.NDArray[np.float64]:
        rows = len(view.model.question.thresholds) if measure.per == "threshold" else 1
        return np.full((rows, 1), np.nan)

    return replace(
        measure,
        compute=nothing,
        undefined=reason,
        resampling=None,
        closed=lambda model: None,
        closed_difference=lambda pair: None,
    )


class Binned(NamedTuple):
    """A model in a tally's cells, and in cells twice as wide unless it is exact."""

    model: Model
    wider: Model | None

    def excess(self, measure: Measure) -> float:
        """The measure's error, as told by its change in the wider cells, over the error that is allowed."""
        change = abs(_value(measure, self.model) - _value(measure, self.wider or self.model))
        return change / (ACCURACY * _ALLOWED.get(measure.name, 0.5))


def _value(measure: Measure, model: Model) -> float:
    return float(measure.compute(View(model)).item())


def within_reach(measures: list[Measure], fine: Binned, finest: Binned | None, study: Study) -> list[Measure]:
    """The measures, with those left empty that this model's tallies cannot give.

    `finest` has narrower cells, and weights in place of times. It gives the estimates that `fine` cannot.
    """
    model = fine.model

    def judged(measure: Measure) -> Measure:
        if is_exact(measure.name) or model.kind not in measure.kinds or not measure.applies(model):
            return measure
        if measure.family == CHOSEN:
            return left_empty(measure, NO_CUTOFF, study)
        if not fine.excess(measure) > 1:
            return measure
        if finest and measure.name in BY_WEIGHTS and finest.excess(measure) <= 1:
            shift = _value(measure, finest.model) - _value(measure, model)
            return replace(
                measure,
                compute=lambda view: measure.compute(view) + shift,
                doubted=lambda model: measure.doubted(model) + shift,
            )
        return left_empty(measure, TOO_COARSE, study)

    return [judged(measure) for measure in measures]
