"""Copies of a store: the JSON export, the encrypted archive and SuperMemory."""
