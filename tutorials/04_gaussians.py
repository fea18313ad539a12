# %% [markdown]
# # Gaussians
#
# How long is a Gentoo's flipper, how sure can five birds make us, and what does a flipper say of a bird's weight?
#
# The data are the Palmer penguins (Gorman, Williams and Fraser, 2014; Horst, Hill and Gorman, 2020; CC0).

# %%
import matplotlib.pyplot as plt
import numpy as np

import bayeskit as bk
from bayeskit import distributions as dist

gentoos = bk.datasets.penguins().query("species == 'Gentoo'").dropna()
five = gentoos["flipper_length_mm"][:5]

# %% [markdown]
# ## Known and unknown variance
#
# If the variance is known, the mean's posterior is normal. If it must be learnt from the same five birds, the posterior
# is a Student-t, whose heavier tails allow that their spread was small by luck.
#
# Nobody knows this variance, so the first model takes that of the five birds and pretends that it is exact. The
# shortcut is common, and its credible interval is too narrow. The second model's is the classical t interval. Its
# posterior is over both parameters, and `marginals()` gives the distribution of each.

# %%
known = bk.GaussianKnownVariance(variance=five.var(ddof=0)).fit(five)
unknown = bk.GaussianUnknownVariance().fit(five)
law_of_mean, law_of_variance = unknown.posterior.marginals()
means = {"known variance": known.posterior, "unknown variance": law_of_mean}
for name, law in means.items():
    print(f"{name}: 99% interval {np.round(law.interval(0.99), 1)}")
bk.plots.distribution(means, name="mean flipper length (mm)")

# %% [markdown]
# ## Several dimensions, and conditioning
#
# Flipper and weight vary together, which a covariance matrix describes. The mean and the covariance are both learnt, so
# the predictive of a new bird is a multivariate Student-t. Fixing its flipper leaves a Student-t for its weight, whose
# centre has moved along the regression line, and which is narrower.

# %%
both = bk.MultivariateGaussian().fit(gentoos, ["flipper_length_mm", "body_mass_g"])
bird, flipper = both.predictive(), {"flipper_length_mm": 228}
print("Any Gentoo's weight:", bird.marginal("body_mass_g"))
print("With a 228 mm flipper:", bird.conditional(flipper).marginal("body_mass_g"), end="\n\n")

# %% [markdown]
# In a picture, conditioning slices the ellipses.

# %%
bk.plots.contours(bird, known=flipper)

# %% [markdown]
# ## Maximum likelihood, and its bias
#
# The most likely variance is measured about the sample's own mean, which lies closer to the sample than the true mean
# does. So on average it is (n - 1) / n of the truth. Only a simulation can show that, since there the truth is known.

# %%
mle = bk.estimators.gaussian_mle(five)
print(f"Most likely variance: {mle.variance:.2f}. Times n / (n - 1): {mle.corrected_variance:.2f}.")
study = bk.estimators.sampling_study(np.var, dist.Normal(0, 1), truth=1, sizes=[2, 5, 20], repeats=5000, rng=0)
print(study.table[["mean", "bias", "bias_error"]].round(2))
plt.show()
