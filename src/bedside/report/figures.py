"""The reports' figures. Each is made once, and drawn only when a report or a file needs it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from matplotlib.figure import Figure as Drawing

from bedside.report import style
from bedside.report.blocks import Figure, Width
from bedside.report.plots.calibration import Calibration
from bedside.report.plots.captions import words_of
from bedside.report.plots.chart import Chart, fill
from bedside.report.plots.discrimination import PrecisionRecall, Roc
from bedside.report.plots.forest import MOST_NAMED, Forest
from bedside.report.plots.patients import Patients
from bedside.report.plots.risks import EventsByBand, Incidence, Risks
from bedside.report.plots.scope import NothingToDrawError, Scope, horizon_of, judged_first
from bedside.report.plots.thresholds import DecisionCurve, Difference, Measures
from bedside.report.plots.trend import Trend
from bedside.report.reading import Reading

MOST_TOGETHER = 6
"""Models, or cohorts, in one figure."""
MOST_IN_GROUPS = 3
"""Models in one forest plot or trend."""
PAGE_ROWS = 48


class Figures:
    """A method in the singular gives a figure of one model, or None where there is nothing to show. One in
    the plural gives a list, in which models of one horizon share a figure. Without cohorts, `cohort` is None.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.featured = judged_first(reading)[:MOST_TOGETHER]
        """The models that get figures of their own, in the reports' order."""
        self._made: dict[object, Figure | None] = {}

    def decision_curves(self, cohort: str | None, kind: str = "net_benefit") -> list[Figure]:
        """`kind` may also be `standardized` or `interventions_avoided`."""
        name = "decision-curve" if kind == "net_benefit" else kind
        return self._shared(name, partial(DecisionCurve, kind=kind), cohort, "full")

    def differences(self, cohort: str | None) -> list[Figure]:
        """Net benefit against the comparator."""
        return self._shared("difference", Difference, cohort, "full")

    def rocs(self, cohort: str | None) -> list[Figure]:
        return self._shared("roc", Roc, cohort, "half")

    def precision_recalls(self, cohort: str | None) -> list[Figure]:
        return self._shared("precision-recall", PrecisionRecall, cohort, "half")

    def calibration(self, model: str, cohort: str | None) -> Figure | None:
        return self._figure("calibration", Calibration, [model], [cohort], "half")

    def risks(self, model: str, cohort: str | None) -> Figure | None:
        return self._figure("risks", Risks, [model], [cohort], "half")

    def thresholds(self, model: str, cohort: str | None) -> Figure | None:
        """Sensitivity, specificity and the predictive values over the thresholds, which a test ignores."""
        if self.reading.model(model).kind == "test":
            return None
        return self._figure("thresholds", partial(Measures, measures=None), [model], [cohort], "half")

    def events_by_band(self, model: str, cohort: str | None) -> Figure | None:
        return self._figure("events-by-band", EventsByBand, [model], [cohort], "half")

    def incidence(self, model: str, cohort: str | None) -> Figure | None:
        return self._figure("incidence", Incidence, [model], [cohort], "full")

    def patients(self, model: str, cohort: str | None) -> Figure | None:
        """The 1,000-patient picture, at the operating point."""
        return self._figure("patients", partial(Patients, threshold=None), [model], [cohort], "half")

    def cohorts(self, model: str) -> list[Figure]:
        """The model's ROC, calibration and decision curves, with the cohorts together."""
        cohorts = self.reading.cohorts
        charts: list[tuple[str, Callable[[Scope], Chart], Width]] = [
            ("cohorts-roc", Roc, "half"),
            ("cohorts-calibration", Calibration, "half"),
            ("cohorts-decision-curve", partial(DecisionCurve, kind="net_benefit"), "full"),
        ]
        return _present(
            self._figure(name, chart, [model], cohorts[start : start + MOST_TOGETHER], width)
            for start in range(0, len(cohorts) if len(cohorts) > 1 else 0, MOST_TOGETHER)
            for name, chart, width in charts
        )

    def forests(
        self, cohort: str | None, by: str | None = None, measures: Sequence[str] = ()
    ) -> list[Figure]:
        """Of the subgroups together or, with `by`, of one variable such as the study's `site`."""
        variables = [by] if by else self.reading.study.subgroups
        return _present(
            self._figure(
                "-".join(["forest", measure, *some]),
                partial(Forest, measure=measure, by=some, threshold=None),
                models,
                [cohort],
                "full",
            )
            for measure in measures or self._group_measures()
            for offered in self._in_groups()
            for some, models in self._pages(variables, offered, cohort)
        )

    def trends(self, cohort: str | None) -> list[Figure]:
        return _present(
            self._figure(
                f"trend-{measure}", partial(Trend, measure=measure, threshold=None), models, [cohort], "full"
            )
            for measure in self._group_measures()
            for models in self._in_groups()
        )

    def every(self) -> list[Figure]:
        """All figures of the main cohort, and any other that has been asked for."""
        cohort, site = self.reading.main_cohort, self.reading.study.site
        for shared in (
            self.decision_curves,
            self.differences,
            self.rocs,
            self.precision_recalls,
            self.forests,
            self.trends,
        ):
            shared(cohort)
        self.decision_curves(cohort, "interventions_avoided")
        for by in filter(None, (site, self.reading.fold)):
            self.forests(cohort, by)
        for model in self.featured:
            self.cohorts(model)
            for own in (
                self.calibration,
                self.risks,
                self.thresholds,
                self.events_by_band,
                self.incidence,
                self.patients,
            ):
                own(model, cohort)
        return _present(self._made.values())

    def _group_measures(self) -> list[str]:
        """Those with a requirement, then the ones that show most ways to fail."""
        required = [claim.measure for claim in self.reading.study.requirements]
        return list(dict.fromkeys([*required, "auc", "oe_ratio"]))[:4]

    def _in_groups(self) -> list[list[str]]:
        """The first few models at each horizon."""
        return [models[:MOST_IN_GROUPS] for models in self._by_horizon(self.featured)]

    def _pages(
        self, variables: Sequence[str], models: list[str], cohort: str | None
    ) -> list[tuple[list[str], list[str]]]:
        """Variables and models for each forest plot, so that none is taller than a page."""
        pages: list[tuple[list[str], list[str]]] = []
        free = 0.0
        for name in variables:
            levels = self.reading.rows("n", cohort=cohort, by=name).level.dropna().unique()
            fitting = (
                models[: max(int(PAGE_ROWS / (len(levels) + 4) - 0.3), 1)]
                if len(levels) <= MOST_NAMED
                else models[:1]
            )
            rows = (len(fitting) + 0.3) * min(len(levels), MOST_NAMED) + 2
            if rows > free or fitting != pages[-1][1]:
                pages.append(([], fitting))
                free = PAGE_ROWS
            pages[-1][0].append(name)
            free -= rows
        return pages

    def _by_horizon(self, models: list[str]) -> list[list[str]]:
        horizons: dict[float | None, list[str]] = {}
        for model in models:
            horizons.setdefault(horizon_of(self.reading, model), []).append(model)
        return list(horizons.values())

    def _shared(
        self, name: str, chart: Callable[[Scope], Chart], cohort: str | None, width: Width
    ) -> list[Figure]:
        return _present(
            self._figure(name, chart, models[start : start + MOST_TOGETHER], [cohort], width)
            for models in self._by_horizon(self.reading.models)
            for start in range(0, len(models), MOST_TOGETHER)
        )

    def _figure(
        self,
        name: str,
        make: Callable[[Scope], Chart],
        models: list[str],
        cohorts: Sequence[str | None],
        width: Width,
    ) -> Figure | None:
        key = (name, tuple(models), tuple(cohorts), width)
        if key not in self._made:
            try:
                chart = make(Scope(self.reading, models, [cohort for cohort in cohorts if cohort] or None))
            except NothingToDrawError:
                self._made[key] = None
            else:
                model = models[0] if len(models) < len(self.reading.models) else None
                stem = self._stem(name, model, cohorts[0] if len(cohorts) == 1 else None)
                # A second drawing of each forest plot and trend would add a third to a report's time.
                narrows = width == "full" and not isinstance(chart, Forest | Trend)
                make_narrow = partial(_drawing, chart, "half") if narrows else None
                self._made[key] = Figure(
                    stem, *words_of(chart), partial(_drawing, chart, width), width, make_narrow
                )
        return self._made[key]

    def _stem(self, *parts: str | None) -> str:
        """A name that every file system takes, and no other figure has."""
        words = (re.sub(r"[^a-z0-9]+", "-", (part or "").lower())[:60].strip("-") for part in parts)
        stem, taken = "-".join(filter(None, words)), {figure.name for figure in _present(self._made.values())}
        return next(
            name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}-{n}") not in taken
        )


def _present(figures: Iterable[Figure | None]) -> list[Figure]:
    return [figure for figure in figures if figure]


def _drawing(chart: Chart, width: Width) -> Drawing:
    drawing = Drawing(figsize=(style.INCHES[width], 1), dpi=72)
    fill(drawing, chart)
    return drawing
