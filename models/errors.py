"""The kinds of failure that a user sees as a message and never as a traceback."""

import re

_CREDENTIALS = re.compile(r"\b(https?://|ssh://)\S+@")


class InputError(Exception):
    """Bad usage, settings or files. The message names the file, the place and the cause."""


class SourceError(Exception):
    """An outside source gave no usable answer. Its last good data stays."""


class SuddenlyEmptyError(SourceError):
    """A source that had data has none, which is far more often an outage than news."""


class ShrunkError(SourceError):
    """An inventory has lost most of its hosts at once, as it does when its export is cut off."""


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub(r"\1", text)
