"""Simulated cans, and a simulated line to carry them."""
