# %% [markdown]
# # Many small groups
#
# In one experiment, none of 20 rats developed a tumour, and in another 4 of 14 did. Are their risks really 0% and 29%?
#
# The data are the control groups of 71 experiments (Tarone, 1982), and eight studies of coaching (Rubin, 1981), both as
# in Bayesian Data Analysis by Gelman and others.

# %%
import matplotlib.pyplot as plt

import bayeskit as bk

rats = bk.datasets.rat_tumours()

# %% [markdown]
# ## Three ways to pool
#
# Complete pooling gives every experiment one risk, and no pooling gives each its own. Partial pooling draws the risks
# from a population, whose mean and spread the experiments reveal together.
#
# The evidence (marginal likelihood) says that the risks differ: complete pooling is far behind. It cannot choose
# between the other two, which both stand for risks that differ. Leave-one-out can, by asking which predicts each
# experiment best from the rest, and partial pooling wins.

# %%
fits = {
    "complete": bk.BetaBernoulli().fit(rats, "tumours", trials="rats"),
    "none": bk.BetaBernoulli().fit(rats, "tumours", trials="rats", by="experiment"),
    "partial": bk.BetaBernoulli(prior="hierarchical").fit(rats, "tumours", trials="rats", by="experiment"),
}
print(bk.compare(fits).table.round(1), end="\n\n")
print(bk.compare_loo(fits, rats).round(1), end="\n\n")
pooled = fits["partial"]
print(pooled.hyperparameters().round(3), end="\n\n")

# %% [markdown]
# ## Shrinkage
#
# Each estimate moves from its own rate towards the population's, and a small experiment (a small dot) moves furthest.
# The two experiments of our question come out near 6% and 21%. The column n counts rows, not rats, and each experiment
# is one row.

# %%
print(pooled.summary().loc[[1, 71]].round(2), end="\n\n")
_, ax = plt.subplots()
ax.scatter(rats["tumours"] / rats["rats"], pooled.posterior.mean(), s=2 * rats["rats"], alpha=0.5)
ax.axline((0, 0), slope=1, color="grey", linestyle="--")
ax.set(xlabel="observed rate", ylabel="partially pooled estimate")

# %% [markdown]
# ## A new group
#
# For an experiment that has not been run, the population is the prior. How many of its 20 rats will have a tumour?

# %%
print(pooled.new_group().predict({"rats": [20]}).round(1), end="\n\n")

# %% [markdown]
# ## A meta-analysis
#
# The same prior on means with known errors is a random-effects meta-analysis. School A measured an effect of 28 points,
# but the schools differ no more than their errors explain. So its estimate falls to about 10. It is still the likeliest
# to be the best, but only at 0.24, against 0.20 for school G and 0.05 to 0.13 for the other six.

# %%
schools = bk.datasets.eight_schools()
coaching = bk.GaussianKnownVariance(prior="hierarchical").fit(
    schools, "effect", variance=schools["se"] ** 2, by="school"
)
print(coaching.decide(rng=0)["prob_best"].round(2).to_dict())
coaching.plot_forest()
plt.show()
