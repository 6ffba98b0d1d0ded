"""Keeping a store and its views in good order."""
