"""An answer drawn on its graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.forms import Sparse
from hopsolve.inputs.labels import Labels
from hopsolve.plots.figures import MOST_NAMED, plain_text

_MOST_REPELLED = 500  # nodes
_MOST_NODES, _MOST_EDGES = 50_000, 100_000  # beyond which only a part is drawn
_PIVOTS = 30  # nodes whose distances to all others place the drawing


def _from_distances(links: Any) -> Floats:
    """By the distances to a few far-apart nodes. Components sit side by side."""
    from scipy.sparse.csgraph import shortest_path

    size = links.shape[0]
    nearest, columns = np.full(size, np.inf), []
    for _ in range(min(_PIVOTS, size)):
        hops = shortest_path(links, directed=False, unweighted=True, indices=nearest.argmax())
        nearest = np.minimum(nearest, hops)
        columns.append(hops)
    distances = np.array(columns).T
    return flattened(np.minimum(distances, 1.3 * distances[np.isfinite(distances)].max() + 1))


def flattened(distances: Floats) -> Floats:
    """Points in the plane, by classical scaling of each one's distances to a few of them."""
    distances = distances**2 - (distances**2).mean(axis=0)
    left, sizes, _ = np.linalg.svd(distances - distances.mean(axis=1, keepdims=True), False)
    return np.pad((left * np.sqrt(sizes))[:, :2], ((0, 0), (0, 2 - min(sizes.size, 2))))


def spread_out(size: int, tails: Array, heads: Array) -> Floats:
    from scipy.sparse import csr_array

    links = csr_array((np.ones(tails.size), (tails, heads)), shape=(size, size))
    places = _from_distances(links)
    places = places / (np.abs(places).max() or 1) + np.random.default_rng(0).normal(
        0, 0.3 / size**0.75, (size, 2)
    )
    if size > _MOST_REPELLED:
        return places
    is_linked, ideal = (links + links.T).toarray() > 0, 1.5 / size**0.5
    for step in np.geomspace(0.1, 0.003, 80):  # springs on the edges, and repulsion between all
        gaps = places[:, None] - places
        lengths = np.sqrt((gaps**2).sum(axis=2)) + 1e-6
        forces = (gaps * ((ideal / lengths) ** 2 - is_linked * lengths / ideal)[..., None]).sum(1)
        forces -= places
        places += step * forces / (np.linalg.norm(forces, axis=1, keepdims=True) + 1e-9)
    return places


def draw_graph(ax: Any, edges: Sparse, names: Labels, labels: Array, kind: str) -> None:
    """Nodes are coloured by label. Edges that are cut, or that a clique has, stand out."""
    from matplotlib import colormaps
    from matplotlib.collections import LineCollection

    is_set = kind in ("clique", "independent-set", "vertex-cover")
    shown = np.sort(
        np.argsort(-labels if kind == "clique" else 0 * labels, kind="stable")[:_MOST_NODES]
    )
    numbers = np.full(labels.size, -1)
    numbers[shown], labels = np.arange(shown.size), labels[shown]
    tails, heads = numbers[edges.rows], numbers[edges.columns]
    tails, heads = (ends[(tails >= 0) & (heads >= 0)] for ends in (tails, heads))
    ax.set(aspect="equal", xticks=[], yticks=[])
    if shown.size == 0:
        return
    places = spread_out(shown.size, tails, heads)
    marks: Mapping[str, Any] = {
        "clique": (labels[tails] & labels[heads]) == 1,
        "max-cut": labels[tails] != labels[heads],
        "partition": labels[tails] != labels[heads],
    }
    is_marked, width = (
        marks.get(kind, np.zeros(tails.size, bool)),
        min(1.2, 25 / (tails.size + 1) ** 0.5 + 0.15),
    )
    for is_own, color in ((~is_marked, "0.8"), (is_marked, "0.1")):
        lines = np.stack([places[tails[is_own]], places[heads[is_own]]], axis=1)[:_MOST_EDGES]
        ax.add_collection(LineCollection(list(lines), colors=color, linewidths=width, zorder=1))
    count, order = int(labels.max()) + 1, labels.argsort(kind="stable")
    palette = colormaps["tab10" if count <= 10 else "tab20" if count <= 20 else "turbo"]
    colors = (
        np.array(["0.7", "tab:orange"])[labels]
        if is_set
        else palette(labels if count <= 20 else labels / count)
    )
    ax.scatter(
        *places[order].T,
        s=min(220, 6000 / shown.size + 0.5),
        c=colors[order],
        zorder=2,
        linewidths=0,
    )
    for place, node in zip(
        places, shown.tolist() if shown.size <= MOST_NAMED else (), strict=False
    ):
        text = plain_text(names[node])
        ax.text(*place, text, ha="center", va="center", fontsize=7, parse_math=False)
