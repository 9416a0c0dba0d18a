"""A result as users hold it: its tables, with their display, figures and files."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bedside.errors import InputError, listed
from bedside.result import Tables, saved
from bedside.result.folder import write_folder
from bedside.result.lookup import Estimate, one_estimate
from bedside.study import Presentation, Study
from bedside.study.files import user_path

if TYPE_CHECKING:
    from bedside.report.plots import Plots

Folder = str | PathLike[str]
DEFAULT_FOLDER = "bedside-results"


class Result(Tables):
    """What a validation found. Print it for the verdict; `estimates` has every number."""

    @property
    def plot(self) -> "Plots":
        """The figures. Each takes an optional `ax`, and returns the matplotlib axes that it drew on."""
        from bedside.report.plots import Plots

        return Plots(self)

    def get(
        self,
        measure: str,
        *,
        model: str | None = None,
        threshold: float | None = None,
        comparator: str | None = None,
        by: str | None = None,
        level: object = None,
        band: int | None = None,
        cohort: str | None = None,
        horizon: float | None = None,
    ) -> Estimate:
        """One row of `estimates`, as (estimate, lower, upper): `result.get("auc", model="new")`.

        It is the model's own value for everyone, unless `comparator` asks for a difference, `level` for a
        subgroup or `band` for a risk group. Other keys are needed only where several rows would fit.
        """
        where = {"cohort": cohort, "model": model, "comparator": comparator, "horizon": horizon}
        rest = {"by": by, "level": level, "band": band, "threshold": threshold}
        return one_estimate(self.estimates, measure, where | rest)

    def summary(self) -> str:
        """The verdict and the main figures, on one screen."""
        from bedside.report.summary import summary_text

        return summary_text(self)

    __repr__ = summary

    def _repr_html_(self) -> str:
        from bedside.report.summary import summary_html

        return summary_html(self)

    def save(self, out: Folder = DEFAULT_FOLDER, *, reports: bool = False) -> list[Path]:
        """Write the tables, for `bedside.load`, in place of any other result in that folder."""
        tables = saved.files_of(self)
        files = tables | (self._reports() if reports else {})
        return write_folder(out, files, result=saved.fingerprint(tables))

    def report(self, out: Folder = DEFAULT_FOLDER, **keys: Any) -> list[Path]:
        """Write reports. `audience`, `format`, `min_cell`, `about` and `labels` override the study's."""
        shown = replace(self, study=self._presented(keys))
        if "csv" in shown.study.format:
            return shown.save(out, reports=True)
        folder = user_path(out)
        if saved.holds_another(folder, self):
            raise InputError(
                f"{folder} holds another result, whose tables these reports would contradict. "
                "Choose another folder, or replace that result first with `save`."
            )
        result = saved.fingerprint(saved.files_of(self))
        return write_folder(folder, shown._reports(), result=result, keep_earlier=True)

    def _presented(self, keys: dict[str, Any]) -> Study:
        if fixed := sorted(keys.keys() & Study.model_fields.keys() - Presentation.model_fields.keys()):
            raise InputError(f"A report cannot change {listed(fixed)}. Run the study again with that key.")
        given = Presentation.of(keys).model_dump(exclude_unset=True)
        tables = {
            key: getattr(self.study, key) | value for key, value in given.items() if isinstance(value, dict)
        }
        return self.study.model_copy(update=given | tables)

    def _reports(self) -> dict[str, bytes]:
        if set(self.study.format) <= {"csv"}:
            return {}
        from bedside.report.files import report_files

        return report_files(self)


def load(folder: Folder = DEFAULT_FOLDER) -> Result:
    """Open a saved result. The patients' data are not needed."""
    return saved.read(user_path(folder), Result)
