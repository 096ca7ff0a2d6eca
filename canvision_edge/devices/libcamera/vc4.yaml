# libcamera stops a camera that is silent for a second, but one with a hardware trigger is silent
# whenever the line pauses. This waits 24 days.
{
  "version": 1.0,
  "target": "bcm2835",
  "pipeline_handler": { "camera_timeout_value_ms": 2147483647 }
}
