"""Faults that a user can put right. Each message names the cause and the remedy."""


class CanvisionError(Exception):
    """Shown as a message, without a traceback."""

    exit_code = 1


class ConfigError(CanvisionError):
    """A setting is wrong, so starting again will not help."""

    exit_code = 78  # EX_CONFIG in sysexits.h


class ImageError(CanvisionError):
    """A photo cannot be read."""


class DatasetError(CanvisionError):
    """A folder of photos or its labels cannot be used."""


class ModelError(CanvisionError):
    """A model cannot be read or written, or is damaged, altered or too new."""
