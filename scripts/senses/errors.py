"""The one error family. A message names what went wrong, where, and the next step."""


class SensesError(Exception):
    """A refusal or failure that is shown as it is, without a traceback."""


class NotFound(SensesError):
    """No such note, section or change."""


class Conflict(SensesError):
    """A file is not at the version that the caller worked from."""


class Busy(SensesError):
    """Another process held a lock for too long."""
