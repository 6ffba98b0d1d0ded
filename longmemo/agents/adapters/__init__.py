"""One thin module an agent: its payload in, its reply out."""
