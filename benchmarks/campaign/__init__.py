"""The fault campaign: ``python -m benchmarks.campaign``. Linux only, and needs a C compiler."""
