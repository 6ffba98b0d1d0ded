"""From what a user said to the memories in it, by rules in English and Chinese."""
