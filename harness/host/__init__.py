"""All that depends on the operating system or the CPU."""
