"""A result's tables, and the folder in which they are saved."""

from bedside.result.tables import COLUMNS, LEAST, OF_LOTS, Part, Tables, frame

__all__ = ["COLUMNS", "LEAST", "OF_LOTS", "Part", "Tables", "frame"]
