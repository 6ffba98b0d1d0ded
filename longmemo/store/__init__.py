"""The journal and the views that are derived from it."""
