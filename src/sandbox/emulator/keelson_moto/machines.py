"""Instances and launch templates."""

def install() -> None:
    """Applies this module's patches."""
