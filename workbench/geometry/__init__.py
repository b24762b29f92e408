"""Spaces, the resize rule, models and the table of readings. No I/O but `facts.toml`."""
