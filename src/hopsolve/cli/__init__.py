"""The `hopsolve` command. It parses, calls the library and prints."""
