"""Each tallied cohort at each horizon, whole and in its subgroups, into the result's tables."""

from functools import partial

import numpy as np
import pandas as pd

from bedside.analysis.characteristics import characteristics_of
from bedside.analysis.cohort import Done
from bedside.analysis.plan import Plan
from bedside.analysis.tallied.cohort import TalliedCohort
from bedside.analysis.tallied.limits import FROM_A_TALLY, refuse_untallied
from bedside.analysis.validation import Tabulation, members_of
from bedside.data.engine import check, opened
from bedside.study import Study


def analyse_tallies(study: Study, source: object, done: Done) -> tuple[dict[str, pd.DataFrame], str]:
    """The tables by name, and the digest of the tallies, for a lazy frame or a folder."""
    refuse_untallied(study)
    with opened(source) as frame, np.errstate(all="ignore"):
        data = check(study, frame)
        plan = Plan(study, {name: model.kind for name, model in data.models.items()})
        work = data.flow[-1].patients * len(plan.horizons) * (1 + len(data.groups))
        tables = Tabulation(plan)
        for name in data.cohorts:
            for horizon in plan.horizons:
                cohort = TalliedCohort(plan, data, name, horizon)
                whole = cohort.whole(partial(lambda n, share: done(share * n / work), cohort.patients))
                tables.add_whole(cohort, whole)
                for by in data.groups:
                    tables.add_levels(cohort, by, list(cohort.levels(by, lambda n: done(n / work))))
        described = map(data.described, study.describe)
        characteristics = [part for one in described for part in characteristics_of(one, members_of(one))]
        found = tables.finished(data.flow, characteristics)
    _mark_summaries(found["estimates"])
    return found, data.digest()


def _mark_summaries(estimates: pd.DataFrame) -> None:
    """What is pooled or tested across levels is inexact wherever the levels' estimates are."""
    across = estimates.measure.str.fullmatch("(pooled|tau|new_site)_(auc|calibration_slope)|heterogeneity")
    inexact = estimates.note.str.contains(FROM_A_TALLY, regex=False, na=False)
    rows = across & estimates.estimate.notna() & estimates.by.isin(estimates.by[inexact].dropna())
    notes = "From the groups' tallies. " + estimates.note[rows].fillna("")
    estimates.loc[rows, "note"] = notes.str.strip()
