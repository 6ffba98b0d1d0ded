"""`longmemo serve`: REST under /v1, and the viewer."""
