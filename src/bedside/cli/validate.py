"""`bedside validate`, `bedside report` and `bedside demo`."""

import shlex
from pathlib import Path
from typing import Any

import bedside
from bedside.cli.flags import with_flags
from bedside.cli.output import RESULTS, finish, wrote
from bedside.study import Presentation, Study


@with_flags(Study)
def validate(data_or_study: Path, /, *, out: Path = RESULTS, **keys: Any) -> int:
    """Validate models: print the verdict, and write the tables and reports.

    bedside validate men.csv --outcome cancer --risk psa --thresholds 0.1:0.4:0.01

    A list's flag repeats: --risk old --risk new. A table's entry: --harm.psa 0.01.
    Exit status: 2 wrong input, 3 a requirement not met, 4 one inconclusive.

    Parameters
    ----------
    data_or_study
        The file of patients, or a study file (.toml), whose keys the flags override.
    out
        The folder for the results. Only bedside's own earlier files there are replaced.
    """
    return finish(bedside.validate(data_or_study, **keys), out)


@with_flags(Presentation)
def demo(name: str = "support", /, *, out: Path = RESULTS, **keys: Any) -> int:
    """Run a bundled study, and leave its data and study file to edit.

    Parameters
    ----------
    name
        support, gbsg, rotterdam, mammography or drift. Any other word says what each shows.
    out
        The folder for the study and its results.
    """
    examples = bedside.examples
    finish(examples.run(name, **keys), out)
    study, command = examples.copy(name, out), examples.DEMOS[name].command
    again = ["bedside", command, study.as_posix(), *(["--out", out.as_posix()] if out != RESULTS else [])]
    print(f"Edit and run it again: {shlex.join(again)}")
    return 0


@with_flags(Presentation)
def report(results: Path, /, *, out: Path | None = None, **keys: Any) -> int:
    """Write reports from a saved result, without the patients' data.

    Parameters
    ----------
    results
        The folder that `bedside validate` wrote.
    out
        The folder for the reports, if not the same.
    """
    folder = out or results
    print(wrote(folder, bedside.load(results).report(folder, **keys)))
    return 0
