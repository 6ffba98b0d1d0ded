"""What sessions did, read back from their logs."""
