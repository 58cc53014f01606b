"""Roster twelve nurses for two weeks: cover every shift, keep the rules, and share the nights."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

import hopsolve as hs

nurses, days, shifts = list("ABCDEFGHIJKL"), 14, ["early", "late", "night"]
dislike = np.random.default_rng(0).integers(0, 5, (len(nurses), days, len(shifts)))

m = hs.Model()
x = m.binary("x", (nurses, days, shifts))
works, nights = x.sum(axis=2), x[:, :, "night"]
m.add(x.sum(axis=0) == {"early": 3, "late": 3, "night": 2}, name="cover")
m.add(works <= 1, name="one shift a day")
m.add(works.sum(axis=1).between(9, 10), name="contract")
m.add(nights[:, :-1] + x[:, 1:, "early"] <= 1, name="rest after a night")
m.add(sum(works[:, k : days - 5 + k] for k in range(6)) <= 5, name="five days running")
m.add(works[:, [5, 12]] == works[:, [6, 13]], name="whole weekends", cost=4)
m.fix(x["C", :3], 0)  # on leave
m.minimize((dislike * x).sum() + 2 * hs.sum_squares(nights.sum(axis=1) - 2))
result = hs.solve(m, seed=0)

print(f"{result.status}: cost {result.objective:g}, nights {result[nights.sum(axis=1)].tolist()}")

figure, plan = Figure(figsize=(6, 3.6), layout="constrained"), result[x @ [1, 2, 3]]
ax = figure.subplots()
colours = ListedColormap(["white", "gold", "tab:orange", "tab:blue"])
cells = ax.pcolormesh(plan, cmap=colours, vmin=-0.5, vmax=3.5, edgecolors="0.85")
ax.set_xticks(np.arange(days) + 0.5, "MTWTFSS" * 2)
ax.set_yticks(np.arange(len(nurses)) + 0.5, nurses)
ax.invert_yaxis()
figure.colorbar(cells).set_ticks(range(4), labels=["off", *shifts])
figure.savefig("roster.png", dpi=90)
