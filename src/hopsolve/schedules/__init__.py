"""How temperatures and other controls move during a run."""
