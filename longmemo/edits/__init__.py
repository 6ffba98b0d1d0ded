"""What people and agents change in Markdown files, taken in as events."""
