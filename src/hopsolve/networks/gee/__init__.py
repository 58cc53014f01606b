"""Gee's continuous networks, and the methods that he compares them with."""
