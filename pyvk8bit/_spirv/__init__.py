"""The SPIR-V format, with no Vulkan policy."""
