"""Print the tables of docs/priors.md, in about three minutes:  python -m benchmarks.calibration"""

import runpy
from pathlib import Path

import numpy as np

import bayeskit as bk

# By path, because some installed packages have a top-level `tests` that would hide ours.
families = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "families.py"))
CASES, coverage, log_bayes_factor = (families[name] for name in ("CASES", "coverage", "log_bayes_factor"))

NOISE = [(2, 2, 400), (2, 3, 400), (2, 10, 400), (2, 100, 200), (200, 3, 50)]  # groups, rows in each, runs
LOOKS = np.unique(np.geomspace(2, 1000, 20).round().astype(int))  # the rows in each of two groups, at each look
WATCHED, WATCHED_RUNS = ["bernoulli", "gaussian", "poisson", "exponential"], 200


def log_factor(case, data):
    """The log Bayes factor for groups that differ, or NaN where the rows set no scale."""
    try:
        return log_bayes_factor(case, data)
    except bk.FitError:
        return np.nan


def share_above(logs, factor):
    """The share of the Bayes factors that exceed this one, among the runs that have one."""
    logs = np.array(logs)[~np.isnan(logs)]
    return f"{np.mean(logs > np.log(factor)):.1%}" if len(logs) else "no scale"


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*columns):
    print_row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|")


def print_single_looks():
    print_header("Case", "Coverage", *(f"{n_groups} groups of {n_rows}" for n_groups, n_rows, _ in NOISE))
    for case in CASES:
        covered = coverage(case, 200, 20)
        cells = [" to ".join(dict.fromkeys(f"{share:.0%}" for share in (covered.min(), covered.max())))]
        for n_groups, n_rows, runs in NOISE:
            logs = [log_factor(case, case.data(n_groups * n_rows, seed, n_groups)) for seed in range(runs)]
            cells.append(share_above(logs, 3))
        print_row(case.name, *cells)


def print_repeated_looks():
    print_header("Case", f"Above 3 at any of {len(LOOKS)} looks", "Above 10 at any", "Above 3 at the last")
    for case in (case for case in CASES if case.name in WATCHED):
        paths = []
        for seed in range(WATCHED_RUNS):
            data = case.data(2 * LOOKS[-1], seed, 2)
            arrival = data.groupby("group").cumcount().to_numpy()
            paths.append([log_factor(case, data[arrival < n_rows]) for n_rows in LOOKS])
        highest, last = np.nanmax(paths, axis=1), np.array(paths)[:, -1]
        print_row(case.name, share_above(highest, 3), share_above(highest, 10), share_above(last, 3))


if __name__ == "__main__":
    print_single_looks()
    print()
    print_repeated_looks()
