"""The keys of a validation study."""

import datetime as dt
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from bedside.study.keys import Keys
from bedside.study.scoring import Costs
from bedside.study.values import (
    Bands,
    Claim,
    Code,
    DateFormat,
    Edges,
    File,
    Fraction,
    NotNegative,
    OneOrTable,
    Point,
    Positive,
    Requirement,
    Several,
    Share,
    Thresholds,
)

MAX_MODELS = 50
MAX_RESAMPLES = 100_000
MAX_THRESHOLDS_BY_RESAMPLES = 20_000_000
STRATEGIES = ("treat_all", "treat_none")
EVERY_PER_CENT = tuple(step / 100 for step in range(1, 100))
CONSTRAINTS = ("min_sensitivity", "min_specificity", "min_ppv", "max_flagged", "max_false_alarms")
COLUMN_KEYS = (
    *("outcome", "risk", "test", "marker", "time", "count", "weight", "patient"),
    *("cohort", "site", "date", "by", "cuts", "describe"),
)

Audience = Literal["technical", "clinician", "administrator"]
Format = Literal["html", "pdf", "docx", "xlsx", "csv", "svg", "png"]
RiskScale = Literal["probability", "percent", "survival", "logit"]

_NEEDS = {
    "time": "horizon",
    "horizon": "time",
    "censored": "time",
    "competing": "time",
    "cost_missed": "cost_false_alarm",
    "cost_false_alarm": "cost_missed",
    "current_sensitivity": "current_specificity",
    "current_specificity": "current_sensitivity",
    "max_false_alarms": "volume",
    "period": "date",
    "split_date": "date",
    "date_format": "date",
}


class Presentation(Keys):
    """The keys that change how a result is shown, and none of its numbers."""

    audience: Several[Audience] = ("technical", "clinician", "administrator")
    """Who the reports are for, a file each: technical, clinician, administrator."""
    format: Several[Format] = ("html",)
    """html, pdf, docx, xlsx, svg or png (each figure as a file), or csv for the tables alone."""
    min_cell: Annotated[int, Field(ge=0)] = 11
    """A subgroup, site or period with fewer patients is not shown in reports or the workbook."""
    about: dict[str, str] = Field(default_factory=dict)
    """The author's words: title, intended_use, population, event, action, model_version, currency, data."""
    labels: dict[str, str] = Field(default_factory=dict)
    """Table from a column to its display name."""


class Study(Presentation, Costs):
    """One study: the data's columns, the clinical question, and what to compute."""

    PATHS = ("data", "equation")

    data: File | None = None
    """The file of patients."""
    sheet: str | None = None
    """The workbook's sheet, where more than one has the columns."""
    outcome: str
    """Column holding the outcome, or the status at the end of follow-up."""
    event: Code | None = None
    """The value of `outcome` that is the event. Not needed for 0/1, true/false or yes/no."""
    time: str | None = None
    """Column holding the length of follow-up."""
    horizon: OneOrTable[Positive] | None = None
    """The time that the risks predict for, in the unit of `time`; or a table from model to horizon."""
    time_unit: str | None = None
    """The unit of `time` and `horizon`, such as years."""
    censored: Several[Code] = ()
    """The values of `outcome` that mean censored: 0, or the other of two values, unless given."""
    competing: Several[Code] = ()
    """The values of `outcome` that mean a competing event."""
    risk: Several[str] = ()
    """Columns of predicted risks, one per model."""
    risk_scale: OneOrTable[RiskScale] = "probability"
    """How `risk` is written: probability, percent, survival or logit; or a table by model."""
    test: Several[str] = ()
    """Columns of yes/no test results."""
    marker: Several[str] = ()
    """Columns of continuous scores, ranked as they are."""
    equation: Several[File] = ()
    """Equation files; each is a model under its name."""
    comparator: str | None = None
    """The model that the others are compared with: the first of risk, equation, test, marker unless given."""
    harm: dict[str, NotNegative] = Field(default_factory=dict)
    """Table from model to the harm of testing, in true positives per patient."""
    prevalence: OneOrTable[Share] | None = None
    """The population's prevalence, for a case-control sample; or a table by cohort."""
    count: str | None = None
    """Column of frequencies: a row stands for that many patients."""
    weight: str | None = None
    """Column of sampling weights."""
    patient: str | None = None
    """Column naming the patient, where one has several rows."""
    per_patient: Literal["all", "first", "last", "max"] = "all"
    """Which of a patient's rows count: all, first or last (by `date`), or max (the highest risk)."""
    missing: Literal["error", "drop"] = "error"
    """error, or drop to leave out a row without outcome, time, prediction or weight."""
    thresholds: Thresholds | None = None
    """The clinically reasonable thresholds: a list, or low:high:step. Without them there is no verdict."""
    operating_point: OneOrTable[Point] | None = None
    """The threshold in use: a risk, a table by model, or a rule (youden, top_left, min_errors,
    max_odds_ratio, min_cost, constrained, confident)."""
    min_sensitivity: Fraction | None = None
    """Constraint for choosing a threshold: the lowest sensitivity."""
    min_specificity: Fraction | None = None
    """Constraint for choosing a threshold: the lowest specificity."""
    min_ppv: Fraction | None = None
    """Constraint for choosing a threshold: the lowest positive predictive value."""
    max_flagged: Fraction | None = None
    """Constraint for choosing a threshold: the largest fraction of patients flagged."""
    max_false_alarms: NotNegative | None = None
    """Constraint for choosing a threshold: the most false alarms a month, at `volume`."""
    current_sensitivity: Fraction | None = None
    """Sensitivity of current practice, where that is known only as rates."""
    current_specificity: Fraction | None = None
    """Specificity of current practice, where that is known only as rates."""
    require: Several[Claim] = ()
    """Claims to judge by their intervals, such as "sensitivity >= 0.9"."""
    volume: Positive | None = None
    """Patients a year, for workload and cost."""
    bands: Bands = 10
    """Risk groups: a whole number of quantile groups, or their edges."""
    calibration_margin: Share | None = None
    """How far observed risk may lie from predicted risk in the reliable range. Unless given, 0.05 or a
    quarter of the smaller of the risk and its complement, whichever is larger."""
    by: Several[str] = ()
    """Subgroup columns, each split on its own."""
    cuts: dict[str, Edges] = Field(default_factory=dict)
    """Table from a numeric subgroup column to the edges between its groups."""
    cohort: str | None = None
    """Column naming the data set. Cohorts are never pooled."""
    development: str | None = None
    """The value of `cohort` that is the development set."""
    site: str | None = None
    """Column naming the centre."""
    date: str | None = None
    """Column holding the date of the prediction."""
    period: Literal["week", "month", "quarter", "year"] | None = None
    """Show trends by week, month, quarter or year."""
    date_format: DateFormat | None = None
    """How dates are written, such as %d/%m/%Y. Needed only where day and month could be either."""
    split_date: dt.date | None = None
    """The first day of the cohort `later`; patients before it are the cohort `earlier`."""
    describe: Several[str] = ()
    """Columns for the table of baseline characteristics."""
    measures: Several[str] = ()
    """Compute only these measures."""
    confidence: Annotated[Share, Field(ge=0.5)] = 0.95
    """The level of every interval."""
    bootstrap: Annotated[int, Field(ge=0, le=MAX_RESAMPLES)] = 1000
    """Resamples, for intervals with no closed form; 0 for none."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    """The random seed."""

    @property
    def curve_thresholds(self) -> tuple[float, ...]:
        """The stated thresholds or, without them, 0.01 to 0.99."""
        return self.thresholds or EVERY_PER_CENT

    @property
    def subgroups(self) -> tuple[str, ...]:
        """The subgroup columns: a column with `cuts` is one, whether or not `by` names it."""
        return tuple(dict.fromkeys((*self.by, *self.cuts)))

    @property
    def constraints(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in CONSTRAINTS if getattr(self, key) is not None}

    @property
    def requirements(self) -> list[Requirement]:
        return [Requirement.parse(text) for text in dict.fromkeys(self.require)]

    @model_validator(mode="before")
    @classmethod
    def _columns_are_named(cls, keys: dict[str, Any]) -> dict[str, Any]:
        for key in COLUMN_KEYS:
            numbers = getattr(getattr(keys.get(key), "dtype", None), "kind", "") == "f"
            if numbers or type(keys.get(key)).__name__ == "Series":
                raise ValueError(f"`{key}` holds a column's values. Give its name in the data instead.")
        return keys

    @model_validator(mode="after")
    def _models_are_named_once(self) -> Self:
        columns = (*self.risk, *self.test, *self.marker)
        if not columns and not self.equation:
            raise ValueError("The study names no model. Give `risk`, `test`, `marker` or `equation`.")
        if len(columns) + len(self.equation) > MAX_MODELS:
            raise ValueError(f"The study has more than the limit of {MAX_MODELS} models. Split it.")
        for name, times in Counter(column.strip().casefold() for column in columns).items():
            if name in STRATEGIES:
                raise ValueError(f"A model cannot be called {name!r}, a strategy's name. Rename the column.")
            if times > 1:
                raise ValueError(f"The column {name!r} is named as a model {times} times. Name it once.")
        return self

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        for key, other in _NEEDS.items():
            if getattr(self, key) not in (None, ()) and getattr(self, other) is None:
                about = type(self).model_fields[other].description
                raise ValueError(f"`{key}` needs `{other}` too. {about}")
        if self.prevalence is not None and self.time:
            raise ValueError(
                "`prevalence` is for a binary outcome: one number cannot undo the sampling of a "
                "time-to-event study. Give a column of sampling weights as `weight`."
            )
        if self.prevalence is not None and self.weight:
            raise ValueError("`prevalence` and `weight` each set the patients' weights. Give only one.")
        if self.cohort and self.split_date:
            raise ValueError("`cohort` and `split_date` each make the cohorts. Give only one.")
        if self.development and not (self.cohort or self.split_date):
            raise ValueError("`development` needs `cohort` too: the column that holds that value.")
        if self.per_patient != "all" and not self.patient:
            raise ValueError("`per_patient` needs `patient` too: the column naming the patient.")
        if self.per_patient in ("first", "last") and not self.date:
            raise ValueError(f"`per_patient = {self.per_patient!r}` needs `date` too, to order the rows.")
        return self

    @model_validator(mode="after")
    def _resamples_are_workable(self) -> Self:
        if self.bootstrap * len(self.curve_thresholds) > MAX_THRESHOLDS_BY_RESAMPLES:
            raise ValueError(
                f"`bootstrap` times the number of `thresholds` is over the limit of "
                f"{MAX_THRESHOLDS_BY_RESAMPLES:,}. Lower one of them."
            )
        return self
