"""Reading and writing problems and results: a file for each format, and `files` to choose."""
