"""Long-running doors to a store."""
