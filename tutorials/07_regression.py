# %% [markdown]
# # Regression, and choosing predictors
#
# Do deeper bills go with shorter ones, and what is worth measuring to predict a penguin's weight?
#
# The data are the Palmer penguins (Gorman, Williams and Fraser, 2014; Horst, Hill and Gorman, 2020; CC0).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import bayeskit as bk

penguins = bk.datasets.penguins().dropna()
model = bk.LinearRegression()

# %% [markdown]
# ## A line, and what it hides
#
# Over all the penguins the slope is negative. Within each species it is positive: the species just sit in different
# places. The evidence (marginal likelihood) leaves no doubt that the species belong in the formula.
#
# With `+` the species share one slope. With `*` each has its own, and the table's 0.18 is only that of the Adelies, the
# reference level: the other two add an interaction coefficient to it. One slope is about four times as probable.

# %%
formulas = ["bill_length_mm", "bill_length_mm + species", "bill_length_mm * species"]
fits = {terms: model.fit(penguins, f"bill_depth_mm ~ {terms}") for terms in formulas}
slopes = {terms: fit.summary().loc["coef[bill_length_mm]", "mean"] for terms, fit in fits.items()}
comparison = bk.compare(fits)
print(comparison.table[["log_bayes_factor", "probability"]].assign(slope=slopes).round(2), end="\n\n")
best = comparison.fits[comparison.best]
best.plot_line(penguins)

# %% [markdown]
# The dark band is the uncertainty of a line, and the pale one that of a new bird. More data would narrow only the
# first.

# %%
new = pd.DataFrame({"bill_length_mm": [45], "species": ["Gentoo"]})
print(pd.concat({kind: best.predict(new, interval=kind) for kind in ("mean", "prediction")}).round(2), end="\n\n")

# %% [markdown]
# ## Every subset at once
#
# `search` weighs all the subsets of the predictors, and adds up the probability of those that hold each one. We slip in
# two columns of noise, which it should drop, along with any real column that adds nothing to the others.

# %%
noise = np.random.default_rng(0).normal(size=(2, len(penguins)))
found = bk.search(penguins.assign(noise_a=noise[0], noise_b=noise[1]), "body_mass_g")
print(found.top(3).round(2).to_string())
print(found.inclusion.round(2).to_dict())
found.plot()

# %% [markdown]
# Species, sex and the flipper are certain to matter, and the bill probably does. The island says nothing once the
# species is known. The year falls from its prior 0.5 to 0.27: above the noise, but probably not needed. `found.predict`
# averages over all these models, so there is no need to pick one.

# %%
plt.show()
