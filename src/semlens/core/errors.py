"""The errors that semlens reports to its user without a traceback."""


class SemlensError(Exception):
    """Something the user can put right. The message names the place, the cause and the fix."""


class InputError(SemlensError, ValueError):
    """A file, folder or option cannot be used."""


class ImageError(InputError):
    """One image cannot be used. An audit skips it and goes on."""


class ModelError(SemlensError):
    """A model cannot be loaded, or did not keep to its interface."""


class RunError(SemlensError):
    """A run folder cannot be opened, continued or written."""
