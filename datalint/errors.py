"""The one error that users are meant to see."""


class DatalintError(Exception):
    """The work could not finish. The message names the cause and, where there is one, the fix."""
