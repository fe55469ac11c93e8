"""`clausewise attention`."""


def attention() -> None:
    """To be written."""
    raise NotImplementedError
