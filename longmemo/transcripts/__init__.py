"""Agents' transcripts and message lists, read into one model."""
