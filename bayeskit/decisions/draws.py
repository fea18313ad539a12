"""All the columns of a decision, from joint draws of arms that depend on each other."""

import numpy as np

from bayeskit.arrays import BLOCK, Floats, quietly
from bayeskit.decisions.outcomes import Outcome
from bayeskit.decisions.tables import DIFFERENCES, LIFTS, Question
from bayeskit.resources import slices
from bayeskit.sampling.streams import Seed, as_generator

AT_ONCE = 2**22  # values
MOST_KEPT = 25 * 10**6  # values, for the quantiles. Averages use every draw


@quietly
def by_draws(outcome: Outcome, question: Question, draws: int, rng: Seed) -> dict[str, Floats]:
    """The columns, with the standard error of each average."""
    (n_arms,), generator = outcome.laws.batch_shape, as_generator(rng)
    kept = np.empty((0 if question.controls is None else min(draws, max(MOST_KEPT // n_arms, 2)), n_arms))
    sums: dict[str, Floats] = {}
    for block in slices(draws, max(AT_ONCE // n_arms, 1)):
        values = outcome.laws.sample(block.stop - block.start, generator)
        kept[block] = values[: len(kept[block])]
        for name, x in _scores(values, question, outcome.in_logs).items():
            sums[name] = sums.get(name, 0) + np.array([x.sum(axis=0), np.square(x).sum(axis=0)]) / draws
    found = {name: mean for name, (mean, _) in sums.items()}
    found |= {f"{name}_error": np.sqrt(abs(square - mean**2) / draws) for name, (mean, square) in sums.items()}
    columns = {name: found.pop(name) for name in list(found) if name.startswith(("prob_best", "expected_loss"))}
    if question.controls is None:
        return columns
    arms, controls = question.challengers()
    quantiles = np.empty((2, len(question.levels), len(arms)))
    for block in slices(len(arms), max(16 * BLOCK // len(kept), 1)):
        gaps = _gaps(kept[:, arms[block]], kept[:, controls[block]], outcome.in_logs)
        quantiles[..., block] = [np.quantile(x, question.levels, axis=0) for x in gaps]
    found |= dict(zip(DIFFERENCES + LIFTS, quantiles.reshape(6, len(arms)), strict=True))
    return columns | question.against_control(found)


def _scores(draws: Floats, question: Question, in_logs: bool) -> dict[str, Floats]:
    """For each draw and arm, the numbers whose averages are columns."""
    sign, wins, shortfalls = -1 if question.minimize else 1, np.full(draws.shape, np.nan), np.full(draws.shape, np.nan)
    for positions in question.segments:
        values = sign * draws[:, positions]
        gaps = values.max(axis=-1, keepdims=True) - values
        wins[:, positions] = (gaps == 0) / (gaps == 0).sum(axis=-1, keepdims=True)
        shortfalls[:, positions] = -np.expm1(-gaps) if in_logs else gaps
    scores = {"prob_best": wins, "expected_loss": shortfalls}
    if question.controls is not None:
        arms, controls = (draws[:, positions] for positions in question.challengers())
        scores["prob_beats_control"] = np.heaviside(sign * (arms - controls), 0.5)
        if question.rope:
            differences, lifts = _gaps(arms, controls, in_logs)
            gaps = lifts if question.relative_rope else differences
            scores["prob_equivalent"] = (question.rope[0] <= gaps) & (gaps <= question.rope[1])
    return scores


def _gaps(arms: Floats, controls: Floats, in_logs: bool) -> tuple[Floats, Floats]:
    """The differences and the lifts."""
    if in_logs:
        return np.nan_to_num(np.exp(arms) - np.exp(controls)), np.nan_to_num(np.expm1(arms - controls))
    return arms - controls, np.nan_to_num((arms - controls) / abs(controls))
