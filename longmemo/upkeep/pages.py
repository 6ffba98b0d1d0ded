"""The Markdown that people read and edit: views of memory, and their own notes beside them."""
