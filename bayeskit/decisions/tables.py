"""What a decision asks, and all its columns for independent arms, by quadrature."""

from typing import NamedTuple

import numpy as np

from bayeskit.arrays import Floats, Ints
from bayeskit.decisions.contest import contest
from bayeskit.decisions.control import difference_below, difference_quantiles, lift_below, lift_quantiles
from bayeskit.decisions.outcomes import Outcome

DIFFERENCES = ("difference", "difference_lower", "difference_upper")
LIFTS = ("lift", "lift_lower", "lift_upper")


class Question(NamedTuple):
    """What to decide among some arms."""

    segments: list[Ints]  # for each number of arms, the positions of those that compete in each such segment
    controls: Ints | None  # of each arm; -1 where its segment has none, or it does not compete
    minimize: bool
    levels: Floats  # of the quantiles of the difference and the lift
    rope: tuple[float, float] | None
    relative_rope: bool

    def challengers(self) -> tuple[Ints, Ints]:
        """The arms that have another for a control, and those controls."""
        assert self.controls is not None
        arms = np.flatnonzero((self.controls >= 0) & (self.controls != np.arange(len(self.controls))))
        return arms, self.controls[arms]

    def against_control(self, found: dict[str, Floats]) -> dict[str, Floats]:
        """Extend the challengers' columns to all the arms. A control has no lift over itself."""
        assert self.controls is not None
        arms, columns = self.challengers()[0], {}
        for name, values in found.items():
            columns[name] = np.where((self.controls >= 0) & (name in DIFFERENCES + LIFTS), 0.0, np.nan)
            columns[name][arms] = values
        return columns


def by_quadrature(outcome: Outcome, question: Question) -> dict[str, Floats]:
    """The columns for a flat batch of independent arms."""
    laws, in_logs = outcome.laws, outcome.in_logs
    best = np.full((2, *laws.batch_shape), np.nan)
    for positions in question.segments:
        best[:, positions] = contest(outcome[positions], question.minimize)
    columns = {"prob_best": best[0], "expected_loss": best[1]}
    if question.controls is None:
        return columns
    pairs = np.column_stack(question.challengers())
    found: dict[str, Floats] = dict.fromkeys(
        ["prob_beats_control", *DIFFERENCES, *LIFTS] + ["prob_equivalent"] * bool(question.rope), 0.0
    )
    if len(pairs):
        arms, controls = laws[pairs[:, 0]], laws[pairs[:, 1]]
        found["prob_beats_control"] = contest(outcome[pairs], question.minimize)[0, :, 0]
        for names, quantiles in ((DIFFERENCES, difference_quantiles), (LIFTS, lift_quantiles)):
            found |= dict(zip(names, quantiles(arms, controls, question.levels, in_logs), strict=True))
        if question.rope:
            below = lift_below if question.relative_rope else difference_below
            low, high = (below(arms, controls, end, in_logs) for end in question.rope)
            found["prob_equivalent"] = np.maximum(high - low, 0)
    return columns | question.against_control(found)
