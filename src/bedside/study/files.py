"""Paths as users type them, and the TOML files of studies and equations."""

import os
import tomllib
from pathlib import Path
from typing import Any

from bedside.errors import InputError
from bedside.text import as_utf8

MAX_BYTES = 200_000


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise at Excel's `~$patients.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_toml(path: Path) -> dict[str, Any]:
    """The keys of a study or equation file."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(raw) > MAX_BYTES:
        raise InputError(
            f"{path} is not an equation or a study, which is a TOML file of at most {MAX_BYTES:,} bytes."
        )
    if (text := as_utf8(raw)) is None:
        raise InputError(f"{path} is not text. Save it as plain text in UTF-8.")
    try:
        # Text that is pasted from a page or a paper brings spaces that look like any other.
        return tomllib.loads(text.decode("utf-8-sig").replace("\xa0", " "))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write each key once, as key = "text" in straight quotes '
            "or key = 0.1, and a Windows path with / or in single quotes."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} has a value too long or too deeply nested. Shorten it.") from None
