"""The exceptions, and the library's messages in Python's spelling."""

import re
from typing import get_args

from itemsim._keywords import (
    EvaluateOptions,
    RecommendOptions,
    SaveOptions,
    SimilarityOptions,
    SplitOptions,
    TuneOptions,
)


class Error(Exception):
    """The base of itemsim's exceptions."""


class OptionError(Error, ValueError):
    """An option is out of range, or cannot be honoured together with the others."""


class InputError(Error, ValueError):
    """A file, a table or a matrix is malformed or ambiguous."""


class FileError(Error, OSError):
    """The system refused to open, read or write a file."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit in memory."""


class DeviceMemoryError(OutOfMemoryError):
    """The work does not fit in the GPU's free memory, or in `gpu_memory`."""


class DeviceError(Error, RuntimeError):
    """There is no usable GPU, or a CUDA call failed."""


class Warning(UserWarning):
    """Rows were lost, ids matched nothing, or the work will take very long. The call goes on."""


NO_NEIGHBORS = (
    "no item has a neighbour; check the log's columns, and filters such as `min_shared_users` and `min_score`"
)

_TYPES = {
    name: annotation
    for options in (TuneOptions, SimilarityOptions, RecommendOptions, EvaluateOptions, SplitOptions, SaveOptions)
    for name, annotation in options.__annotations__.items()
}
_RENAMED = {"user": "users", "no_header": "header=False", "neighbors": "neighbors"}
# Quoted text is the user's own, and stays as it is.
_QUOTE_OR_OPTION = re.compile(r"(?<!\w)'[^']*'|(?<![^\s(])--?([a-z][a-z-]*)(?: ([\w-]+(?:=[\w=,]*\w)?))?")


def respell(message: str) -> str:
    """Turns "--min-user-items" into "`min_user_items`" and "--by random" into "`by='random'`"."""
    return _QUOTE_OR_OPTION.sub(_respell_match, message)


def _respell_match(match: re.Match[str]) -> str:
    option, word = match.groups("")
    name = option.replace("-", "_")
    if name not in _TYPES and name not in _RENAMED:
        return match[0]
    choices = [choice for member in get_args(_TYPES.get(name)) for choice in get_args(member)]
    if word in choices or "=" in word:
        return f"`{name}={word!r}`"
    return f"`{_RENAMED.get(name, name)}` {word}".rstrip()
