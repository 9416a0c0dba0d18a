"""One model in one cohort: what a sentence or a table's row is about."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bedside.report import numbers
from bedside.report.cells import Cells
from bedside.report.numbers import Value
from bedside.report.reading import Reading, Row, rows_of

CURRENT_PRACTICE = "current_practice"
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Case:
    reading: Reading
    model: str | None
    """None for the patients themselves."""
    cohort: str | None
    horizon: float | None
    kind: str = ""
    compared_with: str = ""
    harm: float = 0

    @property
    def name(self) -> str:
        return short(self.reading.label(self.model or ""), _LONGEST_NAME)

    @property
    def brief_name(self) -> str:
        """For sentences that name it again and again."""
        return short(self.name, 32)

    @property
    def setting(self) -> str:
        """Its cohort and horizon, where the study has several."""
        parts = [cohort_title(self.reading, self.cohort)] if self.cohort else []
        horizons = self.reading.study.horizon
        if isinstance(horizons, dict) and len(set(horizons.values())) > 1:
            parts.append(f"horizon {self.duration(self.horizon or 0)}")
        return ", ".join(parts)

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.name, self.setting)))

    @property
    def brief_title(self) -> str:
        return ", ".join(filter(None, (self.brief_name, short(self.setting, 44))))

    @property
    def in_development(self) -> bool:
        return self.cohort is not None and self.cohort == self.reading.study.development

    @property
    def out_of_fold(self) -> bool:
        return any(
            self.value(name, self.middle).basis == "cross_validated" for name in ("auc", "net_benefit")
        )

    def duration(self, time: float) -> str:
        unit = self.reading.study.time_unit or "time units"
        return f"{numbers.stated(float(f'{time:.5g}'))} {unit.removesuffix('s') if time == 1 else unit}"

    def of(self, strategy: str | None) -> "Case":
        """A default strategy or current practice, in the same patients."""
        return Case(self.reading, strategy, self.cohort, self.horizon)

    @cached_property
    def sample(self) -> "Case":
        return self.of(None)

    @cached_property
    def comparator(self) -> "Case | None":
        others = (case for case in _cases(self.reading) if case.model == self.compared_with)
        return next((replace(other, cohort=self.cohort) for other in others), None)

    def value(self, measure: str, threshold: float | None = None, **where: Any) -> Value:
        return self.reading.value(
            measure, self.model, cohort=self.cohort, horizon=self.horizon, threshold=threshold, **where
        )

    def difference(self, measure: str, threshold: float | None = None) -> Value:
        """Model minus comparator."""
        return self.value(measure, threshold, comparator=self.compared_with)

    @cached_property
    def point(self) -> float | None:
        """The operating point, if there is one."""
        found = self.value("operating_point")
        return found.estimate if found.known else None

    @property
    def at(self) -> float | None:
        """A threshold that gives the flags in use. A yes/no test flags the same patients at any."""
        return self.middle if self.kind == "test" else self.point

    @property
    def middle(self) -> float:
        """The operating point or, without one, the middle of the range."""
        thresholds = self.reading.study.curve_thresholds
        return thresholds[(len(thresholds) - 1) // 2] if self.point is None else self.point

    def thresholds(self, most: int) -> list[float]:
        """The operating point and at most that many of the stated thresholds: round ones, evenly spread."""
        stated = self.reading.study.curve_thresholds
        chosen = spread(stated, most)
        for step in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25) if len(stated) > most else ():
            rounded = [t for t in stated if abs(t / step - round(t / step)) < 1e-6]
            if len(rounded) <= most:
                with_ends = [*{*rounded, stated[0], stated[-1]}]
                rounded = with_ends if len(with_ends) <= most else rounded
                chosen = rounded if len(rounded) >= most / 2 + 0.5 else chosen
                break
        return sorted({*chosen} if self.point is None else {*chosen, self.point})

    @cached_property
    def crowd(self) -> int:
        """1,000 patients, or more where the event is too rare to be counted among so few."""
        observed = self.sample.value("observed_risk").estimate
        return next((total for total in (1_000, 10_000) if not 0 < observed * total < 3), 100_000)

    def cells(self, threshold: float | None, total: float | None = None) -> Cells | None:
        counts = [self.value(cell, threshold).estimate for cell in Cells._fields]
        return None if math.isnan(sum(counts)) else Cells.out_of(total or self.crowd, *counts)

    def owns(self, row: Row) -> bool:
        """Is this row of `findings` or `requirements` about it, or about its patients?"""
        same_horizon = self.horizon is None or row.horizon == self.horizon
        return row.cohort == (self.cohort or "") and row.model in (self.model, "") and same_horizon

    def findings(self, topic: str, *kinds: str) -> list[Row]:
        return [
            row
            for row in self.reading.findings
            if row.topic == topic and self.owns(row) and (not kinds or row.finding in kinds)
        ]

    def finding(self, topic: str) -> str:
        return next((str(row.finding) for row in self.findings(topic)), "")


def _cases(reading: Reading) -> list[Case]:
    return [
        Case(
            reading,
            row.model,
            None,
            None if math.isnan(row.horizon) else row.horizon,
            row.kind,
            row.comparator,
            row.harm,
        )
        for row in rows_of(reading.tables.models)
    ]


def cases_of(reading: Reading) -> list[Case]:
    """Every model in every cohort, led by the model under study in the main cohort.

    That model is chosen by its place in the study, never by its results, which would flatter it.
    """
    comparator = reading.study.comparator
    models = sorted(
        _cases(reading),
        key=lambda case: (case.model == comparator, case.kind != "risk", case.model == reading.models[0]),
    )
    main = reading.cohorts.index(reading.main_cohort)
    cohorts = reading.cohorts[main:] + reading.cohorts[:main]
    return [replace(case, cohort=cohort) for cohort in cohorts for case in models]


def samples_of(cases: Sequence[Case]) -> list[Case]:
    """The patients of these cases: one entry for each cohort and horizon."""
    return list(dict.fromkeys(case.sample for case in cases))


def cohort_title(reading: Reading, cohort: str) -> str:
    study, name = reading.study, short(cohort, _LONGEST_NAME)
    if cohort == study.development:
        return f"{name} (development set)"
    return name if "cohort" in name.lower() else f"{name} cohort"


def spread(items: Sequence[float], most: int) -> list[float]:
    """At most that many, evenly spaced, with both ends."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]


def short(text: str, most: int) -> str:
    """A user's text on one line. If too long it loses its middle, since names often differ at the end."""
    text = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    if len(text) <= most:
        return text
    start, end = text[: most - most // 3 - 1], text[-(most // 3) :]
    # Whole words are kept, unless that would cost more than half of either part.
    head, tail = text[: len(start) + 1].rpartition(" ")[0], text[-len(end) - 1 :].partition(" ")[2]
    return f"{head if 2 * len(head) > len(start) else start}…{tail if 2 * len(tail) > len(end) else end}"
