"""Inspects steel food cans and tells the reject gate which ones to remove."""
