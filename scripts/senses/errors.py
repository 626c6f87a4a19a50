"""The one error family. A message names what went wrong, where, and the next step."""


class SensesError(Exception):
    """A refusal or failure that is shown as it is, without a traceback."""


class NotFound(SensesError):
    """No such note, section or change."""


class Conflict(SensesError):
    """A file is not at the version that the caller worked from."""


class Busy(SensesError):
    """Another process held a lock for too long."""


class NeedsConsent(SensesError):
    """A model would change the person's standing instructions, and nothing has asked the person."""

    def __init__(self, path: str) -> None:
        super().__init__(
            f"{path} holds the person's standing instructions, which change only with their consent, and they have "
            "not given it here. Nothing was written. Give them the text to put in it themselves."
        )
        self.path = path
