"""Failures that a user can act on. The command line prints them without a traceback."""


class EntroknnError(Exception):
    """A failed run. The message says where, what was found, and what to do."""

    exit_code = 1


class UsageError(EntroknnError):
    """Options that are wrong whatever the files hold."""

    exit_code = 2


class InputError(EntroknnError):
    """An input file that cannot be read as it stands."""


class ModelError(EntroknnError):
    """A model folder that cannot be opened or replaced."""
