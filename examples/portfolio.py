"""Hold 12 of 80 assets at equal weight: low risk, a fair return, and no sector too heavy."""

import numpy as np
from matplotlib.figure import Figure

import hopsolve as hs

rng = np.random.default_rng(0)
assets, held = 80, 12
sector = rng.integers(0, 5, assets)
exposure = rng.normal(0.1, 0.05, (assets, 3)) + 0.12 * np.eye(5)[sector] @ rng.normal(size=(5, 3))
covariance = exposure @ exposure.T + np.diag(rng.uniform(0.1, 0.3, assets) ** 2)
returns = 0.02 + 0.2 * np.sqrt(covariance.diagonal()) * rng.uniform(0.2, 1.4, assets)

m = hs.Model()
hold = m.binary("hold", assets)
weights = hold / held
m.add(hold.sum() == held, name="size")
m.add((np.eye(5)[:, sector] @ hold).between(1, 4), name="sector")
m.add(returns @ weights >= 0.09, name="return")
m.minimize(weights @ covariance @ weights)
result = hs.solve(m, seed=0)

risk, gain = np.sqrt(result.objective), result[returns @ weights]
print(f"{result.status}: risk {risk:.1%} for a return of {gain:.1%}")

figure = Figure(figsize=(6, 3.6), layout="constrained")
ax, risks, chosen = figure.subplots(), np.sqrt(covariance.diagonal()), result[hold] == 1
ax.scatter(risks[~chosen], returns[~chosen], color="0.8", label="left out")
ax.scatter(risks[chosen], returns[chosen], label="held")
ax.scatter(risk, gain, marker="*", s=250, label="the portfolio")
ax.set(xlabel="risk (standard deviation)", ylabel="expected return", xlim=(0, None))
ax.legend(frameon=False)
figure.savefig("portfolio.png", dpi=90)
