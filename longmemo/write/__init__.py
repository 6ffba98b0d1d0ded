"""The one way into a store: redact, plan, append, index."""
