"""Parameter values that users pass to a fit."""

from collections.abc import Mapping
from typing import Any

from bayeskit.arrays import Floats
from bayeskit.checks import floats, in_order
from bayeskit.distributions.base import common_shape
from bayeskit.errors import BayeskitError
from bayeskit.family import Family
from bayeskit.frames.groups import Groups
from bayeskit.messages import listing


def checked_parameters(
    model: Family[Any, Any], belief: Any, groups: Groups | None, given: Mapping[str, Any]
) -> dict[str, Floats]:
    """Check that each parameter is there and has the right shape. A Series or frame is aligned by its labels."""
    if set(given) != set(model.parameters):
        raise BayeskitError(
            f"The parameters are {listing(model.parameters)}, but got {listing(list(given)) or 'none'}."
        )
    checked, shapes = {}, {"the groups": () if groups is None else (len(groups),)}
    for name, marginal in model.by_parameter(belief.marginals()).items():
        shape = marginal.batch_shape[len(belief.batch_shape) :]
        keys = None if groups is None else groups.index
        axes = [keys, *[belief.labels] * len(shape)]
        values = checked[name] = floats(name, in_order(name, given[name], axes))
        if shape and values.shape[-len(shape) :] != shape:
            raise BayeskitError(f"{name} must have the shape {shape}, but has {values.shape}.")
        shapes[name] = values.shape[: values.ndim - len(shape)]
    common_shape(shapes)
    return checked
