"""Gee's continuous networks, with `WIDTH` starts side by side.

A *sheet* is a float64 array `[neuron, start]`. The decision variables come first in it, and then
any slacks. The energy is `-v'Tv/2 - i'v`, in a unit in which its forces are about 1.
"""
