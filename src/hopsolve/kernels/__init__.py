"""Compiled loops: arrays in, arrays out. Callers allocate; nothing here checks its input.

A sparse network arrives as the three arrays of a symmetric CSR matrix with no diagonal.
States arrive as `words`: bit r of `words[i]` is neuron i in replica r. The energy of a state
is minus the weight of the couplings that it cuts.
"""
