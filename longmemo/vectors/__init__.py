"""The vectors that follow the index: which model makes them, their LanceDB table, and searching it."""
