"""GPUs, devices, run and verify. Only this part imports the extension."""
