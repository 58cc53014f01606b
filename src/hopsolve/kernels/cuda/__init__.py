"""Triton kernels for NVIDIA GPUs. Importing one needs the `gpu` extra.

Replicas are split into *groups*, and a *team* of programs works on each group. The grid is
(team, groups), and all of it must be resident at once, since a team waits for its members.
"""
