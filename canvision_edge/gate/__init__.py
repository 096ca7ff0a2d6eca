"""From verdicts to a PLC or an ejector. Loads no vision library."""
