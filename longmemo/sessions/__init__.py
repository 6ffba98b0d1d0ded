"""Agents' sessions: their logs, what they did, where to take them up again, and the user's profile."""
