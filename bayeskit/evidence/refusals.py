"""When evidences are not comparable."""

import itertools
from collections.abc import Hashable, Mapping

import numpy as np

from bayeskit.arrays import Floats, quietly
from bayeskit.checks import LARGEST_COUNT
from bayeskit.errors import ComparisonError
from bayeskit.fit import Fit
from bayeskit.messages import listing
from bayeskit.statistics import Tally

HEAD_START = 1.0  # in log evidence, beyond which two priors for the same question disagree
ROUNDING = 1e-6  # log evidences this close are tied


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
            if a.roles.y != b.roles.y and _named_outcomes(a) & _named_outcomes(b):
                raise ComparisonError(
                    f"{earlier!r} is of {listing(a.roles.y)} and {name!r} of {listing(b.roles.y)}. Each outcome is as "
                    "frequent in both columns, but that does not make them the same data. Fit both to one column or, "
                    "if one is a copy of the other, give them the same name."
                )


def _named_outcomes(fit: Fit) -> set[Hashable]:
    """The outcomes of a named column of labels, or of 0s and 1s.

    In any order of the rows, such a column is known only by its counts, which another column may well share. So of two
    that are written with the same outcomes, only the names can tell whether they are one.
    """
    roles = fit.roles
    if roles.is_vector or roles.responses != [*roles.y] or (roles.y == ("y",) and not roles.y_was_named):
        return set()
    if fit.categories is not None:
        return set(fit.categories)
    if (success := fit.model.settings().get("success")) is not None:
        return {success}
    return {0, 1} if fit.signature.is_of_zeros_and_ones(fit.n) else set()


def _knows_its_outcomes(fit: Fit) -> bool:
    return fit.categories is not None and "categories" not in fit.model.settings()


def require_one_default(fits: Mapping[Hashable, Fit]) -> None:
    """Refuse the default prior of an earlier release beside today's, whose evidence has other constants."""
    earlier = [name for name, fit in fits.items() if fit.has_earlier_default]
    if earlier and any(fit.inference.is_default for fit in fits.values()):
        raise ComparisonError(
            f"{earlier[0]!r} keeps the default prior of the release that saved it, whose evidence does not compare "
            "with today's default. Compare fit.with_prior(None) in its place."
        )


def require_fair_pooling(fits: Mapping[Hashable, Fit]) -> None:
    """Refuse a hierarchical fit whose lead over a pooled default is due to its prior for the common level.

    That prior is centred on the rows, and for a mean it narrows as they grow, while the default's stays flat.
    """
    for (name, fit), (other, pooled) in itertools.permutations(fits.items(), 2):
        is_its_pool = pooled.inference.is_default and not pooled.roles.by and type(pooled.model) is type(fit.model)
        if is_its_pool and fit.model.prior == "hierarchical" and fit.log_evidence > pooled.log_evidence:
            fair = fit.with_prior(None).log_evidence
            if fair < pooled.log_evidence and fair < fit.log_evidence - HEAD_START:
                raise ComparisonError(
                    f"{name!r} leads {other!r} only because its hierarchical prior is centred on the data. To test "
                    "whether the groups differ, compare fit.with_prior(None) in its place. To choose the better "
                    "predictor, use compare_loo."
                )


def leads_by_spreads(fits: Mapping[Hashable, Fit], scores: Floats) -> list[tuple[Hashable, Hashable]]:
    """The pairs in which the first leads only because its groups' spreads differ, the highest leader first.

    Coarse responses mimic that, so a lead that they could explain is refused. A model of a spread alone is not listed.
    """
    gains = np.array([max(fit.inference.log_factor_of_spreads(), 0) for fit in fits.values()])
    names, without = list(fits), scores - gains
    is_overturned = (scores[:, None] > scores + ROUNDING) & (without[:, None] < without + ROUNDING)
    pairs = sorted(np.argwhere(is_overturned).tolist(), key=lambda pair: tuple(-scores[pair]))
    for i, j in pairs:
        fit = fits[names[i]]
        if gains[i] < quietly(fit.model.coarseness)(fit.statistic) * (len(fit.statistic.n) - 1):
            raise ComparisonError(
                f"{names[i]!r} leads {names[j]!r} only because its groups' spreads differ, but "
                f"{listing(fit.roles.y)} has many identical values, which could do that by chance. For ratings or "
                "rounded data, use a discrete model such as DirichletMultinomial, or one in which the groups share a "
                "variance (y ~ group), or give an explicit prior."
            )
    return [(names[i], names[j]) for i, j in pairs if len(fits[names[i]].model.parameters) > 1]
