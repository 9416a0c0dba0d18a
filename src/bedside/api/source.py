"""What a call's first argument stands for: a study file, a data file, or the data themselves."""

import os
from typing import Any, TypeVar

from bedside.data.frames import same_order
from bedside.errors import InputError
from bedside.study import Study
from bedside.study.files import user_path

S = TypeVar("S", bound=Study)


def study_and_data(kind: type[S], source: object, keys: dict[str, Any]) -> tuple[S, object | None]:
    """The study, and its data where those are in memory."""
    if source is not None and not isinstance(source, str | os.PathLike):
        same_order(source)
        return kind.of(keys), source
    path = None if source is None else user_path(source)
    if path and path.name.lower().endswith((".toml", ".toml.txt")):  # Notepad adds an ending of its own.
        study = kind.from_file(path, keys)
    elif path and keys.get("data") is not None:
        raise InputError(f"Both {path} and `data` name the patients' file. Give only one.")
    else:
        study = kind.of(keys | {"data": path} if path else keys)
    if study.data is None:
        raise InputError('The study names no data. Add `data = "patients.csv"` to it, or give `--data`.')
    return study, None
