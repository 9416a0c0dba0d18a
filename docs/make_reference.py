"""Write reference.md from the declarations of the keys, the measures and the tables: `make docs`."""
# ruff: noqa: E501

from itertools import groupby
from pathlib import Path

from bedside import metrics
from bedside.analysis.dictionary import every_entry
from bedside.cli.flags import default_of
from bedside.measures import MEASURES
from bedside.result import COLUMNS
from bedside.study import Study

INTRODUCTION = """# Reference

This page is generated from the declarations in the source by `make docs`.

## Commands

| command | Python | does |
| --- | --- | --- |
| `bedside validate DATA_OR_STUDY` | `validate`, `decision_curve`, `cross_validate`, `metrics` | a study |
| `bedside demo [NAME]` | `examples` | runs a bundled study, and leaves it to edit |
| `bedside report RESULTS` | `load`, `Result.save`, `Result.report` | [reports](reports.md) from a saved result |
| `bedside predict`, `recalibrate` | `Equation`, `recalibrate` | [equations](equations.md) |
| `bedside monitor` | `monitor` | [monitoring](monitoring.md) |
| `bedside samplesize` | `sample_size` | [sample size](sample-size.md) |

| exit status | meaning |
| --- | --- |
| 0 | done, and every requirement is met |
| 2 | the input is wrong, or the results cannot be written; nothing is. In Python, `bedside.InputError` |
| 3 | a requirement is not met, or no threshold meets the constraints (`Result.status`) |
| 4 | a requirement is inconclusive |
| 5 | a monitor alarms |

`--out` defaults to `bedside-results`. A run replaces the files that its `manifest.json` lists, all or none;
reports of the very same result stay.
It stops rather than overwrite any other file, or a Word or Excel report that has been edited.
`NUMBA_NUM_THREADS` limits the threads, and the worker processes that a study with many subgroups or sites starts.

## Keys

Each key is at once a key of a study file, a flag with dashes, and a Python keyword. A list's flag repeats
(`--risk old --risk new`), and a table's entry is `--harm.psa 0.01`. Flags override a study file, whose paths are
relative to it; `~` is the home folder. In a study file, keys stand above the first `[table]`. The other commands'
keys are on their own pages, and in their `--help`.
"""
MEASURES_TEXT = """
## Measures

A row with a `comparator` is the model's value minus the comparator's. Measures in bold are functions of
`bedside.metrics` too. With `measures`, those per band need `bands` to be given. [Methods](methods.md) has the
conventions and the intervals.
"""
DERIVED = """
Each threshold measure has an `out_of_bag_` twin at an operating point that a rule chose. Over sites, `auc`,
`oe_ratio` and `calibration_slope` have `pooled_`, `tau_` and `new_site_` twins.

## One number

`result.get(measure, ...)` gives one row of `estimates` as `(estimate, lower, upper)`, with NaN for what is empty.

```python
auc, lower, upper = result.get("auc", model="new")
result.get("net_benefit", model="new", threshold=0.2).estimate
result.get("auc", model="new", comparator="old")  # new minus old
result.get("auc", model="new", by="sex", level="female")
```

Its keywords are the table's columns. Without `comparator`, `level` or `band` it gives the model's own value for
everyone. `model`, `threshold`, `cohort`, `horizon` and `by` are needed only where several rows would fit. If no row
or several fit, an `InputError` names the keyword and its values. A row's `p_value` and `note` are in the table.

## Tables

Each is a pandas frame of the result, and a CSV file at full precision. A cell that does not apply is empty. No
table lists patients. `result.json` holds the format's version, the study, bedside's version and the data's hash.
"""
TABLES = {
    "estimates": "every number. `model` is empty for the sample's own; `by` and `level` are empty for everyone; "
    "`basis` is `apparent`, `out_of_bag` or `cross_validated`; `note` says why a value is empty or fragile",
    "curves": "`roc`, `precision_recall`, `calibration`, `calibration_certain`, `risks_events`, "
    "`risks_nonevents`, `incidence`, and each `band`'s edges; thinned, for whole cohorts",
    "reclassification": "the four cells of a model against its comparator, at each threshold",
    "requirements": "each claim's `status`; the `decisive` rows set the exit status",
    "findings": "the verdict, and all else that the reports put into words",
    "flow": "who was read, left out and analysed",
    "characteristics": "the columns of `describe`, by cohort",
    "models": "each model's kind, horizon, comparator and harm",
    "measures": "what each name in `estimates` means",
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n" + "".join(f"| {' | '.join(' '.join(cell.split()) for cell in line)} |\n" for line in lines)


def reference():
    fields = Study.model_fields
    keys = sorted(fields, key=lambda key: key not in Study.__annotations__)
    text = INTRODUCTION
    text += table(
        ["key", "meaning", "default"],
        [[f"`{k}`", fields[k].description, default_of(fields[k])] for k in keys],
    )
    text += MEASURES_TEXT
    entries = [{**vars(measure), "measure": measure.name} for measure in MEASURES]
    entries += [every_entry()[name] for name in ("operating_point", "heterogeneity")]
    families = list(dict.fromkeys(entry["family"] for entry in entries))
    entries.sort(key=lambda entry: families.index(entry["family"]))
    for family, some in groupby(entries, lambda entry: entry["family"]):
        rows = []
        for entry in some:
            name = entry["measure"]
            shown = f"**`{name}`**" if hasattr(metrics, name) and entry["per"] != "band" else f"`{name}`"
            per = "" if entry["per"] == "model" else entry["per"]
            rows.append([shown, f"{entry['label']}. {entry['definition']}", per, entry.get("better") or ""])
        text += f"\n### {family.capitalize()}\n" + table(["measure", "definition", "per", "better"], rows)
    rows = [[f"`{name}`", TABLES[name], ", ".join(layout)] for name, layout in COLUMNS.items()]
    return text + DERIVED + table(["table", "holds", "columns"], rows)


if __name__ == "__main__":
    (Path(__file__).parent / "reference.md").write_text(reference(), encoding="utf-8")
