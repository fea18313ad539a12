# %% [markdown]
# # Quickstart: fit, compare, predict
#
# What explains a penguin's weight, and what will the next one weigh?
#
# The data are 344 penguins from the Palmer Archipelago, collected by Kristen Gorman and the Palmer Station LTER
# (Gorman, Williams and Fraser, 2014) and packaged by Horst, Hill and Gorman (2020), under CC0.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import bayeskit as bk

penguins = bk.datasets.penguins()

# %% [markdown]
# ## Fit
#
# A model is a likelihood with a prior. With `by`, each group has its own mean and variance. The posterior is exact,
# so there are no chains to wait for. Two penguins were never weighed, and the fit says so.

# %%
model = bk.GaussianUnknownVariance()
by_species = model.fit(penguins, "body_mass_g", by="species")
print(by_species, end="\n\n")
by_species.plot()

# %% [markdown]
# ## Compare
#
# A model's evidence (marginal likelihood) is the density that it gave the data before it saw them. Extra groups must
# earn their place, because a flexible model spreads its bets. Species and sex together win by a wide margin. They make
# eight groups, not six: a missing key is a level of its own, and the sex of five weighed Adelies and four Gentoos is
# unknown. So all four models score the same 342 birds.

# %%
comparison = bk.compare(
    {
        "one population": model.fit(penguins, "body_mass_g"),
        "island": model.fit(penguins, "body_mass_g", by="island"),
        "species": by_species,
        "species and sex": model.fit(penguins, "body_mass_g", by=["species", "sex"]),
    }
)
print(comparison, end="\n\n")

# %% [markdown]
# ## Predict
#
# A predictive interval covers the next penguin, so it is much wider than the interval for the mean. A comparison
# averages its models' predictions by their probabilities.

# %%
new = pd.DataFrame({"species": ["Adelie", "Gentoo"], "sex": ["female", "male"], "island": "Biscoe"})
print(new.join(comparison.predict(new).round()), end="\n\n")

# %% [markdown]
# Draws answer the questions that have no formula at hand.

# %%
mass = by_species.sample_predictive(100_000, rng=0)["body_mass_g"]
print(f"A Gentoo outweighs a Chinstrap with probability {(mass['Gentoo'] > mass['Chinstrap']).mean():.3f}.")

# %% [markdown]
# Gentoos are far the heaviest, and the other two species weigh about the same. Together, the three predictives make
# the lopsided shape of the data, which no single Gaussian could.

# %%
by_species.plot_predictive(penguins)
plt.show()
