"""Triggers and cameras, behind two small protocols. Whoever opens a device closes it."""

from canvision_edge.devices.protocols import Arrival, Camera, Trigger

__all__ = ["Arrival", "Camera", "Trigger"]
