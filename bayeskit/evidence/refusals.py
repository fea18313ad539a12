"""When evidences are not comparable."""

from collections.abc import Hashable, Mapping

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.checks import LARGEST_COUNT
from bayeskit.errors import ComparisonError
from bayeskit.fit import Fit
from bayeskit.messages import listing
from bayeskit.priors import update
from bayeskit.statistics import Tally

NEAR_TIES = 10  # how many times the gain of the tied groups the nearly tied ones beside them might add


def require_same_data(fits: Mapping[Hashable, Fit]) -> None:
    """Refuse fits whose evidences are not of the same responses, by the same measure."""
    if not isinstance(fits, Mapping) or not fits:
        raise ComparisonError("Give a dict of fits by name, as in compare({'pooled': a, 'grouped': b}).")
    for name, fit in fits.items():
        if not isinstance(fit, Fit):
            raise ComparisonError(f"{name!r} is a {type(fit).__name__}, not a Fit. Pass what model.fit(data) returns.")
    signatures = {name: fit.signature for name, fit in fits.items()}
    names = list(fits)
    for position, name in enumerate(names):
        # Each pair, because a fit with few descriptions may match two that differ from each other.
        for earlier in names[:position]:
            a, b = fits[earlier], fits[name]
            if a.model.is_discrete != b.model.is_discrete:
                mass, density = (earlier, name) if a.model.is_discrete else (name, earlier)
                raise ComparisonError(
                    f"{mass!r} gives the rows a probability and {density!r} a density, which depends on the units. "
                    "Compare discrete models with each other, and continuous ones with each other."
                )
            if a.n != b.n and min(a.n, b.n) < LARGEST_COUNT:  # larger sums are rounded
                raise ComparisonError(
                    f"{earlier!r} used {a.n:,} rows ({a.n_dropped:,} dropped) and {name!r} used {b.n:,} "
                    f"({b.n_dropped:,} dropped). Fit both to the same rows, in the same form: drop incomplete rows "
                    "first, and do not set counts against single rows."
                )
            for label_fit, other in ((a, b), (b, a)):
                if _knows_its_outcomes(label_fit) and not isinstance(other.statistic, Tally):
                    raise ComparisonError(
                        f"Of {earlier!r} and {name!r}, one took its categories from the values that occurred, which "
                        "the other had to predict. Declare every possible value with categories=."
                    )
            if not signatures[earlier].matches(signatures[name]):
                raise ComparisonError(
                    f"{earlier!r} (of {listing(a.roles.y)}) and {name!r} (of {listing(b.roles.y)}) were fitted to "
                    "different values: other columns, rows, trials, censoring, units or precision. Fit both to the "
                    "same data. A transformed response is other data, but LogNormal models logs and keeps the data."
                )


def _knows_its_outcomes(fit: Fit) -> bool:
    return fit.categories is not None and "categories" not in fit.model.settings()


def require_ties_harmless(fits: Mapping[Hashable, Fit], scores: Floats) -> None:
    """Refuse a ranking that groups of identical values could have decided.

    Such a group fits a variance near 0, so its density is as high as the default prior happens to allow.
    """
    gains = np.array([_gain_from_ties(fit) for fit in fits.values()])
    discounted = scores - gains
    overturned = np.argwhere((scores[:, None] > scores) & (discounted[:, None] < discounted))
    if len(overturned):
        ahead, behind = (list(fits)[i] for i in overturned[0])
        roles = fits[ahead].roles
        raise ComparisonError(
            f"{ahead!r} may lead {behind!r} only because some of its groups hold identical values of "
            f"{listing(roles.y)}, whose density is arbitrarily high. For ratings or rounded data, use "
            "a discrete model such as DirichletMultinomial, or one in which the groups share a variance (y ~ group), "
            "or give an explicit prior."
        )


@quietly
def _gain_from_ties(fit: Fit) -> float:
    """How much of the log evidence might be an artefact of rounding.

    Tied groups show that the data are coarse, and then nearly tied groups gain too. So any gain from unequal spreads
    is suspect, unless the ties are a small part of it.
    """
    if not fit.model.derives_prior or not fit.roles.by or not (tied := fit.model.tied_groups(fit.statistic)).any():
        return 0.0
    from_ties, from_spreads = (
        fit.log_evidence
        - update(fit.model, fit.prior, fit.model.with_typical_spread(fit.statistic, groups)).log_evidence()
        for groups in (tied, np.ones_like(tied))
    )
    return max(0.0, from_ties, min(from_spreads, NEAR_TIES * from_ties))
