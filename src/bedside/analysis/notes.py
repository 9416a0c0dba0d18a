"""Why an estimate is undefined or fragile, and what it rests on."""

import numpy as np

from bedside.analysis.estimate import FEW, Estimate
from bedside.measures import Measure
from bedside.measures.bands import Bands
from bedside.measures.counts import Cells
from bedside.measures.declaration import CHOSEN
from bedside.measures.model import Model
from bedside.stats.arrays import Bools

UNFITTED = (
    "the marker gives no risk: its fit finds no optimum, as when it separates the outcomes or has an "
    "extreme value, such as a code for missing"
)
UNREACHED = "the last patient of a group is censored before the horizon, so that group's risk is unknown"
THIN = f"Rests on a group with fewer than {FEW} patients followed to the horizon."


def explain(estimate: Estimate, measure: Measure, models: tuple[Model, ...], *, unfitted: bool) -> None:
    """Add the notes and the basis of a model's rows, or of the difference between two models'."""
    if not measure.ranks_only and any(model.kind == "marker" for model in models):
        estimate.basis = "apparent"
    if measure.family == CHOSEN:
        estimate.basis = "apparent"
    undefined = np.isnan(estimate.value)
    if unfitted:
        estimate.remark(undefined, f"Undefined because {UNFITTED}.")
        return
    if models[0].sample.settled and measure.name not in ("n", "events", "followed", "mean_risk", "flagged"):
        unknown, thin = np.logical_or.reduce([_follow_up(measure, model) for model in models])
        estimate.remark(undefined & unknown, f"Undefined because {UNREACHED}.")
        estimate.remark(thin & ~undefined, THIN)
        undefined &= ~unknown
    estimate.remark(undefined, f"Undefined because {measure.undefined}.")
    if len(models) == 1 and (note := measure.note(models[0])):
        estimate.remark(True, note)
    if models[0].kind == "outside":
        estimate.remark(True, "An outside figure, from the stated sensitivity and specificity.")


def _follow_up(measure: Measure, model: Model) -> Bools:
    """For each row: is the risk of a group that it uses unknown? Does it rest on few patients?"""
    sample = model.sample
    if measure.per == "band":
        bands = model[Bands]
        thin = (bands.total(sample.followed) < FEW) & (bands.total(sample.lost) > 0)
        return np.stack([np.isnan(bands.groups.cases), thin])
    if measure.per == "threshold" and len(model.score):
        cells = model[Cells]
        per_side = np.isnan(cells.groups.cases), (cells.followed < FEW) & (cells.lost > 0)
        return np.stack([cells.flagged_side(side) | cells.other_side(side) for side in per_side])
    return np.array([[not sample.reaches_horizon], [sample.followed.sum() < FEW]])
