# %% [markdown]
# # Monte Carlo
#
# An average of random draws estimates an integral. How far can it be trusted, and when does it beat a grid?
#
# The first parts are simulated, so that the truth is known. The last uses 62 strikes in US manufacturing (Bureau of
# Labor Statistics, via Kennan, 1985; public domain).

# %%
import matplotlib.pyplot as plt
import numpy as np

import bayeskit as bk
from bayeskit import distributions as dist

rng = np.random.default_rng(0)

# %% [markdown]
# ## Error bars
#
# A quarter circle covers pi / 4 of a square. The standard error falls as one over the root of the number of draws, so
# each further digit costs a hundred times the work.


# %%
def inside(x, y):
    return 4 * (x**2 + y**2 < 1)


square = dist.Uniform([0, 0], 1)
for n in (100, 10_000, 1_000_000):
    estimate = bk.estimators.monte_carlo(inside, square, n, rng)
    print(f"{estimate} misses by {abs(estimate.value - np.pi) / estimate.error:.1f} errors")
bk.plots.convergence(inside(*square.sample(100_000, rng).T), truth=np.pi)

# %% [markdown]
# All three miss pi by more than their error, and the first by more than two. That is bad luck, for a standard error is
# not a bound: about 68% of estimates lie within one error of the truth, and 95% within two. Many runs show it.

# %%
runs = [bk.estimators.monte_carlo(inside, square, 10_000, rng=seed) for seed in range(1000)]
misses = np.array([abs(run.value - np.pi) / run.error for run in runs])
print(f"Of 1,000 runs, {(misses < 1).mean():.0%} are within one error, and {(misses < 2).mean():.0%} within two.")

# %% [markdown]
# ## The central limit theorem
#
# The error bar works because a mean is nearly normal, however skewed its terms. That needs a finite variance. A Cauchy
# has none, and its mean never settles, so it gets no error bar.

# %%
bk.plots.central_limit(dist.Exponential(), rng=rng)
print(bk.estimators.monte_carlo(lambda x: x, dist.Cauchy(), 100_000, rng), end="\n\n")

# %% [markdown]
# ## Grids against sampling
#
# In one dimension a grid wins by many digits. But with a fixed number of calls it has ever fewer points on each axis as
# the dimension grows, which sampling does not mind.

# %%
print(bk.estimators.error_table(dimensions=[1, 4, 8], calls=[10_000], rng=rng).map("{:.0e}".format), end="\n\n")

# %% [markdown]
# ## An evidence, by simulation and exactly
#
# A model's evidence (marginal likelihood) is an integral too: the likelihood, averaged over draws from the prior. The
# default prior is improper and has no draws, so we state one, worth one strike of 30 days. For a conjugate model we can
# check the answer. A few hundred thousand draws buy two decimals of what the closed form gives at once, and with more
# parameters or rows hardly any draw would land where the likelihood is.

# %%
fit = bk.GammaExponential(prior=dist.Gamma(1, 30)).fit(bk.datasets.strikes(), "days")
average = bk.estimators.monte_carlo(lambda rate: np.exp(fit.log_likelihood(rate=rate)), fit.prior, 400_000, rng)
print(f"Log evidence: {np.log(average.value):.3f} +/- {average.error / average.value:.3f} by simulation,", end=" ")
print(f"and {fit.log_evidence:.3f} exactly.")
plt.show()
