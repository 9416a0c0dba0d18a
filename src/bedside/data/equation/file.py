"""The keys of an equation file, and the rules that they keep."""

import keyword
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bedside.data.column import folded
from bedside.errors import InputError, listed
from bedside.study.keys import Keys
from bedside.study.validation import STRATEGIES, RiskScale
from bedside.study.values import Code, Fraction, Positive, Several, Share

FORMAT = 1
MAX_INPUTS = 500
MAX_LEVELS = 500
MAX_CHECKS = 100

_NEEDS = {
    "logistic": [["intercept"], ["terms", "odds_ratios"]],
    "cox": [["centre"], ["baseline_survival"], ["terms", "hazard_ratios"]],
    "fine_gray": [["centre"], ["baseline_incidence", "baseline_survival"], ["terms", "hazard_ratios"]],
    "points": [["points"], ["terms"]],
    "risk": [["risk"]],
}
"""Each type needs a key from each of its groups, and has no other key of a `Part`."""


def label(value: object) -> str:
    """What two spellings of one level share: `Male ` and `male`; `2`, `2.0` and "2"; true and 1."""
    text = folded(value)
    try:
        return repr(float({"true": "1", "false": "0"}.get(text, text)) + 0.0)
    except ValueError:
        return text


def _ordered(ends: tuple[float, ...]) -> tuple[float, ...]:
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise ValueError(
            f"is {list(ends)}, but must be [lowest, highest]. For an open end write inf or -inf."
        )
    return ends


def _quoted_keys(table: Any) -> Any:
    for key, value in table.items() if isinstance(table, Mapping) else ():
        if isinstance(value, Mapping):
            raise ValueError(f'has a table under {key!r}. Put a key with a point in quotes, as "2.5" = 0.9.')
    return table


def _by_time(table: dict[str, float]) -> dict[str, float]:
    try:
        times = {float(time) for time in table}
    except ValueError:
        times = set()
    if len(times) != len(table) or not all(0 < time < float("inf") for time in times):
        raise ValueError(f'has {listed(table)}. Give each time once, as a number: {{ "5" = 0.8 }}.')
    return table


def _type(name: Any) -> str:
    return str(name).strip().casefold().replace("-", "_").replace(" ", "_")


Ends = Annotated[tuple[Annotated[float, Field(allow_inf_nan=True)], ...], AfterValidator(_ordered)]
Coefficients = Annotated[dict[str, float], BeforeValidator(_quoted_keys)]
Ratios = Annotated[dict[str, Positive], BeforeValidator(_quoted_keys)]
Baseline = Annotated[dict[str, Share], BeforeValidator(_quoted_keys), AfterValidator(_by_time)]


class Input(Keys):
    """A predictor."""

    column: str | None = None
    unit: str | None = None
    description: str | None = None
    range: Ends | None = None
    clip: Ends | None = None
    levels: tuple[Code, ...] = ()
    risk_scale: RiskScale | None = None

    @property
    def is_text(self) -> bool:
        return any(isinstance(level, str) for level in self.levels)

    @property
    def codes(self) -> dict[str, float]:
        """The number that stands for each level, by its label: a text's position, or the number itself."""
        is_text = self.is_text
        return {label(level): float(at if is_text else level) for at, level in enumerate(self.levels)}

    @model_validator(mode="after")
    def _levels_are_plain(self) -> Self:
        if self.is_text and not all(isinstance(level, str) for level in self.levels):
            raise ValueError("has both numbers and text as levels. Put all of them in quotes, or none.")
        if len(self.levels) > MAX_LEVELS or any(len(str(level)) > 200 for level in self.levels):
            raise ValueError(f"is over the limit of {MAX_LEVELS} levels, of 200 characters each.")
        if len(set(map(label, self.levels))) < len(self.levels):
            raise ValueError("has a level twice. List each once.")
        if self.levels and (self.range or self.clip or self.risk_scale):
            raise ValueError("has `levels`, so it cannot have a `range`, `clip` or `risk_scale`.")
        return self


class Part(Keys):
    """The numbers of an equation, which a stratum may add to or replace."""

    intercept: float | None = None
    """The constant of the sum; write 0 if there is none."""
    centre: float | None = None
    """The sum of the terms for the patient whom the baseline describes: 0 if that is a patient whose terms
    are all 0, or the mean of the sum in the development data if the baseline is that of an average patient.
    The paper says which."""
    baseline_survival: Baseline = Field(default_factory=dict)
    """A table from time to the baseline's chance of no event, such as { "5" = 0.8 }."""
    baseline_incidence: Baseline = Field(default_factory=dict)
    """A table from time to the baseline's cumulative incidence, such as { "5" = 0.2 }."""
    risk: str | None = None
    """The risk as an expression of the inputs."""
    terms: Coefficients = Field(default_factory=dict)
    """A table from each term to its coefficient, such as "log(psa)" = 0.9."""
    odds_ratios: Ratios = Field(default_factory=dict)
    hazard_ratios: Ratios = Field(default_factory=dict)
    points: Annotated[dict[str, Fraction], BeforeValidator(_quoted_keys)] = Field(default_factory=dict)
    """A table from the total of points to its risk, such as "3" = 0.12."""

    def stated(self) -> dict[str, Any]:
        return {key: value for key in Part.model_fields if (value := getattr(self, key)) not in (None, {})}

    def check_keys(self, kind: str) -> None:
        stated = self.stated()
        allowed = [key for group in _NEEDS[kind] for key in group]
        for key in stated:
            if key not in allowed:
                raise InputError(f"A {kind} equation has no `{key}`. It takes {listed(allowed)}.")
        for group in _NEEDS[kind]:
            if not stated.keys() & group:
                about = " ".join(str(Part.model_fields[group[0]].description).split())
                raise InputError(f"A {kind} equation must state its `{group[0]}`. {about}")
        if self.baseline_survival and self.baseline_incidence:
            raise InputError("`baseline_survival` and `baseline_incidence` say one thing. Give only one.")


class Recalibration(Keys):
    """A last step: link(new risk) = intercept + slope * link(risk)."""

    link: Literal["logit", "cloglog"]
    intercept: float
    slope: Positive = 1.0
    source: str | None = None


class Check(Keys):
    """A worked example."""

    inputs: dict[str, Code]
    horizon: Positive | None = None
    risk: Fraction
    tolerance: Annotated[float, Field(ge=0, le=0.05)] = 0.0005


class Heading(Keys):
    """What an equation is. A class of its own so that these keys come first in a written file."""

    format: Annotated[int, Field(ge=1)] = 1
    name: Annotated[str, Field(max_length=100)]
    """The model's name in tables and reports."""
    type: Annotated[Literal["logistic", "cox", "fine_gray", "points", "risk"], BeforeValidator(_type)]
    """One of logistic, cox, fine_gray, points and risk."""
    source: str | None = None
    description: str | None = None
    time_unit: str | None = None
    horizon: Positive | None = None
    stratified_by: str | None = None
    inputs: dict[str, Input]
    """A table of the predictors, such as age = { range = [18, 100] } under [inputs]."""


class EquationFile(Part, Heading):
    """A whole file."""

    strata: dict[str, Part] = Field(default_factory=dict)
    recalibration: Several[Recalibration] = ()
    check: Several[Check] = ()

    def parts(self) -> dict[str, Part]:
        """Each stratum's whole equation, by its level: the shared terms and its own."""
        parts = {}
        for level, own in (self.strata or {"": Part()}).items():
            keys = self.stated() | own.stated()
            for table in ("terms", "odds_ratios", "hazard_ratios"):
                shared, added = getattr(self, table), getattr(own, table)
                if twice := shared.keys() & added.keys():
                    raise InputError(
                        f"The term {min(twice)!r} is both shared and in the stratum {level!r}. Keep one."
                    )
                keys[table] = shared | added
            parts[level] = Part.model_construct(**keys)
        return parts

    @model_validator(mode="before")
    @classmethod
    def _format_is_known(cls, keys: dict[str, Any]) -> dict[str, Any]:
        if isinstance(version := keys.get("format"), int | float) and version > FORMAT:
            raise ValueError(
                f"It is in format {version}, and this release of bedside reads up to format {FORMAT}. "
                "Upgrade bedside."
            )
        return keys

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        # The name heads a column of a spreadsheet, where = and its kin would start a formula.
        if self.name.strip()[:1] in "=+-@" or not self.name.isprintable() or folded(self.name) in STRATEGIES:
            raise ValueError(f"An equation cannot be called {self.name!r}. Give it another `name`.")
        if not 0 < len(self.inputs) <= MAX_INPUTS:
            raise ValueError(f"It has {len(self.inputs):,} inputs. Give from 1 to the limit of {MAX_INPUTS}.")
        if len(self.check) > MAX_CHECKS:
            raise ValueError(f"It has more than the limit of {MAX_CHECKS} checks. Keep fewer.")
        for name in self.inputs:
            if not name.isidentifier() or keyword.iskeyword(name):
                raise ValueError(
                    f"The input {name!r} cannot stand in a term. Give it a plain name, and its column beside "
                    f'that: x = {{ column = "{name}" }}.'
                )
        if self.type in ("cox", "fine_gray") and not self.time_unit:
            raise ValueError('It must state the `time_unit` of its baseline, such as "years".')
        return self

    @model_validator(mode="after")
    def _every_level_has_a_stratum(self) -> Self:
        if not self.strata and self.stratified_by is None:
            return self
        by = self.inputs.get(self.stratified_by or "")
        if by is None or not by.levels:
            raise ValueError("With [strata], `stratified_by` must name an input that has `levels`.")
        if sorted(map(label, self.strata)) != sorted(map(label, by.levels)):
            raise ValueError(
                f"The strata are {listed(self.strata) or 'missing'}, but {self.stratified_by} has the levels "
                f"{listed(by.levels)}. Give one [strata.LEVEL] for each."
            )
        return self
