"""The hygiene command."""


def hygiene() -> None:
    """To come."""
