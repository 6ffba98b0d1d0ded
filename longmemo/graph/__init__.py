"""Memories as a graph: links, history, paths, and the decisions behind a line of code."""
