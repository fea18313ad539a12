"""Names, keys and labels as JSON, with their types."""

import datetime as dt
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from bayeskit.errors import BayeskitError

DTYPE = re.compile(
    r"bool|object|str|u?int\d+|float\d+|(timedelta|datetime)64\[\w+(, (?!dateutil)[\w/:+-]+)?\]|(period|interval)\[.*\]"
)

# By tag: the type, and the ways there and back. A subclass comes before its parent.
TAGGED: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, repr, float),
    "tuple": (tuple, lambda x: list(map(encode_label, x)), lambda x: tuple(map(decode_label, x))),
    "timestamp": (dt.datetime, lambda x: encode_index(pd.DatetimeIndex([x])), lambda x: decode_index(x)[0]),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "duration": (dt.timedelta, lambda x: encode_index(pd.TimedeltaIndex([x])), lambda x: decode_index(x)[0]),
    "period": (
        pd.Period,
        lambda x: [x.ordinal, x.freqstr],
        lambda x: pd.PeriodIndex.from_ordinals([x[0]], freq=x[1])[0],
    ),
    "interval": (
        pd.Interval,
        lambda x: encode_label((x.left, x.right, x.closed)),
        lambda x: pd.Interval(*decode_label(x)),
    ),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
}


def encode_label(value: Any) -> Any:
    """JSON's own value where it has one, and otherwise an object of one tag."""
    if isinstance(value, np.generic):
        value = pd.Index([value])[0] if value.dtype.kind in "mM" else value.item()
    if value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    for tag, (kind, encode, _) in TAGGED.items():
        if isinstance(value, kind):
            return {tag: encode(value)}
    raise BayeskitError(
        f"{value!r:.60} is a {type(value).__name__}, which JSON cannot hold. Use text or numbers instead."
    )


def decode_label(value: Any) -> Any:
    """The inverse."""
    if isinstance(value, list):
        raise BayeskitError("a label is a list")
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    return TAGGED[tag][2](content)


def encode_index(index: pd.Index) -> dict[str, Any]:
    """Distinct values, with their dtype."""
    if isinstance(index, pd.CategoricalIndex):
        return {"dtype": "ordered", "categories": encode_index(index.categories), "values": index.codes.tolist()}
    if not DTYPE.fullmatch(dtype := str(index.dtype)):
        raise BayeskitError(f"values of the type {dtype} cannot be written. Name a time zone as 'Europe/Paris'.")
    if isinstance(index, pd.DatetimeIndex):
        instants = index if index.tz is None else index.tz_convert(None)
        return {"dtype": dtype, "values": np.datetime_as_string(instants.to_numpy()).tolist()}
    values = index.to_numpy().astype(np.int64).tolist() if isinstance(index, pd.TimedeltaIndex) else index.tolist()
    return {
        "dtype": dtype,
        "values": values if index.dtype.kind in "bium" or dtype == "str" else list(map(encode_label, values)),
    }


def decode_index(entry: dict[str, Any]) -> pd.Index:
    """The inverse."""
    dtype, values = entry["dtype"], entry["values"]
    if dtype == "ordered":
        index: pd.Index = pd.CategoricalIndex(
            pd.Categorical.from_codes(values, decode_index(entry["categories"]), ordered=True)
        )
    elif not DTYPE.fullmatch(dtype) or not isinstance(values, list):
        raise BayeskitError(f"there are no labels of the type {dtype!r:.60}")
    elif dtype.startswith("datetime"):
        unit, _, zone = dtype.removesuffix("]").partition(", ")
        instants = pd.DatetimeIndex(np.array(values, f"{unit}]"))
        index = instants.tz_localize("UTC").tz_convert(zone) if zone else instants
    elif dtype.startswith("timedelta"):
        index = pd.Index(np.array(values, np.int64).astype(dtype))
    else:
        is_plain = not {list, dict} & set(map(type, values))
        index = pd.Index(values if is_plain else list(map(decode_label, values)), dtype=dtype, tupleize_cols=False)
    if not index.is_unique or index.hasnans:
        raise BayeskitError("a label is repeated or missing")
    return index
