"""Solves two-player games on heaps from their rules alone.

>>> import grundy
>>> game = grundy.Game("param k; heap n; move n - t for t in 1 to k", k=3)
>>> game.wins(10**100)
False
>>> print(game.pattern())
The value is g(n) = n % 4. (proved)
"""

import sys as _sys

from . import _native, _worker
from ._errors import BadInputError, ConjectureWarning, ContestWarning, Error, OutOfReachError
from ._game import Game
from ._results import (
    ClaimReport,
    Extent,
    Move,
    Pattern,
    Plot,
    ProgramReport,
    Solution,
    SweepSummary,
)
from ._sweep import sweep

__all__ = [
    "BadInputError",
    "ClaimReport",
    "ConjectureWarning",
    "ContestWarning",
    "Error",
    "Extent",
    "Game",
    "Move",
    "OutOfReachError",
    "Pattern",
    "Plot",
    "ProgramReport",
    "Solution",
    "SweepSummary",
    "catalogue",
    "sweep",
]

__version__: str = _native.VERSION

_native.set_own_command([_sys.executable or "python3", "-S", _worker.__file__])


def catalogue() -> list[str]:
    """The names of the built-in games."""
    return _native.catalogue()


# Tracebacks and pickles then name the public place, which stays as it is between releases.
for _name in __all__:
    globals()[_name].__module__ = __name__
