"""The one error that users are meant to read."""


class LinkerError(Exception):
    """A fault in the input or the set-up. The message says where, what was found and what to do."""
