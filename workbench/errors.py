"""The errors that the workbench raises on purpose. Each message names its cause."""


class WorkbenchError(Exception):
    """Base of all errors raised on purpose."""


class InputError(WorkbenchError, ValueError):
    """An argument or a file cannot be used as given."""


class ImageError(InputError):
    """An image is missing, damaged, too large or of an unsupported kind."""


class ReplyError(InputError):
    """A reply holds no usable coordinates."""


class ModelError(InputError):
    """The resolution tier cannot be told from the model."""


class SpaceError(InputError):
    """Coordinates of two different spaces were combined."""


class StorageError(WorkbenchError, OSError):
    """Something could not be saved. What was saved earlier is whole."""
