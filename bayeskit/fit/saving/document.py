"""A fit as a tree of JSON values."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bayeskit.arrays import quietly
from bayeskit.checks import count, real
from bayeskit.distributions import Dirichlet
from bayeskit.errors import BayeskitError
from bayeskit.family import Family
from bayeskit.fit.saving.labels import decode_index, decode_label, encode_index, encode_label
from bayeskit.fit.saving.laws import decode_law, encode_law
from bayeskit.frames.formulas.design import SYNTAX, Design
from bayeskit.frames.formulas.factors import Factor
from bayeskit.frames.formulas.parsing import parse
from bayeskit.frames.formulas.transforms import TRANSFORMS
from bayeskit.frames.groups import Groups
from bayeskit.frames.reduction import Reduction
from bayeskit.frames.roles import Constant, Roles
from bayeskit.priors import checked_prior
from bayeskit.statistics import Statistic
from bayeskit.statistics.base import Chunks

NEVER_NEGATIVE = {"n", "counts", "count", "exposure", "events", "time", "scatter", "maximum"}


class Contents(NamedTuple):
    """What a Fit is made from."""

    model: Family[Any, Any]
    roles: Roles
    reduction: Reduction
    prior: Any  # None for the default, which follows from the rest


def encode(contents: Contents) -> dict[str, Any]:
    """The document, but for its format and version."""
    model, roles, (statistic, dropped, groups, categories, design, _, may_be_means), prior = contents
    settings = {
        name: x.tolist() if isinstance(x, np.ndarray) else encode_label(x) for name, x in model.settings().items()
    }
    extras = {
        role: {"constant": x.value} if isinstance(x, Constant) else {"column": encode_label(x)}
        for role, x in roles.extras.items()
    }
    return {
        "model": {"name": type(model).__name__, "settings": settings, "prior": encode_law(model.prior)},
        "prior_used": encode_law(prior),
        "columns": {
            "y": list(map(encode_label, roles.y)),
            "is_vector": roles.is_vector,
            "by": list(map(encode_label, roles.by)),
            "keys_were_values": roles.keys_were_values,
            "extras": extras,
            "missing": roles.missing,
        },
        "formula": design and _encode_design(design),
        "groups": None
        if groups is None
        else {"levels": list(map(encode_index, groups.levels)), "codes": groups.codes.tolist()},
        "categories": None if categories is None else encode_index(categories),
        "dropped": np.asarray(dropped, np.int64).tolist(),
        "may_be_means": may_be_means,
        "statistic": _encode_statistic(statistic),
    }


@quietly
def decode(document: Mapping[str, Any], models: Mapping[str, Any]) -> Contents:
    """The inverse, which checks that the parts fit together."""
    entry, columns = document["model"], document["columns"]
    _require(entry["name"] in models, f"there is no model {entry['name']!r:.60}")
    settings = {name: x if isinstance(x, list) else decode_label(x) for name, x in entry["settings"].items()}
    model = models[entry["name"]](**settings, prior=decode_law(entry["prior"]))
    design = None if document["formula"] is None else _decode_design(document["formula"])
    extras = {
        role: Constant(float(x["constant"])) if "constant" in x else decode_label(x["column"])
        for role, x in columns["extras"].items()
    }
    y, by = (tuple(map(decode_label, columns[role])) for role in ("y", "by"))
    roles = Roles(
        y, bool(columns["is_vector"]), by, extras, columns["missing"], bool(columns["keys_were_values"]), design
    )
    _require(
        roles.missing in ("drop", "raise") and len(y) >= 1 and (roles.is_vector or len(y) == 1), "its columns are wrong"
    )
    _require((design is not None) == ("coef" in model.parameters), "only a regression has a formula, and it must")
    model.checked_schema(roles, is_first=True)
    groups = _decode_groups(document["groups"], by) if by else None
    categories = None if document["categories"] is None else decode_index(document["categories"])
    shape = () if groups is None else (len(groups),)
    width = len(y) if roles.is_vector else 2 if categories is None else len(categories)
    provides = [*extras, *["intercept"] * bool(design and design.has_intercept)]
    blank = model.summarise(
        Chunks((0,), len(design.names) - design.has_intercept + 1 if design else width, roles.is_vector, provides, [])
    )
    statistic, dropped = _decode_statistic(document["statistic"], blank, shape), count("dropped", document["dropped"])
    prior = checked_prior(model, decode_law(document["prior_used"]))
    _require(dropped.shape == shape and statistic.is_finite(), "its statistics are wrong")
    is_default = prior is None and model.prior is None and document["version"] > 1
    _require(
        is_default or (hasattr(prior, "mean") and (model.derives_prior or prior == model.prior)),
        "its two priors differ",
    )
    has_labels = model.conjugate is Dirichlet and not roles.is_vector
    _require((categories is not None) == has_labels, "its categories are wrong")
    reduction = Reduction(statistic, dropped, groups, categories, design, may_be_means=bool(document["may_be_means"]))
    return Contents(model, roles, reduction, prior)


def _require(holds: Any, problem: str) -> None:
    if not holds:
        raise BayeskitError(problem)


def _encode_statistic(statistic: Statistic) -> dict[str, Any]:
    """Digests are hexadecimal text, which no reader of JSON rounds."""
    entry: dict[str, Any] = {}
    for name, field in vars(statistic).items():
        if isinstance(field, Statistic):
            entry[name] = _encode_statistic(field)
        else:
            entry[name] = np.asarray(field, ">u8").tobytes().hex() if name == "digest" else np.asarray(field).tolist()
    return entry


def _decode_statistic(entry: Mapping[str, Any], blank: Statistic, shape: tuple[int, ...]) -> Statistic:
    fields: list[Any] = []
    for name, field in vars(blank).items():
        if isinstance(field, Statistic):
            fields.append(_decode_statistic(entry[name], field, shape))
            continue
        values = (
            np.frombuffer(bytes.fromhex(entry[name]), ">u8").astype(np.uint64)
            if name == "digest"
            else real(name, entry[name])
        )
        _require(
            name == "digest" or not values.size or values.shape == shape + field.shape[1:],
            f"{name} has the wrong shape",
        )
        _require(name not in NEVER_NEGATIVE or (values >= 0).all(), f"{name} is negative")
        _require(name not in ("n", "counts", "count") or (values < 1e300).all(), f"{name} is beyond any count")
        fields.append(values.reshape(shape + field.shape[1:]).copy()[()])
    return type(blank)(*fields)


def _decode_groups(entry: Mapping[str, Any], names: tuple[Any, ...]) -> Groups:
    levels, codes = tuple(map(decode_index, entry["levels"])), count("codes", entry["codes"]).astype(np.intp)
    _require(codes.ndim == 2 and len(codes) == len(levels) == len(names), "its keys are wrong")
    _require(
        all((row <= len(own)).all() for row, own in zip(codes, levels, strict=True)), "a key is not among the levels"
    )
    is_sorted = np.array_equal(np.lexsort(codes[::-1]), np.arange(codes.shape[1]))
    _require(is_sorted and np.diff(codes).any(axis=0).all(), "its keys are out of order, or repeated")
    return Groups(names, levels, codes)


def _encode_design(design: Design) -> dict[str, Any]:
    factors = [
        {"categories": encode_index(x.categories), "used": x.used.tolist()}
        if x.categories is not None and x.used is not None
        else {"fields": encode_label(x.fields), "constants": _encode_constants(x)}
        for x in design.factors
    ]
    names = list(map(encode_label, design.names))
    return {
        "text": design.text,
        "syntax": design.syntax,
        "dot": list(design.dot),
        "coefficients": names,
        "factors": factors,
    }


def _decode_design(entry: Mapping[str, Any]) -> Design:
    _require(entry["syntax"] in (1, SYNTAX), "its formula is in an unknown syntax")
    design = parse(entry["text"], entry["dot"], entry["syntax"])
    factors = tuple(_decode_factor(x, own) for x, own in zip(entry["factors"], design.factors, strict=True))
    design = replace(design, factors=factors, is_frozen=True, quotients=(), left_out=())
    _require(design.names == tuple(map(decode_label, entry["coefficients"])), "its formula gives other coefficients")
    return design


def _decode_factor(entry: Mapping[str, Any], factor: Factor) -> Factor:
    _require(factor.is_categorical in (None, "categories" in entry), f"{factor.name!r} is of the wrong kind")
    if "categories" in entry:
        return factor.with_levels(decode_index(entry["categories"]), np.array(entry["used"], bool))
    calls = factor.expression.transforms
    _require(len(entry["constants"]) == len(calls), f"{factor.name!r} lacks its constants")
    state = {
        i: {name: real(name, known[name]) for name in TRANSFORMS[call.func].constants}
        for i, (call, known) in enumerate(zip(calls, entry["constants"], strict=True))
    }
    return replace(factor, is_categorical=False, fields=decode_label(entry["fields"]), state=state)


def _encode_constants(factor: Factor) -> list[dict[str, Any]]:
    return [{name: np.asarray(x).tolist() for name, x in factor.state[i].items()} for i in sorted(factor.state)]
