"""The method `auto`: presolve, a race of networks, and merging."""
