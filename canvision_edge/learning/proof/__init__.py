"""Tries a model on labelled photos, and reports what they prove."""
