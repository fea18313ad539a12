"""The errors and the warning that bayeskit raises on purpose."""


class BayeskitError(ValueError):
    """A request that bayeskit refuses. The message names the cause and the cure."""


class DataError(BayeskitError):
    """The data cannot be read as the model needs them."""


class FitError(BayeskitError):
    """The data are valid, but do not determine what was asked for."""


class ComparisonError(BayeskitError):
    """The fits cannot be weighed against each other."""


class UnknownKeyError(DataError, KeyError):
    """A look-up in square brackets found nothing."""

    __str__ = DataError.__str__  # KeyError would print the message in quotes


class BayeskitWarning(UserWarning):
    """The answer is the model's own, but part of it is of no use. The message names the cause and the cure."""
