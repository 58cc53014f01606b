"""The engine for programs with constraints."""
