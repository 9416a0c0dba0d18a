"""The kinds of value that keys take, as a file, a flag or Python spells them."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from bedside.errors import suggestion
from bedside.study.files import user_path

MAX_THRESHOLDS = 2_001
MAX_BANDS = 100

T = TypeVar("T")
Rule = Literal["youden", "top_left", "min_errors", "max_odds_ratio", "min_cost", "constrained", "confident"]


def _plain(value: Any) -> Any:
    """NumPy's and pandas' scalars and arrays as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _several(value: Any) -> tuple[Any, ...]:
    value = _plain(value)
    single = isinstance(value, str | Mapping) or not isinstance(value, Iterable)
    return (value,) if single else tuple(value)


def _decimal(value: Any) -> Decimal:
    """The decimal that the user meant: 0.07 for 0.07000000000000001, and for "7%"."""
    text = f"{value:.15g}" if isinstance(value, float) else str(value).strip()
    try:
        number = Decimal(text.removesuffix("%")).scaleb(-2 * text.endswith("%"))
    except InvalidOperation:
        number = Decimal("nan")
    if not number.is_finite():
        raise ValueError(f"has {value!r}, which is not a number. Write it like 0.1.")
    return number


def _fraction(value: Any) -> float:
    number = _decimal(value)
    if not 0 <= number <= 1:
        mend = f" For {number}%, write {number / 100}." if 1 < number <= 100 else ""
        raise ValueError(f"has {number}, but must be between 0 and 1.{mend}")
    return float(number)


def _range(text: str) -> list[Decimal]:
    parts = [_decimal(part) for part in text.split(":")]
    # A step above the highest value comes of the order low:step:high.
    if len(parts) != 3 or parts[0] > parts[1] or not 0 < parts[2] <= parts[1]:
        raise ValueError(f'has {text!r}. Write a range as "low:high:step", such as "0.05:0.30:0.01".')
    low, high, step = parts
    _fraction(low), _fraction(high)
    if high - low >= step * MAX_THRESHOLDS:
        raise ValueError(f"gives more than the limit of {MAX_THRESHOLDS:,} values. Take a larger step.")
    return [*(low + step * index for index in range(int((high - low) // step) + 1)), high]


def _numbers(value: Any) -> list[Any]:
    """Items of a list, of which each may be a range or, as typed after a flag, `0.1,0.2`."""
    # A 32-bit float's own text is the decimal that its user typed.
    if str(getattr(value, "dtype", "")).lower() == "float32":
        value = [str(item) for item in value.__array__().reshape(-1)]
    numbers: list[Any] = []
    for item in _several(value):
        # No list has these: 0,1 and 1,5% have a decimal comma, and 1,000 either that or a mark for thousands.
        if isinstance(item, str) and re.fullmatch(r"0,\d+|\d+,\d+ ?%|\d+,0\d+", item.strip()):
            raise ValueError(f"has {item!r}. Write decimals with a point, and no mark between thousands.")
        for part in item.strip("[] ").split(",") if isinstance(item, str) else [item]:
            numbers += _range(part) if isinstance(part, str) and ":" in part else [part]
    return numbers


def _thresholds(value: Any) -> tuple[float, ...]:
    thresholds = tuple(sorted({_fraction(number) for number in _numbers(value)}))
    if not 0 < len(thresholds) <= MAX_THRESHOLDS:
        raise ValueError(f"has {len(thresholds):,} values. Give from 1 to the limit of {MAX_THRESHOLDS:,}.")
    return thresholds


def _bands(value: Any) -> int | tuple[float, ...]:
    numbers = [_decimal(number) for number in _numbers(value)]
    groups = len(numbers) == 1 and numbers[0] >= 1 and numbers[0] == int(numbers[0])
    bands = int(numbers[0]) if groups else tuple(sorted({0.0, 1.0, *map(_fraction, numbers)}))
    if (bands if isinstance(bands, int) else len(bands) - 1) > MAX_BANDS:
        raise ValueError(f"gives more than the limit of {MAX_BANDS} risk groups. Ask for fewer.")
    return bands


def _edges(value: Any) -> tuple[float, ...]:
    edges = tuple(sorted({float(_decimal(number)) for number in _numbers(value)}))
    if not edges:
        raise ValueError("is empty. Give the edges between the groups, such as [50, 65].")
    return edges


def _point(value: Any) -> float | str:
    if not (isinstance(value, str) and value[:1].isalpha()):
        return _fraction(value)
    rule = value.lower().replace("-", "_").removeprefix("cutoff_")
    if rule not in get_args(Rule):
        raise ValueError(f"is {value!r}, neither a risk nor a rule. {suggestion(rule, get_args(Rule))}")
    return rule


def _date_format(text: str) -> str:
    """`strptime` fills in what a format lacks: with %M, the minutes, every date would be in January."""
    if not re.search("%[YyG]", text) or ("%M" in text and not re.search("%[HI]", text)):
        raise ValueError(
            f"is {text!r}. Write %d for the day, %m for the month and %Y for the year, as in %d/%m/%Y."
        )
    return text


class Requirement(NamedTuple):
    """A claim such as `sensitivity >= 0.95`."""

    text: str
    measure: str
    at_least: bool
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        found = re.fullmatch(r"\s*(\w+)\s*(>=|<=)\s*(\S+)\s*", text.replace("≥", ">=").replace("≤", "<="))
        if not found:
            raise ValueError(f'has {text!r}. Write MEASURE >= NUMBER or <=, such as "sensitivity >= 0.9".')
        return cls(text.strip(), found[1].lower(), found[2] == ">=", float(_decimal(found[3])))


def _shape(value: Any) -> str:
    return "<table>" if isinstance(value, Mapping) else "<one>"


Several = Annotated[tuple[T, ...], BeforeValidator(_several)]
"""A list, which may be given as a single value."""

if TYPE_CHECKING:
    OneOrTable: TypeAlias = T | dict[str, T]
else:
    OneOrTable = Annotated[
        Annotated[T, Tag("<one>")] | Annotated[dict[str, T], Tag("<table>")], Discriminator(_shape)
    ]

File = Annotated[Path, AfterValidator(user_path)]
DateFormat = Annotated[str, AfterValidator(_date_format)]
Code = Annotated[bool | int | float | str, BeforeValidator(_plain)]
"""A value of the outcome column."""
Fraction = Annotated[float, BeforeValidator(_fraction)]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_fraction)]
"""A fraction other than 0 and 1."""
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Thresholds = Annotated[tuple[float, ...], BeforeValidator(_thresholds)]
Bands = Annotated[int | tuple[float, ...], BeforeValidator(_bands)]
Edges = Annotated[tuple[float, ...], BeforeValidator(_edges)]
Point = Annotated[float | Rule, BeforeValidator(_point)]
Claim = Annotated[str, AfterValidator(lambda text: Requirement.parse(text).text)]
