"""`bedside predict`."""

from pathlib import Path

from bedside.study.files import user_path


def predict(
    equation: Path,
    data: Path,
    /,
    *,
    out: Path,
    horizon: float | None = None,
    column: str | None = None,
    sheet: str | None = None,
) -> int:
    """Write the data again, with each patient's risk from a published equation.

    Parameters
    ----------
    equation
        The equation file (.toml).
    data
        The file of patients.
    out
        The file to write, ending in .csv or .tsv. Only an earlier file with the same header is replaced.
    horizon
        The time to predict for, in the equation's unit, where it has several.
    column
        The name of the new column, if not the equation's.
    sheet
        The workbook's sheet, where more than one has the columns.
    """
    import numpy as np

    from bedside.data import read_table
    from bedside.data.equation import Equation
    from bedside.data.equation.output import write_with_risks

    model = Equation.load(equation)
    table = read_table(data, model.columns, sheet, whole=True)
    risks, name = model.from_table(table, horizon), column or model.name
    write_with_risks(table, name, risks, user_path(out))

    gaps = np.isnan(risks)
    by = f" by {horizon or model.times[0]:g} {model.time_unit or ''}".rstrip() if model.times else ""
    print(f"Wrote {out}: {table.size:,} row{'s' * (table.size > 1)}, with the risk{by} as {name!r}.")
    if not gaps.all():
        known = risks[~gaps]
        print(f"Risks run from {known.min():.3g} to {known.max():.3g}, with a mean of {known.mean():.3g}.")
    if gaps.any():
        print(f"An input is missing in {table.origin.where(gaps)}, so the risk there is empty.")
    if not model.checks:
        print("The equation has no [[check]], so nothing has tested it. Add a worked example from its paper.")
    return 0
