"""What every set of keys shares: reading a study file, and plain messages for what is wrong."""

from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from bedside.errors import InputError, listed, suggestion
from bedside.study.files import read_toml, user_path

_MOST_SHOWN = 5
_WORDS = ("about", "labels")


class Keys(BaseModel):
    """A set of keys. The docstring under a field is its help and its entry in the reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )
    PATHS: ClassVar[tuple[str, ...]] = ()
    """Keys that hold paths, which in a file are relative to that file."""

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> Self:
        """Check the keys, and raise the first fault as an `InputError`. `None` means not given."""
        for key, value in keys.items():
            # As from a script's unset variable. Taken as not given, it would drop the weights unseen.
            if isinstance(value, str) and not value.strip():
                raise InputError(f"`{key}` is empty. Give it a value, or leave it out.")
        try:
            return cls.model_validate({key: value for key, value in keys.items() if value is not None})
        except ValidationError as error:
            # A misspelt key explains a missing one, so it goes first.
            first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            raise InputError(cls._reworded(first)) from None

    @classmethod
    def from_file(cls, path: Path, overrides: Mapping[str, Any]) -> Self:
        """The keys of a file under `overrides`, whose tables replace single entries of the file's."""
        keys = read_toml(path)
        cls._refuse_sunken(keys, overrides, path)
        for key in keys.keys() & cls.PATHS:
            value = keys[key]
            paths = [_beside(path, key, item) for item in (value if isinstance(value, list) else [value])]
            keys[key] = paths if isinstance(value, list) else paths[0]
        for key, value in overrides.items():
            if isinstance(value, Mapping) and isinstance(keys.get(key), Mapping):
                keys[key] = {**keys[key], **value}
            elif value is not None:
                keys[key] = value
        return cls.of(keys)

    @classmethod
    def _refuse_sunken(cls, keys: Mapping[str, Any], overrides: Mapping[str, Any], path: Path) -> None:
        """In TOML, a key that is added at the end of a file belongs to the last [table], and does nothing."""
        values = (value for key, value in (*keys.items(), *overrides.items()) if key not in _WORDS)
        lists = (value if isinstance(value, list | tuple | Mapping) else [value] for value in values)
        named = {str(name).strip().casefold() for some in lists for name in some}
        for table in _WORDS:  # The other tables' entries must name a model or a column.
            entries = keys[table] if isinstance(keys.get(table), Mapping) else {}
            for key in sorted(entries.keys() & cls.model_fields.keys()):
                words = key in ("event", "data") and isinstance(entries[key], str)
                if not (words if table == "about" else key in named):
                    raise InputError(
                        f"In {path}, `{key}` stands below [{table}], where it does not count as that key. "
                        "Move it above the first [heading], or else rename or remove it."
                    )

    @classmethod
    def _reworded(cls, fault: ErrorDetails) -> str:
        where = [part for part in fault["loc"] if isinstance(part, str) and not part.startswith("<")]
        key = ".".join(where)
        if fault["type"] == "extra_forbidden":
            hint = suggestion(key, cls.model_fields) if len(where) == 1 else "Check its spelling."
            return f"There is no key `{key}`. {hint}"
        if fault["type"] == "missing":
            field = cls.model_fields.get(key)
            return f"`{key}` is needed. {field.description if field else 'Add it.'}"
        if fault["type"] == "value_error":
            reason = str(fault["ctx"]["error"])
            return f"`{key}` {reason}" if key else reason
        if fault["type"] == "dict_type":
            flag = key.replace("_", "-")
            return f"`{key}` is a table by name. Write `{key} = {{NAME = ...}}`, or `--{flag}.NAME ...`."
        if fault["type"].startswith("date_"):
            return f"`{key}` is {fault['input']!r}, but must be a day, written like 2025-03-31."
        if fault["type"] == "path_type" and not isinstance(fault["input"], list):
            return f"`{key}` is {fault['input']!r}, but must be the path of a file."
        if isinstance(given := fault["input"], Sized) and not isinstance(given, str | Mapping):
            # Many values are more likely a column of patients, which a message must not list.
            few = isinstance(given, list | tuple) and len(given) <= _MOST_SHOWN
            shown = listed(map(str, fault["input"])) if few else "many"
            return f"`{key}` takes one value, but has {shown}. Give it once."
        rule = fault["msg"].removeprefix("Input ").split(", unable to")[0]
        return f"`{key}` is {fault['input']!r}, but {rule[0].lower()}{rule[1:]}."


def _beside(file: Path, key: str, value: object) -> Path:
    """A path in a file, which is relative to that file."""
    if any(character < " " for character in str(value)):  # In "data\new.csv", TOML reads \n as a new line.
        raise InputError(f"In {file}, `{key}` has a \\ between double quotes. Write the path with / instead.")
    return file.parent / user_path(str(value))
