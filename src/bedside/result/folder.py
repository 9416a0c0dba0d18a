"""Writing a folder of results: all or none, and never over a file that is not bedside's own."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path, PurePosixPath

from bedside.errors import InputError
from bedside.study.files import user_path

MANIFEST = "manifest.json"
_EDITABLE = (".docx", ".xlsx")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _earlier(folder: Path) -> tuple[dict[str, str], str]:
    """Earlier runs' files, with their hashes, and their result. An edited document is its editor's."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        listed: dict[str, str] = dict(manifest["bedside_files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}, ""
    own = {MANIFEST: ""}
    for name, digest in listed.items():
        path = folder / name
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or not path.is_file():
            continue
        if path.suffix not in _EDITABLE or _digest(path.read_bytes()) == digest:
            own[name] = digest
    return own, manifest.get("result", "")


def write_folder(
    out: str | PathLike[str], files: Mapping[str, bytes], *, result: str = "", keep_earlier: bool = False
) -> list[Path]:
    """Put `files`, by relative name, in place of those that bedside wrote there before, or beside them.

    Earlier files also stay if they are all of the same `result`, a fingerprint.
    """
    folder, created = user_path(out), []
    try:
        created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
        own, earlier = _earlier(folder)
        for name in (*files, MANIFEST):
            if name not in own and (folder / name).exists():
                raise InputError(
                    f"{folder / name} would be overwritten, but bedside did not write it, or it has been "
                    "edited since. Move it, or choose another folder with `--out`."
                )
        own.pop(MANIFEST, None)
        same = bool(result) and result == earlier
        kept = own if keep_earlier or same else {}
        listed = kept | {name: _digest(content) for name, content in files.items()}
        about = {"bedside_files": listed, "result": result if same or not kept else ""}
        manifest = json.dumps(about, indent=2).encode() + b"\n"
        folder.mkdir(parents=True, exist_ok=True)
        _swap(folder, {MANIFEST: manifest, **files}, [name for name in own if name not in listed])
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Earlier results there are unchanged. "
            "Mend that, or choose another folder with `--out`."
        ) from None
    finally:
        for parent in created:
            with suppress(OSError):
                parent.rmdir()  # only where nothing came of it
    return [folder / name for name in files]


def _swap(folder: Path, files: Mapping[str, bytes], stale: list[str]) -> None:
    """Write everything aside first, so that only renames are left, and undo those if one fails."""
    aside = Path(tempfile.mkdtemp(prefix=".bedside-", dir=folder))
    moves: list[tuple[Path, Path]] = []
    try:
        for number, (name, content) in enumerate(files.items()):
            (aside / f"new-{number}").write_bytes(content)
            (folder / name).parent.mkdir(exist_ok=True)
        for number, name in enumerate((*files, *stale)):
            for move in ((folder / name, aside / f"old-{number}"), (aside / f"new-{number}", folder / name)):
                if move[0].exists():
                    moves.append(move)
                    move[0].replace(move[1])
    except BaseException:
        for source, target in reversed(moves):
            if not source.exists():
                target.replace(source)
        shutil.rmtree(aside)
        raise
    shutil.rmtree(aside)
