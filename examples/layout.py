"""Put twenty departments on a floor so that those with much traffic between them are near."""

import numpy as np
from matplotlib.figure import Figure

import hopsolve as hs

rng = np.random.default_rng(0)
spots = np.argwhere(np.ones((5, 4)))
distance = np.abs(spots[:, None] - spots).sum(axis=2)
flow = np.triu(rng.integers(1, 10, (20, 20)) * (rng.random((20, 20)) < 0.2), 1)

m = hs.Model()
at = m.one_hot("at", (20, 20))  # department by spot
m.add(at.sum(axis=0) <= 1, name="one to a spot")
m.fix(at[0, 0], 1)  # the goods entrance
m.minimize((flow * (at @ distance @ at.T)).sum())
result = hs.solve(m, seed=0)

print(f"{result.status}: traffic times distance is {result.objective:g}")

figure, places = Figure(figsize=(6, 3.6)), result[at @ spots]
ax = figure.add_axes((0.03, 0.03, 0.94, 0.94))
for pair in np.argwhere(flow):
    ax.plot(*places[pair].T, color="tab:blue", alpha=0.5, linewidth=flow[tuple(pair)] / 1.5)
for department, place in enumerate(places):
    ax.text(*place, department, ha="center", va="center", bbox={"boxstyle": "round", "fc": "w"})
ax.set_axis_off()
figure.savefig("layout.png", dpi=90)
