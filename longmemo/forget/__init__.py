"""Taking memories out: `forget` hides one, and a purge erases its text wherever it lies."""
