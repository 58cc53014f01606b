"""Restore a blurred, noisy signal: of those that fit it and keep its total, the one that has the
most entropy."""

import numpy as np
from scipy.optimize import LinearConstraint

import hopsolve as hs

places = np.arange(60)
sharp = 0.05 + 0.85 * np.isin(places // 4, [2, 5, 6, 11])
blur = np.exp(-((places[:, None] - places) ** 2) / 8)
blur /= blur.sum(axis=1, keepdims=True)
blurred = blur @ sharp + np.random.default_rng(0).normal(0, 0.003, places.size)

misfit = blur.T @ blur, -2 * blur.T @ blurred, blurred @ blurred
total = LinearConstraint(np.ones(places.size), sharp.sum(), sharp.sum())
restored = hs.solve(hs.ContinuousProgram(*misfit, constraints=total, entropy=2e-4)).x

for name, signal in (("sharp", sharp), ("blurred", blurred), ("restored", restored)):
    print(f"{name:9}", "".join(" .:-=+*#%@"[int(9.99 * level)] for level in signal.clip(0, 1)))
