"""The one exception and the one warning of our own."""


class InputError(ValueError):
    """A mistake in a user's file, settings or model folder. The message names the cause and the cure.

    The command line prints it without a traceback and exits with 2.

    Examples
    --------
    >>> from clausewise import InputError, SANet
    >>> try:
    ...     SANet(blocks=0)
    ... except InputError as error:
    ...     print(error)
    sanet's blocks must be a whole number of at least 1, not 0.
    """


class DataWarning(UserWarning):
    """Something about the data or the trained model that a user should know, but that does not stop the work."""
