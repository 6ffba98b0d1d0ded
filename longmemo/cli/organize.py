"""The organize command."""


def organize() -> None:
    """To come."""
