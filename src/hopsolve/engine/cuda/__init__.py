"""The engine's inner sweeps on an NVIDIA GPU. Only `access` loads without the `gpu` extra."""
