"""The profile command."""


def profile() -> None:
    """To come."""
