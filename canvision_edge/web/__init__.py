"""The operator page and the metrics, served by a process of their own."""
