"""Image in, findings out."""
