"""What is described but raises no alarm: each period's performance and activity, and the baseline."""

from collections.abc import Iterator

import numpy as np

from bedside.analysis.cohort import Cohort
from bedside.analysis.monitoring.watched import Watched
from bedside.analysis.plan import Plan
from bedside.result import Part
from bedside.stats.arrays import ratio, sums_by
from bedside.stats.rows import Rows

_ALWAYS = ("n", "events", "observed_risk", "mean_risk", "oe_ratio")
_AT_THRESHOLDS = ("sensitivity", "ppv", "net_benefit")
_UNTREATED = "Of the untreated alone, who are not like all patients."


def performance(model: Watched) -> Iterator[Part]:
    """Rows of `estimates`, as a validation of each period's judged patients would give them."""
    study, name, stream = model.study, model.name, model.stream
    thresholds = study.thresholds or (() if model.point is None else (model.point,))
    alone = {
        "measures": _ALWAYS + _AT_THRESHOLDS * bool(thresholds),
        "thresholds": thresholds,
        "operating_point": model.point,
        "harm": {name: study.harm.get(name, 0.0)},
        "require": (),
    }
    plan = Plan(study.model_copy(update=alone), {name: "risk"})
    rows = Rows(stream.y.view(np.int8), {name: model.risk})
    edges = np.searchsorted(stream.period, np.arange(len(model.log.calendar.names) + 1))
    for period in np.flatnonzero(np.diff(edges)):
        cohort = Cohort(plan, rows.take(np.arange(edges[period], edges[period + 1])), None, None, None)
        for key, estimate in cohort.whole(lambda share: None).estimates.items():
            if key.model in (None, name) and not key.per_band and key.measure in plan.study.measures:
                estimate.remark(bool(study.treated), _UNTREATED)
                where = {"by": study.date, "level": model.log.calendar.names[period], "measure": key.measure}
                yield where | estimate.columns()


def activity(model: Watched) -> Part:
    """Of every patient so far, treated or not, whatever is known of the outcome."""
    log, names = model.log, model.log.calendar.names
    period, risk = log.period[model.predicted], log.patients.models[model.name].values[model.predicted]
    patients, predicted = (np.bincount(rows, minlength=len(names)) for rows in (log.period, period))
    part = {
        "period": np.array(names, object),
        "patients": patients,
        "missing_predictions": ratio(patients - predicted, patients),
        "mean_risk": ratio(sums_by(period, risk, len(names)), predicted),
    }
    if model.point is not None:
        part["flagged"] = ratio(sums_by(period, risk >= model.point, len(names)), predicted)
    if model.study.treated:
        part["treated"] = ratio(sums_by(log.period, log.treated, len(names)), patients)
    return part


def accepted(model: Watched) -> Iterator[Part]:
    """The baseline's events beside the model's own expectation: the error that is accepted."""
    rows, risk = model.stream.take(model.in_baseline), model.risk[model.in_baseline]
    patients, events, predicted = (rows.by_group(values, len(model.groups)) for values in (1.0, rows.y, risk))
    for group in np.flatnonzero(patients).tolist():
        yield model.where(group) | {
            "patients": patients[group],
            "events": events[group],
            "predicted": predicted[group],
        }
