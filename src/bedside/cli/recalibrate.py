"""`bedside recalibrate`."""

from pathlib import Path
from typing import Any

import bedside
from bedside.cli.flags import with_flags
from bedside.study.recalibration import Update


@with_flags(Update)
def recalibrate(data_or_study: Path, /, *, out: Path, **keys: Any) -> int:
    """Update a model to new patients: write its new equation, and show before and after.

    Parameters
    ----------
    data_or_study
        The file of patients, or a study file (.toml), whose keys the flags override.
    out
        The equation file to write (.toml). Only an earlier, unedited update of the same name is replaced.
    """
    # Only the summary is shown, and its own measures are added to any that are named.
    update = bedside.recalibrate(data_or_study, **{"measures": "net_benefit"} | keys)
    summary = update.summary()
    print(summary, f"Wrote {update.save(out)}: the model {update.equation.name!r}.", sep="\n")
    return 0
