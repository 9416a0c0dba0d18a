"""A result's tables, and the folder in which they are saved."""

from bedside.result.tables import COLUMNS, LEAST, Part, Tables, frame

__all__ = ["COLUMNS", "LEAST", "Part", "Tables", "frame"]
