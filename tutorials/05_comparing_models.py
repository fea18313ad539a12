# %% [markdown]
# # Comparing and checking models
#
# Does a strike end as readily on its hundredth day as on its first? If so, its length is exponential.
#
# The data are 62 strikes in US manufacturing (Bureau of Labor Statistics, via Kennan, 1985; public domain).

# %%
import arviz as az
import matplotlib.pyplot as plt

import bayeskit as bk

strikes = bk.datasets.strikes()

# %% [markdown]
# ## Evidence and Occam's razor
#
# The evidence (marginal likelihood) is the likelihood averaged over the prior. A model that contains another has at
# least as high a best likelihood, but spreads its prior over many values that fit badly, and pays for them. That price
# is the best log likelihood less the log evidence.
#
# Each strike comes with the surprise in industrial production at the time, which takes nine values. Should all strikes
# share one rate of ending, should good and bad times have one each, or should all nine?


# %%
def with_prices(comparison):
    best = {name: fit.log_likelihood(**fit.mle()) for name, fit in comparison.fits.items()}
    table = comparison.table.assign(best_log_likelihood=best)
    table["price"] = table["best_log_likelihood"] - table["log_evidence"]
    return table[["best_log_likelihood", "price", "log_evidence", "probability"]].round(2)


strikes["good_times"] = strikes["production"] > 0
groupings = {"one rate": None, "two rates": "good_times", "nine rates": "production"}
nested = {name: bk.GammaExponential().fit(strikes, "days", by=by) for name, by in groupings.items()}
print(with_prices(bk.compare(nested)), end="\n\n")

# %% [markdown]
# More rates always fit better. A second one gains 3.3 and costs 2.2 more, and nine gain 9.2 and cost 8.0 more. That is
# Occam's razor: little of the gain is left. Both have a Bayes factor of about 3 against one rate, which is only a hint
# that the times matter. We go on with one rate.
#
# ## Which family?
#
# The evidence also compares models that do not contain each other. Here it needs no razor: the log-normal and the
# Gaussian have a parameter more than the exponential, yet fit worse before they pay anything.

# %%
models = {"exponential": bk.GammaExponential(), "log-normal": bk.LogNormal(), "Gaussian": bk.GaussianUnknownVariance()}
fits = {name: model.fit(strikes, "days") for name, model in models.items()}
comparison = bk.compare(fits)
print(with_prices(comparison), end="\n\n")
comparison.plot()

# %% [markdown]
# ## Does it hang on the prior?
#
# The price depends on the prior's width, so repeat the comparison of the two contenders with weaker and stronger ones.
# Weaker priors favour the exponential, which has one parameter fewer to pay for. Its log Bayes factor falls from 6.6 to
# 3.1 as the priors grow a thousand times stronger. So the verdict holds, though its size depends on the prior.

# %%
del fits["Gaussian"]
bk.sensitivity(fits, [0.01, 0.1, 1, 10]).plot()

# %% [markdown]
# ## Leave-one-out
#
# Another question is which model predicts each strike best from the others. That hardly depends on the prior, and has a
# standard error, which here is as large as the difference: 62 strikes do not settle it.

# %%
print(bk.compare_loo(fits, strikes).round(1), end="\n\n")

# %% [markdown]
# ## Is the best one any good?
#
# A comparison only ranks. To check a model, let it replicate the data, and see whether a feature of the real ones
# stands out. The Gaussian never produces so skewed a sample; the exponential does.

# %%
for name in ("Gaussian", "exponential"):
    print(name, comparison.fits[name].check(strikes, "skew", rng=0))
fits["exponential"].plot_predictive(strikes)

# %% [markdown]
# ## ArviZ
#
# A fit exports independent draws, for the summaries and plots that you may know from MCMC. So the data are in keeping
# with a constant chance, of 2% to 3% a day, that a strike ends.

# %%
print(az.summary(fits["exponential"].to_arviz(strikes, rng=0), kind="stats", round_to=4))
plt.show()
