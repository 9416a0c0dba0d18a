"""A study of patients who stay in an engine: the same measures, on several tallies of each group."""

from bedside.analysis.tallied.tables import analyse_tallies

__all__ = ["analyse_tallies"]
