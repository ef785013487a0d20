"""Networks and load balancers."""

def install() -> None:
    """Applies this module's patches."""
