# %% [markdown]
# # An A/B test, from rows to a decision
#
# Does paying for care keep people from seeing a doctor, and which plan gets the most of them there?
#
# The RAND Health Insurance Experiment gave families a plan at random. A row is one year of one person (public domain;
# via Cameron and Trivedi, 2005). People appear in several years and families are alike, which we ignore here, so the
# intervals are somewhat too narrow.

# %%
import warnings

import matplotlib.pyplot as plt

import bayeskit as bk

years = bk.datasets.health_plans()
years["saw_doctor"] = years["visits"] > 0

# %% [markdown]
# ## The arms
#
# Each plan is an arm with its own probability. The posteriors show at a glance which arms the data can tell apart.

# %%
fit = bk.BetaBernoulli().fit(years, "saw_doctor", by="plan")
print(fit.summary().round(3), end="\n\n")
fit.plot()

# %% [markdown]
# ## The decision
#
# `prob_best` is the probability that an arm is the highest. `expected_loss` is what you expect to give up by choosing
# it, and is the number to act on: stop when it is too small to matter. Against the control, the lift is relative, and
# `rope` names a difference that is as good as none, here two points.
#
# Free care wins beyond doubt. Paying a half in place of a quarter may make no practical difference.

# %%
print(fit.decide(control="pay 25%", rope=0.02).round(3).T, end="\n\n")

# %% [markdown]
# ## Segments
#
# `within` holds a separate contest in each segment. Few people were in poor health, so less is known of them.

# %%
by_health = bk.BetaBernoulli().fit(years, "saw_doctor", by=["health", "plan"])
print(by_health.decide(within="health")["prob_best"].unstack().round(3), end="\n\n")
by_health.plot_forest()

# %% [markdown]
# ## Counts, and a check before you trust them
#
# The same call compares the number of visits. But a Poisson model says that their variance equals their mean, and here
# it is seven times larger, so its intervals would be far too narrow. The negative binomial has the variance
# mean + mean² / r. It takes r as known, so we try a few values and keep the one of most evidence, 0.75. Then we check
# both models on the dispersion, which is the variance over the mean.

# %%
by_r = {r: bk.BetaNegativeBinomial(r=r).fit(years, "visits", by="plan") for r in (0.5, 0.75, 1, 2)}
print("Log evidence by r:", {r: round(each.log_evidence) for r, each in by_r.items()})
poisson, counts = bk.GammaPoisson().fit(years, "visits", by="plan"), by_r[0.75]
print("Poisson:", poisson.check(years, "dispersion", draws=200, rng=0))
print("Negative binomial:", counts.check(years, "dispersion", draws=200, rng=0), end="\n\n")

# %% [markdown]
# Against the data's 7.1, the Poisson replicates about 1.1 and the negative binomial about 5.2. That is much closer, but
# still a miss, so its intervals too are somewhat narrow. It will do for a lead as large as free care's, of about 0.8
# visits a year, but not for a close call.
#
# `decide` compares the mean, r (1 - p) / p, so the expected loss and the difference are in visits a year. It also
# warns of the dispersion that is left.

# %%
with warnings.catch_warnings(record=True, action="always") as caught:
    print(counts.decide(control="pay 25%").round(3).T)
print(caught[0].message)
plt.show()
