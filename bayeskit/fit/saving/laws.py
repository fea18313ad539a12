"""Priors as JSON."""

from typing import Any

import numpy as np

from bayeskit import distributions as dist
from bayeskit.checks import non_negative, positive, real, single
from bayeskit.distributions.foreign import FromSciPy, adopted
from bayeskit.distributions.multivariate import Factored
from bayeskit.errors import BayeskitError
from bayeskit.fit.saving.labels import decode_label, encode_label
from bayeskit.lazy import stats
from bayeskit.priors import Pooled, Reference
from bayeskit.priors.hierarchy import Hierarchy
from bayeskit.priors.populations import POPULATIONS, Tallies

PLAIN = set(dist.__all__) - {"Distribution", "Univariate", "Transformed", "Independent", "Mixture", "Truncated"}


def encode_law(law: Any) -> Any:
    """The name of its class and its parameters. None and the names of priors stay as they are."""
    if law is None or isinstance(law, str):
        return law
    name, parameters = type(law).__name__, {} if isinstance(law, Pooled) else law.parameters()
    if isinstance(law, Pooled):
        tallies = [column.tolist() for column in law.mixing.tallies]
        parameters = {"centre": encode_law(law.centre), "spread": law.spread, "tallies": tallies, "row": int(law.rows)}
    elif isinstance(law, dist.Mixture):
        parameters = {"components": list(map(encode_law, law.components)), "weights": law.weights.tolist()}
    elif isinstance(law, dist.Truncated):
        parameters = {"base": encode_law(law.base), "low": encode_label(law.low), "high": encode_label(law.high)}
    elif isinstance(law, FromSciPy) and type(getattr(stats, parameters["name"], None)) is type(
        getattr(law.law, "dist", law)
    ):
        name, parameters = "SciPy", {key: encode_label(value) for key, value in parameters.items()}
    elif name in PLAIN and type(law) is getattr(dist, name):
        parameters = {key: value.tolist() for key, value in parameters.items()}
        parameters |= {"factor": law.factor.tolist()} if isinstance(law, Factored) else {}
    elif not isinstance(law, Reference):
        raise BayeskitError(f"its prior {law!r:.80} holds code. Use a named distribution, as scipy.stats.gamma(2) is.")
    return {"law": name, **parameters} | ({} if law.labels is None else {"labels": list(map(encode_label, law.labels))})


def decode_law(entry: Any) -> Any:
    """The inverse. The constructors check the parameters."""
    if entry is None or isinstance(entry, str):
        return entry
    parameters = dict(entry)
    name, labels = parameters.pop("law"), parameters.pop("labels", None)
    law = _law(name, parameters)
    if labels is not None and len(labels) != law.n_components:
        raise BayeskitError("a prior has the wrong number of labels")
    return law if labels is None else law.with_labels(tuple(map(decode_label, labels)))


def _law(name: str, parameters: dict[str, Any]) -> Any:
    if name == "Pooled":
        centre, (first, second) = (
            decode_law(parameters["centre"]),
            single("tallies", real("tallies", parameters["tallies"]), 2),
        )
        spread, tallies = (
            float(positive("spread", parameters["spread"])),
            Tallies(first, non_negative("tallies", second)),
        )
        if parameters["row"] not in range(-1, len(first)) or centre.batch_shape:
            raise BayeskitError("a hierarchical prior is of no group")
        return Pooled(Hierarchy(POPULATIONS[type(centre)], centre, spread, tallies), int(parameters["row"]))
    if name == "Reference":
        return Reference(**parameters)
    if name == "Mixture":
        law = dist.Mixture(list(map(decode_law, parameters["components"])), parameters["weights"])
        if np.allclose(law.weights, parameters["weights"], 1e-14, 0):  # scaling them again may change a last digit
            vars(law)["weights"] = real("weights", parameters["weights"])
        return law
    if name == "Truncated":
        return dist.Truncated(
            decode_law(parameters["base"]), decode_label(parameters["low"]), decode_label(parameters["high"])
        )
    if name == "SciPy":
        if not isinstance(family := getattr(stats, parameters.pop("name")), stats.rv_continuous):
            raise BayeskitError("a prior is none of SciPy's continuous distributions")
        return adopted(family(**{key: float(decode_label(value)) for key, value in parameters.items()}))
    if name not in PLAIN:
        raise BayeskitError(f"there is no distribution {name!r:.60}")
    kind = getattr(dist, name)
    if not issubclass(kind, Factored):
        return kind(**parameters)
    # The factor has more digits than its matrix, which may not even look positive definite.
    factor, matrix = real("factor", parameters.pop("factor")), real(kind._matrix, parameters.pop(kind._matrix))
    kind(**parameters, **{kind._matrix: np.eye(len(single("factor", factor, 2)))})
    positive("The factor's diagonal", np.diagonal(factor))
    law, sds = kind.from_factor(np.tril(factor), **parameters), np.sqrt(np.diagonal(matrix))
    if (
        matrix.shape != factor.shape
        or not (abs(getattr(law, kind._matrix) - matrix) <= 1e-7 * sds * sds[:, None]).all()
    ):
        raise BayeskitError("a prior's factor is not that of its matrix")
    vars(law)[kind._matrix] = matrix
    return law
