"""Planning a validation from Python."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bedside.analysis.sample_size import SampleSize


def sample_size(**keys: Any) -> "SampleSize":
    """The patients and events that a validation needs, by each criterion and by all of them.

    The keys are the flags of `bedside samplesize`, with underscores.

    >>> sample_size(prevalence=0.43, auc=0.77, oe_width=0.22, auc_width=0.1).patients
    423
    """
    from bedside.analysis import sample_size as analysis
    from bedside.study.planning import Plan

    plan = Plan.of(keys)
    if plan.censoring is None:  # The formulas compile nothing, and need not wait for numba's import.
        return analysis.sample_size(plan)
    from bedside.api.progress import compiling_logged

    with compiling_logged():
        return analysis.sample_size(plan)
