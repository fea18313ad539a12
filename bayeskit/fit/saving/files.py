"""Files of strict JSON, written whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from bayeskit.errors import BayeskitError
from bayeskit.fit.saving.document import Contents, decode, encode
from bayeskit.fit.saving.migration import from_version_1

FORMAT, VERSION = "bayeskit fit", 2
# What a value of the wrong kind or size raises, wherever in a document it stands.
DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    AssertionError,
    RecursionError,
    MemoryError,
)


class UnreadableError(BayeskitError):
    """A file that is not a fit of this release."""


def save(contents: Contents, path: str | os.PathLike[str]) -> None:
    """Write a fit, once it is known to load as it is."""
    model = type(contents.model)
    if not model.__module__.startswith("bayeskit."):
        raise BayeskitError(f"Only bayeskit's own models can be saved, not {model.__name__}. Pickle the fit instead.")
    try:
        document = encode(contents)
        text = _printed({"format": FORMAT, "version": VERSION, **document})
        is_whole = encode(decode(json.loads(text), {model.__name__: model})) == document
    except DAMAGE as error:
        raise BayeskitError(f"This fit cannot be saved: {error}") from error
    if not is_whole:
        raise BayeskitError("This fit cannot be saved, because its keys or labels would not load as they are.")
    target, content = Path(os.path.realpath(path)), f"{text}\n".encode()
    try:
        if not _replace(target, content):
            _overwrite(target, content)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None


def _replace(target: Path, content: bytes) -> bool:
    """Move a whole new file into place, unless it could not have the owner and group of the one that is there."""
    draft = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with draft.open("xb") as file:
            if target.exists():
                old, new = target.stat(), draft.stat()
                if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                    try:
                        os.fchown(file.fileno(), old.st_uid, old.st_gid)
                    except OSError:  # only root may give a file away
                        return False
                shutil.copymode(target, draft)
            _write(file, content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def _overwrite(target: Path, content: bytes) -> None:
    """Write into the file itself. If that fails, as on a full disk, put back what it held."""
    earlier = target.read_bytes()
    try:
        with target.open("r+b") as file:
            _write(file, content)
    except BaseException:
        with target.open("r+b") as file:
            _write(file, earlier)
        raise


def _write(file: BinaryIO, content: bytes) -> None:
    file.write(content)
    file.truncate()
    file.flush()
    os.fsync(file.fileno())


def read(path: str | os.PathLike[str], models: Mapping[str, Any]) -> Contents:
    """What a file holds."""
    with open(path, "rb") as file:
        start = file.read(256)
        if not start.decode(json.detect_encoding(start), "ignore").lstrip().startswith("{"):
            raise UnreadableError(f"{str(path)!r} is not a saved fit: it is empty, or not a JSON object.")
        try:
            document = json.loads(start + file.read(), parse_constant=_refuse)
        except ValueError as error:
            raise UnreadableError(f"{str(path)!r} is cut short, or not a saved fit: {error}") from None
    if document.get("format") != FORMAT:
        raise UnreadableError(f"{str(path)!r} is JSON, but not a fit that bayeskit saved.")
    if not isinstance(document["version"], int) or document["version"] < 1:
        raise BayeskitError("it has no format version")
    if document["version"] > VERSION:
        raise UnreadableError(
            f"{str(path)!r} has the format version {document['version']!r:.20}, and this release reads up to "
            f"{VERSION}. It is from a newer one: upgrade bayeskit."
        )
    return decode(from_version_1(document) if document["version"] == 1 else document, models)


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report whatever is wrong with a file's contents as damage to that file."""
    os.fspath(path)
    try:
        yield
    except UnreadableError:
        raise
    except DAMAGE as error:
        cause = f"it lacks {error}" if type(error) is KeyError else error
        raise UnreadableError(f"{str(path)!r} is damaged: {cause}") from error


def _printed(value: Any, indent: str = "") -> str:
    """A line for each entry of an object, with its arrays on that line."""
    if not isinstance(value, dict) or not value:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    lines = (f"{indent}  {json.dumps(name)}: {_printed(entry, indent + '  ')}" for name, entry in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
