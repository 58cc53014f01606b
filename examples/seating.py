"""Split a class into two rooms so that as much chatter as possible is broken up."""

import networkx as nx

import hopsolve as hs

friends = nx.powerlaw_cluster_graph(300, 4, 0.5, seed=1)
result = hs.solve(hs.MaxCut(friends), seed=0, solutions=3, min_distance=20)

for plan in result.solutions:
    print(f"{len(plan.answer)} in the first room; {plan.objective:.0f} friendships split")
