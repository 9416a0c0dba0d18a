"""The bundled studies. Each study file begins with the source and the credit of its data.

>>> from bedside import examples
>>> len(examples.data("support"))
9105
"""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import bedside
from bedside.errors import InputError
from bedside.examples import simulated
from bedside.study.files import read_toml, user_path

_FILES = Path(__file__).parent / "files"


class Demo(NamedTuple):
    about: str
    command: str = "validate"
    simulate: Callable[[], pd.DataFrame] | None = None


DEMOS = {
    "support": Demo("a model against physicians' own estimates; binary"),
    "gbsg": Demo("relapse of breast cancer; time to event"),
    "rotterdam": Demo("a published equation, in its development cohort and in a trial; time to event"),
    "mammography": Demo("a threshold, costs and subgroups; simulated", simulate=simulated.mammography),
    "drift": Demo("monitoring through a change of equipment; simulated", "monitor", simulated.drift),
}


def study(name: str = "support") -> Path:
    """The study file."""
    if name not in DEMOS:
        offered = "".join(f"\n  {known}: {demo.about}" for known, demo in DEMOS.items())
        raise InputError(f"There is no demo {name!r}. Choose from:{offered}")
    return _FILES / f"{name}.toml"


def data(name: str = "support") -> pd.DataFrame:
    """The patients."""
    file, simulate = read_toml(study(name))["data"], DEMOS[name].simulate
    return simulate() if simulate else pd.read_csv(_FILES / file, engine="pyarrow")


def run(name: str = "support", **keys: Any) -> Any:
    """The study's result. Keys override those of its file."""
    path, demo = study(name), DEMOS[name]
    command = getattr(bedside, demo.command)
    if demo.simulate is None:
        return command(path, **keys)
    stated = read_toml(path)
    del stated["data"]
    return command(demo.simulate(), **stated | keys)


def copy(name: str, folder: str | PathLike[str]) -> Path:
    """Put the study file and what it needs in a folder, and return its path. Files that are there stay."""
    keys, folder = read_toml(study(name)), user_path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for file in filter(None, (study(name).name, keys["data"], keys.get("equation"))):
        if (folder / file).exists():
            continue
        if (_FILES / file).exists():
            (folder / file).write_bytes((_FILES / file).read_bytes())
        else:
            data(name).to_csv(folder / file, index=False)
    return folder / study(name).name
