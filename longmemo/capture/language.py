"""Find what is worth remembering in English and Chinese text, as functions that touch no store."""
