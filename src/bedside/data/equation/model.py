"""A published equation as users and studies hold it."""

import math
import os
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from bedside.data.equation.calculator import Calculator
from bedside.data.equation.file import FORMAT, EquationFile, Input
from bedside.data.equation.inputs import converted
from bedside.data.equation.stratum import NoRisk
from bedside.data.patients import Floats
from bedside.data.table import Table, read_table
from bedside.errors import InputError
from bedside.study.files import read_toml, user_path
from bedside.study.validation import RiskScale

_UNITS = {"y": "year", "yr": "year", "mo": "month", "w": "week", "wk": "week", "d": "day", "h": "hour"}
_NEW_CHECKS = 3


class Equation:
    """A prediction model's equation, whose worked examples are known to hold.

    `Equation.load(path)` reads a file, and `Equation(keys)` takes the same keys as a dict.
    """

    def __init__(self, keys: Mapping[str, Any]) -> None:
        if not isinstance(keys, Mapping):
            raise InputError("`Equation` takes a dict of keys. For a file, use `Equation.load(path)`.")
        self._file = EquationFile.of(keys)
        self._calculator = Calculator(self._file)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        keys = read_toml(user_path(path))
        try:
            return cls(keys)
        except InputError as error:
            raise InputError(f"The equation in {path} cannot be used. {error}") from None

    @classmethod
    def of_column(cls, column: str, scale: RiskScale = "probability") -> Self:
        """A column of predictions as an equation, so that it can be recalibrated."""
        inputs = {"original": {"column": column, "risk_scale": scale, "range": [0, 1]}}
        return cls({"name": column, "type": "risk", "inputs": inputs, "risk": "original"})

    @property
    def name(self) -> str:
        return self._file.name

    @property
    def type(self) -> str:
        return self._file.type

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the data must have."""
        return tuple(dict.fromkeys(spec.column or name for name, spec in self._file.inputs.items()))

    @property
    def times(self) -> tuple[float, ...]:
        """The horizons that it predicts for, in `time_unit`. Empty where it states none."""
        return self._calculator.times

    @property
    def time_unit(self) -> str | None:
        return self._file.time_unit

    @property
    def checks(self) -> int:
        """The number of its worked examples."""
        return len(self._file.check)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.__class__, (self._keys(),)  # Its terms are closures, which cannot go to another process.

    def __repr__(self) -> str:
        return f"<Equation {self.name!r}: {self.type}, from {', '.join(self.columns)}>"

    def predict(self, data: object, horizon: float | None = None, *, sheet: str | None = None) -> Floats:
        """Each row's risk, from a frame, a dict of columns or a file. NaN where an input is missing.

        `horizon` is needed only where the equation predicts for several times.
        """
        return self.from_table(read_table(data, self.columns, sheet), horizon)

    def risks(self, table: Table, horizon: float | None, time_unit: str | None) -> Floats:
        """The risks for a study, whose `horizon` is None if its outcome is binary."""
        if horizon is None and self.times:
            raise InputError(
                f"The equation {self.name!r} predicts for a set time, but the study has no follow-up. "
                "Give `time` and `horizon`. If the outcome is known for everyone at that time, run "
                "`bedside predict` and name its column as `risk`."
            )
        if time_unit and self.time_unit and _unit(time_unit) != _unit(self.time_unit):
            raise InputError(
                f"The equation {self.name!r} counts time in {self.time_unit}, but the study's `time_unit` is "
                f"{time_unit}. Give `time` and `horizon` in {self.time_unit}."
            )
        return self.from_table(table, horizon if self.times else None)

    def from_table(self, table: Table, horizon: float | None) -> Floats:
        """`predict`, for a caller that has read the `columns` already."""
        if horizon is not None and not self.times:
            raise InputError(f"The equation {self.name!r} states no time. Leave `horizon` out.")
        horizon = self._calculator.horizon(horizon)
        values = {
            name: converted(table[spec.column or name], spec) for name, spec in self._file.inputs.items()
        }
        try:
            return self._calculator.risks(values, horizon)
        except NoRisk as fault:
            where = table.origin.where(fault.where)
            first = "in the first, " if fault.where.sum() > 1 else ""
            raise InputError(
                f"The equation {self.name!r} gives no risk for {where}: {first}{fault.cause}. {fault.mend}"
            ) from None

    def recalibrated(
        self,
        link: Literal["logit", "cloglog"],
        intercept: float,
        slope: float = 1.0,
        *,
        horizon: float | None = None,
        time_unit: str | None = None,
        name: str | None = None,
        source: str | None = None,
    ) -> Self:
        """The equation for which link(new risk) = intercept + slope * link(risk), with checks of its own.

        An update holds only at the `horizon` that it was fitted for, so the new equation predicts for no
        other; `time_unit` is its unit, where the equation states none. `source` says which patients it was
        fitted to.
        """
        horizon = self._calculator.horizon(horizon)
        keys: dict[str, Any] = self._keys() | {
            "name": name or f"{self.name[:87]}_recalibrated",
            "horizon": horizon,
            "time_unit": self.time_unit or time_unit,
            "check": (),
        }
        step = {"link": link, "intercept": intercept, "slope": slope, "source": source}
        keys["recalibration"] = [*keys.get("recalibration", ()), step]
        updated = Calculator(EquationFile.of(keys))
        checks = []
        for patient in [check.inputs for check in self._file.check] or self._made_up_patients(horizon):
            risk = round(updated.example(patient, horizon), 10)
            checks.append({"inputs": patient, "risk": risk, "tolerance": 1e-9})
        return self.__class__(keys | {"check": checks})

    def _made_up_patients(self, horizon: float | None) -> Iterator[dict[str, Any]]:
        """A file is passed on, so no real patient may stand in its checks."""
        for index in range(_NEW_CHECKS):
            patient = {name: _made_up(spec, index) for name, spec in self._file.inputs.items()}
            try:
                self._calculator.example(patient, horizon)
            except InputError:
                continue
            yield patient

    def _keys(self) -> dict[str, Any]:
        return self._file.model_dump(exclude_defaults=True)

    def to_toml(self) -> str:
        """The text of a file that gives the same risks, to the last digit."""
        import tomli_w

        return tomli_w.dumps({"format": FORMAT} | self._keys())


def _made_up(spec: Input, index: int) -> Any:
    if spec.levels:
        return spec.levels[index % len(spec.levels)]
    low, high = spec.range or (0.0, math.inf)
    if math.isinf(high - low):
        return min(max(low, 0.0) + index + 1, high)
    return float(f"{low + (high - low) * (index + 1) / (_NEW_CHECKS + 1):.6g}")


def _unit(name: str) -> str:
    singular = name.strip().casefold().removesuffix("s")
    return _UNITS.get(singular, singular)
