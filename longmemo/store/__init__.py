"""The journal, the two databases beside it, and one owner module for each of their tables."""
