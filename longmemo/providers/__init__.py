"""Models and vocabularies that come from outside."""
