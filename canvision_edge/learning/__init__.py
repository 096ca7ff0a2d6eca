"""Training, GP fitting, limits, evaluation and export."""
