"""Long-term memory for AI coding agents, kept in your own git repository."""

__version__ = "0.1.0"
