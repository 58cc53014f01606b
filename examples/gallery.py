"""Solve six classical problems, and draw their answers in classics.png."""

import numpy as np
from matplotlib.figure import Figure

import hopsolve as hs

rng = np.random.default_rng(1)
dots, desks = rng.random((12, 2)), np.indices((4, 3)).reshape(2, -1).T
turned = rng.permutation(5 * dots @ [[0.6, 0.8], [-0.8, 0.6]] + 2)
visits = rng.integers(0, 9, (10, 10)) * (rng.random((10, 10)) < 0.3)
sizes, teachers, classes = rng.integers(5, 60, 60), ["Art", "Gym", "Maths"], ["1a", "1b", "2a"]
problems = {
    "Tour": hs.Tour(points=rng.random((300, 2))),
    "GraphMatching": hs.GraphMatching.from_points(dots, turned),
    "QuadraticAssignment": hs.QuadraticAssignment(visits, abs(desks[:, None] - desks).sum(axis=2)),
    "Knapsack": hs.Knapsack(sizes + rng.integers(0, 30, 60), sizes, 700),
    "Queens": hs.Queens(12),
    "Timetable": hs.Timetable({(t, c): 2 for t in teachers for c in classes}, rooms=3, periods=7),
}
results = {name: hs.solve(problem, seed=0) for name, problem in problems.items()}

figure = Figure(figsize=(11, 6.6), layout="constrained")
for ax, (name, result) in zip(figure.subplots(2, 3).flat, results.items(), strict=True):
    result.plot(ax=ax)
    ax.set_title(name)
figure.savefig("classics.png", dpi=80)
