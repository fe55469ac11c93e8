"""`clausewise demo`."""


def demo() -> None:
    """To be written."""
    raise NotImplementedError
