"""A reader for each format that `import` knows, and the intake that they all feed."""
