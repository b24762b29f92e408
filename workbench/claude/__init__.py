"""Requests to Claude, their limits and their cost. The only layer that imports the SDK."""
