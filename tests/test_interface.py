"""The conventions that all public names keep."""

import inspect

import pytest

import bayeskit as bk

MODULES = [bk, bk.bayes_factors, bk.decisions, bk.distributions, bk.estimators, bk.plots, bk.probability, bk.sampling]


def public_functions():
    for thing in (getattr(module, name) for module in MODULES for name in module.__all__):
        if inspect.isfunction(thing):
            yield thing
        elif inspect.isclass(thing) and not issubclass(thing, bk.Model):
            yield from (f for name, f in inspect.getmembers(thing, inspect.isfunction) if name[0] != "_")


@pytest.mark.parametrize("function", dict.fromkeys(public_functions()), ids=lambda function: function.__qualname__)
def test_like_parameters_have_one_name_place_and_default(function):
    parameters = inspect.signature(function).parameters
    by_position = [name for name, parameter in parameters.items() if parameter.kind == parameter.POSITIONAL_OR_KEYWORD]
    assert not {"seed", "random_state", "law", "density", "level"} & set(parameters)
    assert "rng" not in by_position[:-1]
    assert "ax" not in by_position
    for name, default in {"rng": None, "ax": None, "prob": 0.95, "minimize": False, "missing": "drop"}.items():
        assert name not in parameters or parameters[name].default == default
