"""Numbers as people write them, and as binary floats hide them."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bedside.data.patients import Floats

_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_PLAIN = re.compile(r"[+-]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eE][+-]?\d{1,4})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_OTHER = {".": ",", ",": "."}
_POWERS = 10.0 ** np.arange(64)
_BLOCK = 1 << 14


def _bare(text: str) -> str:
    return text.removesuffix("%").strip().replace("−", "-")


def _mark(text: str) -> str | None:
    """The decimal mark that this number alone proves."""
    if _EITHER.fullmatch(text):
        return None
    if plain := _PLAIN.fullmatch(text):
        return plain[1] or plain[2]
    grouped = _GROUPED.fullmatch(text)
    return (grouped[2] or _OTHER.get(grouped[1])) if grouped else None


def decimal_mark(texts: Iterable[str], otherwise: str | None = None) -> str | None:
    """The decimal mark that these texts prove: "" if they prove both, and `otherwise` if neither."""
    marks = {_mark(_bare(text.strip())) for text in texts} - {None}
    return otherwise if not marks else marks.pop() if len(marks) == 1 else ""


def is_ambiguous(text: str, mark: str | None) -> bool:
    """Whether this is "1,234" with nothing to say if it is about one, or over a thousand."""
    either = _EITHER.fullmatch(text)
    return either is not None and not mark and (either[1] == "," or mark == "")


def parse(text: str, mark: str | None = None) -> float | None:
    """The number in a tidied text, or None. "13.7%" is exactly the decimal 0.137."""
    bare = _bare(text)
    either = _EITHER.fullmatch(bare)
    if either and mark and either[1] != mark and not text.endswith("%"):
        bare = bare.replace(either[1], "")
    elif not _PLAIN.fullmatch(bare):
        if bare.lstrip("+-").lower() in ("inf", "infinity", "∞"):
            return math.inf
        grouped = _GROUPED.fullmatch(bare)
        if not grouped:
            return None
        bare = bare.replace(grouped[1], "")
    digits, _, exponent = bare.replace(",", ".").lower().partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2 * text.endswith('%')}")


def cast(text: Any, kind: str = "float64") -> NDArray[Any] | None:
    """Arrow text that is all null or plainly of this NumPy type, or else None. Chunks go side by side."""
    from concurrent.futures import ThreadPoolExecutor

    import pyarrow as pa

    values = np.empty(len(text), kind)
    parts = np.split(values, np.cumsum([len(chunk) for chunk in text.chunks])[:-1])

    def fill(chunk: Any, part: NDArray[Any]) -> None:
        part[:] = chunk.cast(pa.from_numpy_dtype(values.dtype)).to_numpy(zero_copy_only=False)

    try:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            list((pool.map if len(parts) > 1 else map)(fill, text.chunks, parts))
    except pa.ArrowInvalid:
        return None
    return values


def widened(narrow: NDArray[Any]) -> Floats:
    """Narrow floats as the shortest decimals that stand for them: a 32-bit 0.35 becomes 0.35."""
    wide = narrow.astype(np.float64)
    fewest = np.finfo(narrow.dtype).precision
    with np.errstate(all="ignore"):
        for start in range(0, len(wide), _BLOCK):  # Blocks keep the temporaries in the cache.
            block, target = wide[start : start + _BLOCK], narrow[start : start + _BLOCK]
            exact = block.copy()
            magnitude = np.floor(np.log10(np.abs(exact)))
            places = np.where(np.isfinite(magnitude), -1 - magnitude, 0).astype(np.intp)
            for digits in range(fewest + 3, fewest - 1, -1):
                scale = _POWERS.take(places + digits, mode="clip")
                rounded = np.rint(exact * scale) / scale
                np.copyto(block, rounded, where=rounded.astype(narrow.dtype) == target)
    return wide


def snapped(fractions: Floats) -> Floats:
    """Without the last bit's error of a division: 13.7 / 100 falls just short of 0.137."""
    rounded = fractions.round(15)
    return np.where(np.abs(rounded - fractions) <= 5e-16 * fractions, rounded, fractions)
