"""Arrays, dicts, frames and graphs, turned into checked arrays and labels."""
