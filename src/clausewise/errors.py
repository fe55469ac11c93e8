"""The one exception and the one warning of our own."""


class InputError(ValueError):
    """A mistake in a user's file, settings or model folder. The message names the cause and the cure.

    The command line prints it without a traceback and exits with 2.
    """


class DataWarning(UserWarning):
    """Something about the data or the trained model that a user should know, but that does not stop the work."""
