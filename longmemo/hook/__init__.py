"""What runs at each moment of an agent's work, or of git's: an adapter for each agent, and their shared steps."""
