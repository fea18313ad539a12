"""Each family as a user would write it in pandas and SciPy: sums by group, the update, and the log evidence.

The priors are fixed, nothing is checked, and most sums are raw where ours are centred, all of which favours this code.
Each function returns the posterior's parameters and the log evidence.
"""

import numpy as np
import pandas as pd
from scipy import special as sp

LOG_2PI = np.log(2 * np.pi)


def sums(frame, by, **terms):
    """The number of rows, and the sum of each term, for each group."""
    if by is None:
        return len(frame), *(np.asarray(term).sum() for term in terms.values())
    keys = [frame[name] for name in by] if isinstance(by, list) else frame[by]
    grouped = pd.DataFrame(terms, copy=False).groupby(keys, observed=True)
    return grouped.size().to_numpy(), *grouped.sum().to_numpy(float).T


def beta_update(hits, misses, constant=0):
    return (1 + hits, 1 + misses), np.sum(sp.betaln(1 + hits, 1 + misses)) + constant


def gamma_update(events, time, constant=0):
    return (1 + events, 1 + time), np.sum(sp.gammaln(1 + events) - (1 + events) * np.log1p(time)) + constant


def normal_update(n, first, second):
    shape, scale = 1 + n / 2, 1 + (second - first**2 / (1 + n)) / 2
    evidence = sp.gammaln(shape) - shape * np.log(scale) - (np.log1p(n) + n * LOG_2PI) / 2
    return (first / (1 + n), 1 + n, shape, scale), np.sum(evidence)


def bernoulli(frame, y, by):
    n, hits = sums(frame, by, y=frame[y])
    return beta_update(hits, n - hits)


def binomial(frame, y, by, trials):
    k, n = frame[y].to_numpy(), frame[trials].to_numpy()
    _, hits, tries = sums(frame, by, y=k, n=n)
    return beta_update(hits, tries - hits, np.sum(sp.gammaln(n + 1) - sp.gammaln(k + 1) - sp.gammaln(n - k + 1)))


def negative_binomial(frame, y, by):
    (n, failures), k = sums(frame, by, y=frame[y]), frame[y].to_numpy()
    return beta_update(3 * n, failures, np.sum(sp.gammaln(k + 3) - sp.gammaln(k + 1) - sp.gammaln(3)))


def labels(frame, y, by):
    counts = (
        frame[y].value_counts() if by is None else frame.groupby([by, y], observed=True).size().unstack(fill_value=0)
    )
    alpha = 1 + counts.to_numpy()
    return alpha, sp.gammaln(alpha).sum() + np.sum(sp.gammaln(alpha.shape[-1]) - sp.gammaln(alpha.sum(axis=-1)))


def poisson(frame, y, by, exposure=None):
    k = frame[y].to_numpy()
    if exposure is None:
        return gamma_update(*sums(frame, by, y=k)[::-1], -sp.gammaln(k + 1).sum())
    t = frame[exposure].to_numpy()
    return gamma_update(*sums(frame, by, y=k, t=t)[1:], k @ np.log(t) - sp.gammaln(k + 1).sum())


def exponential(frame, y, by, observed=None):
    if observed is None:
        return gamma_update(*sums(frame, by, y=frame[y]))
    return gamma_update(*sums(frame, by, seen=frame[observed], y=frame[y])[1:])


def gamma(frame, y, by):
    n, time = sums(frame, by, y=frame[y])
    return gamma_update(2 * n, time, np.log(frame[y].to_numpy()).sum())


def weibull(frame, y, by):
    x = frame[y].to_numpy()
    return gamma_update(*sums(frame, by, y=x**1.5), len(x) * np.log(1.5) + np.log(x).sum() / 2)


def pareto(frame, y, by):
    logs = np.log(frame[y].to_numpy())
    return gamma_update(*sums(frame, by, y=logs), -logs.sum())


def uniform(frame, y, by):
    n, top = (len(frame), frame[y].max()) if by is None else frame.groupby(by)[y].agg(["size", "max"]).to_numpy().T
    return (1 + n, np.maximum(top, 1)), np.sum(-np.log1p(n) - (1 + n) * np.log(np.maximum(top, 1)))


def gaussian(frame, y, by, weights=None):
    if weights is not None:
        w, x = frame[weights].to_numpy(), frame[y].to_numpy()
        return normal_update(*sums(frame, by, w=w, y=w * x, yy=w * x * x)[1:])
    if by is None:
        x = frame[y].dropna().to_numpy(float) if frame[y].hasnans else frame[y].to_numpy()
        return normal_update(len(x), x.sum(), x @ x)
    n, mean, variance = frame.groupby(by, observed=True)[y].agg(["count", "mean", "var"]).fillna(0).to_numpy(float).T
    return normal_update(n, n * mean, n * mean**2 + (n - 1) * variance)


def log_normal(frame, y, by):
    logs = np.log(frame[y].to_numpy())
    posterior, evidence = normal_update(*sums(frame, by, y=logs, yy=logs**2))
    return posterior, evidence - logs.sum()


def known_variance(frame, y, by):
    (n, first), x = sums(frame, by, y=frame[y]), frame[y].to_numpy()
    return (first / (1 + n), 1 / (1 + n)), (np.sum(first**2 / (1 + n) - np.log1p(n)) - x @ x - len(x) * LOG_2PI) / 2


def known_mean(frame, y, by):
    n, squares = sums(frame, by, yy=frame[y].to_numpy() ** 2)
    shape, scale = 1 + n / 2, 1 + squares / 2
    return (shape, scale), np.sum(sp.gammaln(shape) - shape * np.log(scale) - n / 2 * LOG_2PI)


def moments(frame, names, by):
    """For each group, the rows, the sums of the columns, and the sums of their products."""
    x = frame[names].to_numpy()
    if by is None:
        return np.array([len(x)]), x.sum(axis=0)[None], (x.T @ x)[None]
    n, a, b, aa, ab, bb = sums(frame, by, a=x[:, 0], b=x[:, 1], aa=x[:, 0] ** 2, ab=x[:, 0] * x[:, 1], bb=x[:, 1] ** 2)
    return n, np.column_stack([a, b]), np.column_stack([aa, ab, ab, bb]).reshape(-1, 2, 2)


def wishart_update(n, scatter):
    size = scatter.shape[-1]
    scale, steps = np.eye(size) + scatter, (size - np.arange(size)) / 2
    gammas = (sp.gammaln(steps + n[:, None] / 2) - sp.gammaln(steps)).sum()
    return (size + n, scale), gammas - np.sum((size + n) * np.linalg.slogdet(scale)[1] + n * size * np.log(np.pi)) / 2


def multivariate(frame, y, by):
    n, first, second = moments(frame, y, by)
    mu = first / (1 + n[:, None])
    posterior, evidence = wishart_update(n, second - mu[:, None] * first[..., None])
    return (mu, *posterior), evidence - len(y) * np.log1p(n).sum() / 2


def multivariate_known_mean(frame, y, by):
    return wishart_update(*moments(frame, y, by)[::2])


def known_covariance(frame, y, by):
    x = frame[y].to_numpy()
    n, *first = sums(frame, by, a=x[:, 0], b=x[:, 1])
    explained = np.sum(np.square(first) / (1 + n) - np.log1p(n))
    return (first / np.asarray(1 + n), 1 / (1 + n)), (explained - np.sum(x * x) - x.size * LOG_2PI) / 2


def line(frame, formula, by):
    n, first, second = moments(frame, formula.split(" ~ ")[::-1], by)
    precision = np.eye(2) + np.column_stack([n, first[:, 0], first[:, 0], second[:, 0, 0]]).reshape(-1, 2, 2)
    cross = np.column_stack([first[:, 1], second[:, 0, 1]])
    mu = np.linalg.solve(precision, cross[..., None])[..., 0]
    shape, scale = 1 + n / 2, 1 + (second[:, 1, 1] - (mu * cross).sum(axis=1)) / 2
    evidence = sp.gammaln(shape) - shape * np.log(scale) - (np.linalg.slogdet(precision)[1] + n * LOG_2PI) / 2
    return (mu, precision, shape, scale), evidence.sum()


def bernoulli_point(frame, y, by):
    n, hits = sums(frame, by, y=frame[y])
    return 0.3, np.sum(hits * np.log(0.3) + (n - hits) * np.log(0.7))


def bernoulli_mixture(frame, y, by):
    n, hits = sums(frame, by, y=frame[y])
    logs = np.array([sp.betaln(a + hits, b + n - hits) - sp.betaln(a, b) for a, b in [(1, 1), (20, 40)]]) - np.log(2)
    return (sp.softmax(logs, axis=0), hits, n), sp.logsumexp(logs, axis=0).sum()


def bernoulli_truncated(frame, y, by):
    posterior, evidence = bernoulli(frame, y, by)
    return posterior, evidence + np.log((sp.betainc(*posterior, 0.99) - sp.betainc(*posterior, 0.01)) / 0.98).sum()


def poisson_numeric(frame, y, by):
    """Under a log-normal prior, on a grid of 201 log rates around each group's own."""
    n, events = (np.reshape(x, (-1, 1)) for x in sums(frame, by, y=frame[y]))
    steps = 0.1 / np.sqrt(events + 1)
    grid = np.log((events + 1) / n) + steps * np.arange(-100, 101)
    logs = events * grid - n * np.exp(grid) - (grid**2 + LOG_2PI) / 2 + np.log(steps)
    return (grid, logs), sp.logsumexp(logs, axis=1).sum() - sp.gammaln(frame[y].to_numpy() + 1).sum()
