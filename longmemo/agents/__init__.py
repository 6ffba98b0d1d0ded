"""Hook adapters and installers for coding agents."""
