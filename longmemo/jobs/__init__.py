"""Work on a whole store: setting it up, what runs after a write and in the background, and reports on it."""
