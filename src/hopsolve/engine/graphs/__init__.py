"""The engines for problems on graphs."""
