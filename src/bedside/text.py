"""The bytes of a text file: as UTF-8, and as Arrow reads them."""

import math
from typing import Any

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_utf8(raw: bytes) -> bytes | None:
    """None if they are not text. A UTF-8 byte order mark stays."""
    if raw.isascii():  # Nothing to convert, and decoding would take a third of a large file's whole read.
        return raw
    from charset_normalizer import from_bytes

    # Rows of quotes and digits look like noise to charset_normalizer, so only what decodes counts.
    readings = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf)
    text = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if text is None:
        return None
    return raw if text.encoding == "utf_8" else str(text).encode()


def arrow_file(data: bytes) -> Any:
    """A copy that Arrow owns: one of its threads, letting go of Python's bytes as Python exits, aborts."""
    import pyarrow as pa

    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return pa.BufferReader(buffer)
