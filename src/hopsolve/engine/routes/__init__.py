"""The method `auto` on tours and paths."""
