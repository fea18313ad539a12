# %% [markdown]
# # Daily updates, and data larger than memory
#
# Rows keep arriving. Can we stay up to date without keeping them, and notice when something has changed?
#
# The data are the Nile's yearly flow at Aswan, 1871 to 1970 (Cobb, 1978), and the RAND Health Insurance Experiment (via
# Cameron and Trivedi, 2005). Both are in the public domain.

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import bayeskit as bk
from bayeskit import distributions as dist

nile = bk.datasets.nile()
nile["era"] = (nile["year"] >= 1899).map({False: "to 1898", True: "from 1899"})
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)

# %% [markdown]
# ## Load, update, save
#
# A fit holds a few numbers for each group, and no rows. So a regular job loads yesterday's file, adds the new rows and
# saves it again. Here each run brings a decade. A new group may appear, and the result is that of one fit of all the
# rows.

# %%
model = bk.GaussianUnknownVariance(prior=dist.NormalInverseGamma(mu=1000, kappa=0.25, shape=1, scale=150**2))
model.fit(nile[:0], "volume", by="era").save(folder / "nile.json")
for _, decade in nile.groupby(nile["year"] // 10):
    bk.load(folder / "nile.json").update(decade).save(folder / "nile.json")

latest = bk.load(folder / "nile.json")
print(f"{latest.log_evidence:.6f} by updates, {model.fit(nile, 'volume', by='era').log_evidence:.6f} at once")

# %% [markdown]
# ## Evidence as it arrives
#
# Suppose that in 1899 someone had claimed that the river had changed. The Bayes factor may be read after every row. It
# is 1 until then (a log of 0), since both models say the same. By 1900 it is about 11, and by 1905 in the thousands.

# %%
evidence = bk.sequential({"one river": model.fit(nile, "volume"), "changed in 1899": latest}, nile.set_index("year"))
for year, log_factor in evidence.log_bayes_factor("changed in 1899", "one river")[[1898, 1900, 1905, 1970]].items():
    print(f"{year}: Bayes factor for a change {np.exp(log_factor):.2g} (log {log_factor:.1f})")
evidence.plot()

# %% [markdown]
# ## More rows than fit in memory
#
# The same mechanism reads a file in chunks, with memory for one chunk. This file is small, but nothing would differ at
# a billion rows. `fit_all` reads it once for all the models. A Polars LazyFrame, a DuckDB relation, a PyArrow data set,
# or a Dask or Spark frame goes in the same place as the reader.
#
# The negative binomial's variance is mean + mean² / r, for an r that it takes as known. The A/B test tutorial chose
# 0.75 for these visits, by its evidence.

# %%
bk.datasets.health_plans().to_csv(folder / "years.csv", index=False)
counts = bk.BetaNegativeBinomial(r=0.75)
plans = {
    "Poisson by plan": bk.GammaPoisson().plan("visits", by="plan"),
    "pooled": counts.plan("visits"),
    "by plan": counts.plan("visits", by="plan"),
    "by plan and health": counts.plan("visits", by=["plan", "health"]),
}
with pd.read_csv(folder / "years.csv", chunksize=2000) as chunks:
    print(bk.compare(bk.fit_all(chunks, plans)).table[["log_evidence", "log_bayes_factor"]].round(1))

# %% [markdown]
# Both the plan and a person's health change how often they see a doctor, and the Poisson model is hopeless.

# %%
scratch.cleanup()
plt.show()
