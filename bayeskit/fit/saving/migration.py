"""Documents of version 1, brought into the present layout."""

from typing import Any

import numpy as np

from bayeskit.fit.saving.labels import decode_label


def from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Its formula keeps the syntax by which it was fitted, and the state of formulaic 1 becomes plain constants."""
    document = {**document, "may_be_means": False}
    if "peak" in (statistic := document["statistic"]):
        return {**document, "statistic": {**statistic, "products": _no_products(statistic)}}
    if (formula := document["formula"]) is None:
        return document
    factors = [x if "categories" in x else {**x, "constants": _of_calls(x["constants"])} for x in formula["factors"]]
    return {**document, "formula": {**formula, "syntax": 1, "factors": factors}}


def _no_products(statistic: dict[str, Any]) -> dict[str, Any]:
    """Counts had no sums for their dispersion, which will be that of later rows alone."""
    by_group = np.zeros(np.shape(statistic["n"]))
    by_category = np.zeros(np.shape(statistic.get("counts", by_group[..., None])))
    zeros = dict.fromkeys(["n", "squares", "size_squares"], by_group)
    return zeros | dict.fromkeys(["counts", "cross"], by_category)


def _of_calls(entry: Any) -> list[dict[str, Any]]:
    states = _plain(entry)
    return [_constants(states[i]) for i in range(len(states))]


def _constants(state: dict[Any, Any]) -> dict[str, Any]:
    """The keys of a state tell which transform it is of."""
    if "knots" in state:
        return {"knots": state["knots"], "constraints": state.get("constraints") or []}
    if "center" in state:
        return {"centre": state["center"] or 0.0, "scale": 1.0 if state["scale"] is None else state["scale"]}
    if "alpha" in state or not state:  # raw powers have none
        centres, squares = ([x[k] for k in range(len(x))] for x in (state.get("alpha", {}), state.get("norms2", {})))
        return {"centres": centres, "squares": squares}
    columns = list(map(_constants, state.values()))  # of scale(poly(x, 2)), or the like
    return {name: [column[name] for column in columns] for name in columns[0]}


def _plain(value: Any) -> Any:
    """Undo the tags of dicts and arrays."""
    if isinstance(value, dict) and "entries" in value:
        return {decode_label(key): _plain(entry) for key, entry in value["entries"]}
    if isinstance(value, dict) and "array" in value:
        return value["array"]
    return list(map(_plain, value)) if isinstance(value, list) else decode_label(value)
