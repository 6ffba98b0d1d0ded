"""Keeping a conversation within its window: compression, the heartbeat and snapshots."""
