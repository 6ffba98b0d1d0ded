"""Team memory: what may leave, the git notes that hold it, and their exchange with a remote."""
