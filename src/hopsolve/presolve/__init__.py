"""Making a network smaller without losing an optimum."""
