"""Functions of text alone: terms, names, dates, secrets and Markdown."""
