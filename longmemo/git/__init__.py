"""Reading and writing a git repository, with no knowledge of memories."""
