"""The problem classes."""
