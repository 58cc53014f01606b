"""The one loop that runs every method: clock, stopping, islands and recheck."""
