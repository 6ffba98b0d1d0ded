"""Commands that copy memory out and back."""


def export() -> None:
    """To come."""


def backup() -> None:
    """To come."""


def restore() -> None:
    """To come."""
