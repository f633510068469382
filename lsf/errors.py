"""The errors that lsf raises on purpose."""

import difflib
from collections.abc import Iterable


class LsfError(Exception):
    """Something that the user should read as one message, with no traceback."""


class InputError(LsfError, ValueError):
    """A mistake in the user's input. The message names the cause and the mend."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    lowered = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches(str(name).lower(), lowered, n=1)
    hint = f" (did you mean {lowered[nearest[0]]!r}?)" if nearest else ""
    return InputError(f"unknown {what} {name!r}{hint}; choose from: {', '.join(names) or 'none'}")
