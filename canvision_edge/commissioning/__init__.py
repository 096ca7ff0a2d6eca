"""Setting a station up: ``calibrate``, ``capture`` and ``doctor``."""
