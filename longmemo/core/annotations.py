"""Holding a caller's arguments to the annotations of the public methods, before anything is read or written."""

import functools
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple, TypeVar

from longmemo.core.errors import UsageError

C = TypeVar("C", bound=type)


class _Form(NamedTuple):
    words: str
    fits: Callable[[Any], bool]
    plain: Callable[[Any], Any] = lambda value: value  # NumPy's numbers, for one, mean nothing to SQLite or JSON.


def _is(*types: type, but: type | tuple[type, ...] = ()) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, types) and not isinstance(value, but)


def _is_path(value: object) -> bool:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(path, str) or "\0" in path:
        return False
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        return False
    return True


def _texts(values: Iterable[Any]) -> tuple[str, ...]:
    texts = tuple(os.fspath(value) if isinstance(value, os.PathLike) else value for value in values)
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(f"a list that holds {_shown(text)}")
    return texts


def _number(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        raise ValueError("a number of that size") from None


def _whole(value: Any) -> int:
    if abs(int(value)) >= 2**63:
        raise ValueError("a number of that size")
    return int(value)


_TEXT = _Form("text", _is(str))
_NUMBER = _Form("a number", _is(numbers.Real, but=bool), _number)
_PATH = _Form("a path", _is_path)
_FORMS = {
    "None": [_Form("", lambda value: value is None)],
    "str": [_TEXT],
    "bool": [_Form("True or False", _is(bool))],
    "int": [_Form("a whole number", _is(numbers.Integral, but=bool), _whole)],
    "float": [_NUMBER],
    "dict[str, Any]": [_Form("a dict", _is(dict))],
    "PathLike": [_PATH],
    "Progress": [_Form("a function", callable)],
    "Several": [
        _TEXT,
        _Form("", _is(os.PathLike), lambda path: _texts([path])),
        _Form("a list of texts", _is(Iterable, but=(bytes, Mapping)), _texts),
    ],
    "Source": [_PATH, _Form("a list of messages", _is(Sequence, Mapping, but=str))],
    "When": [_TEXT, _Form("a date", _is(date))],
    "named.Ttl": [_TEXT, _NUMBER, _Form("a timedelta", _is(timedelta))],
}


def checking_arguments(cls: C) -> C:
    """Every public method raises UsageError for a value of the wrong type."""
    members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    for name, member in members.items():
        if name.startswith("_"):
            continue
        if isinstance(member, classmethod):
            setattr(cls, name, classmethod(_checked(member.__func__)))
        elif callable(member):
            setattr(cls, name, _checked(member))
    return cls


def _checked(method: Callable[..., Any]) -> Callable[..., Any]:
    # The annotations stay strings, since evaluating some of them would import what only their verb needs.
    hints = {name: hint for name, hint in method.__annotations__.items() if name != "return"}
    forms = {name: [form for part in hint.split(" | ") for form in _FORMS[part]] for name, hint in hints.items()}

    def plain(name: str, value: Any) -> Any:
        if name not in forms:
            return value  # Python's own error names an unknown keyword.
        try:
            for form in forms[name]:
                if form.fits(value):
                    return form.plain(value)
            raise ValueError(_shown(value))
        except ValueError as given:
            wanted = " or ".join(form.words for form in forms[name] if form.words)
            raise UsageError(f"The argument `{name}` of {method.__name__}() must be {wanted}, not {given}.") from None

    @functools.wraps(method)
    def checked(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        named = {name: plain(name, value) for name, value in kwargs.items()}
        return method(self, *map(plain, forms, args), *args[len(forms) :], **named)

    return checked


def _shown(value: object) -> str:
    """Never the whole of it: it may be huge, or hold a secret."""
    return "None" if value is None else f"a value of type {type(value).__name__}"
