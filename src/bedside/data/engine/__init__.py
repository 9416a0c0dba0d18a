"""Patients who stay in Spark, DuckDB or Polars: the engine checks and tallies them, and counts come back."""

from bedside.data.engine.cells import Counted
from bedside.data.engine.checking import Checked, check
from bedside.data.engine.dialects import opened
from bedside.data.engine.query import TooManyCells
from bedside.data.engine.splits import Split
from bedside.data.engine.tallies import Batch

__all__ = ["Batch", "Checked", "Counted", "Split", "TooManyCells", "check", "opened"]
