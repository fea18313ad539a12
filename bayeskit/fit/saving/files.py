"""Files of strict JSON, written whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from bayeskit.errors import BayeskitError
from bayeskit.fit.saving.document import Contents, decode, encode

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
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with draft.open("x", encoding="utf-8") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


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
    return decode(document, models)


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
