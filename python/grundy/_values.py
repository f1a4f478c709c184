"""Checks the arguments of a call, and spells them in the rule language."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import SupportsIndex, TypeAlias

from . import _native

Nested: TypeAlias = SupportsIndex | Iterable["Nested"]
Heap: TypeAlias = str | Nested
Position: TypeAlias = Heap | Iterable[Heap]
Value: TypeAlias = str | Nested

# An endless iterator must not fill the memory.
_LONGEST_LIST = 100_000


def integer(value: SupportsIndex) -> int:
    _native.digits(value)
    return operator.index(value)


def positive(name: str, value: SupportsIndex | None) -> int | None:
    if value is not None and not 0 < integer(value) < 2**63:
        raise ValueError(f"{name} must be positive and below 2**63, not {value!r}")
    return None if value is None else integer(value)


def seconds(name: str, limit: float) -> float:
    if not hasattr(limit, "__float__"):
        raise TypeError(f"{name} must be a number of seconds, not {limit!r}")
    if not limit > 0:
        raise ValueError(f"{name} must be a positive number of seconds or math.inf, not {limit!r}")
    return float(limit)


def expression(value: object) -> str:
    """A number, a list of any depth, or text that is an expression already."""
    if isinstance(value, str):
        return value
    if isinstance(value, range):
        return f"range({', '.join(map(_native.digits, (value.start, value.stop, value.step)))})"
    is_scalar = isinstance(value, bytes | Mapping) or getattr(value, "ndim", None) == 0
    if is_scalar or not isinstance(value, Iterable):
        return _native.digits(value)
    items = list(islice(value, _LONGEST_LIST + 1))
    if len(items) > _LONGEST_LIST:
        raise ValueError(f"a list has more than {_LONGEST_LIST} items; give a range instead")
    return f"[{','.join(map(expression, items))}]"


def flag(name: str, value: object) -> bool:
    if isinstance(value, str) or value not in (False, True):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def parameter(name: str, value: object) -> str:
    """As people write it after `-p`, so that a sweep's file is the same from either side."""
    try:
        text = expression(value)
    except TypeError as error:
        raise TypeError(f"`{name}` is taken for a parameter of the rules: {error}") from None
    is_list = not isinstance(value, str) and text.startswith("[") and text != "[]"
    return text[1:-1] if is_list and text.count("[") == 1 else text
