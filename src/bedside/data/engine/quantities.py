"""An engine's numeric columns: how it compares them, what their values mean, and their check.

The engine returns the extremes of each kind of value that might be refused. The code that converts a file's
columns judges those, so it accepts and refuses the same things.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bedside.data.column import Column, Origin
from bedside.data.engine.dialects import Frame
from bedside.data.engine.query import counted
from bedside.data.frames import as_column
from bedside.data.patients import Floats

_SIGNLESS = np.int64(2**63 - 1)


@dataclass(frozen=True)
class Quantity:
    name: str
    value: nw.Expr
    """As 64-bit floats; null for a gap."""
    convert: Callable[[Column], Floats]
    allowed: tuple[float, float]
    """The lowest and the highest value that `convert` takes, if it is finite."""
    width: type[np.floating] = np.float64
    falling: bool = False
    """A higher value means less."""
    whole: bool = False

    @property
    def stored(self) -> nw.Expr:
        """Values that rise with what they mean."""
        return self.value * -1.0 if self.falling else self.value

    def meaning(self, stored: Floats) -> Floats:
        if not len(stored):
            return stored
        values = (-stored if self.falling else stored) + 0.0
        return self.convert(as_column(self.name, values.astype(self.width)))

    def least_reaching(self, targets: Floats) -> Floats:
        """The lowest stored value that means each target or more; infinity where none does.

        Found by bisection over all floats, so a percentage or a 32-bit float flags exactly as in memory.
        """

        def ordered(bits: NDArray[np.int64]) -> NDArray[np.int64]:
            return np.where(bits < 0, bits ^ _SIGNLESS, bits)

        largest = float(np.finfo(self.width).max)
        ends = np.sort(np.clip(self.allowed, -largest, largest) * (-1.0 if self.falling else 1.0))
        low, high = (ordered(np.full(len(targets), end).view(np.int64)) for end in ends)
        while (low < high).any():
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            reached = self.meaning(ordered(middle).view(np.float64)) >= targets
            low, high = np.where(reached, low, np.minimum(middle + 1, high)), np.where(reached, middle, high)
        found = ordered(high).view(np.float64)
        return np.where(self.meaning(found) >= targets, found, np.inf)

    def fault(self, value: nw.Expr) -> nw.Expr:
        """A number for each way in which a value may be refused, and 0 for none."""
        faults = [value.abs() == np.inf, value < self.allowed[0], value > self.allowed[1]]
        if self.whole:  # No float from 2**53 up has a fraction, and Spark's floor is a 64-bit integer.
            faults.append(value.clip(0.0, 2.0**53) > value.clip(0.0, 2.0**53).floor())
        code = nw.lit(0)
        for number, fault in reversed(list(enumerate(faults, 1))):
            code = nw.when(fault).then(number).otherwise(code)
        return code


def surveyed(
    frame: Frame, quantities: Sequence[Quantity], keys: Mapping[str, nw.Expr], **totals: nw.Expr
) -> pa.Table:
    """The rows counted by the keys, in a pass that also checks the quantities."""
    values = {f"number{place}": quantity for place, quantity in enumerate(quantities)}
    keys = {**keys, **{f"fault_{name}": quantity.fault(nw.col(name)) for name, quantity in values.items()}}
    for name in values:
        totals |= {f"low_{name}": nw.col(name).min(), f"high_{name}": nw.col(name).max()}
    frame = frame.with_columns(**{name: quantity.value for name, quantity in values.items()})
    table = counted(frame, keys, "the gaps", "Name fewer models.", **totals)
    for name, quantity in values.items():
        known = table.filter(table[f"low_{name}"].is_valid())
        if len(known):
            ends = np.concatenate([known[f"low_{name}"], known[f"high_{name}"]]).astype(quantity.width)
            rows = np.concatenate([known["rows"], np.zeros(len(known))])
            quantity.convert(Column(quantity.name, ends, Origin.of_tally(rows)))
    return table
