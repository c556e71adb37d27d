"""Device.run: checks a call against the shader and the device before the driver sees it."""
