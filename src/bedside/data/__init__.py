"""Reads files and frames, checks them once, and returns plain arrays."""

from bedside.data.arrays import from_arrays
from bedside.data.categories import identifiers, labels
from bedside.data.column import Column, folded
from bedside.data.loading import load
from bedside.data.outcomes import status, yes_no
from bedside.data.patients import Patients
from bedside.data.quantities import numbers, risks
from bedside.data.table import read_table
from bedside.data.timing import dates, periods

__all__ = [
    "Column",
    "Patients",
    "dates",
    "folded",
    "from_arrays",
    "identifiers",
    "labels",
    "load",
    "numbers",
    "periods",
    "read_table",
    "risks",
    "status",
    "yes_no",
]
