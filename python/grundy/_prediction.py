"""A Python function that predicts a game, as a claim that the solver can check."""

from __future__ import annotations

import inspect
import operator
import re
from collections.abc import Callable
from time import perf_counter
from typing import Any

from . import _native

# What the claim hears from the function. A Grundy value that it predicts is never negative.
_RIGHT, _WRONG = -1, -2

# The seconds that one call may be expected to take.
_SLOW = 0.1

_OWN_NAMES = {"score_", "score", "abs", "predicted_by_function", "answer_", "winner_"}


def reach(size: int, elapsed: float) -> int:
    """The largest input for a function that took so long at this size, if its cost is quadratic."""
    sixteenths = int(16 * (_SLOW / max(elapsed, 1e-7)) ** 0.5)
    return max((size + 64) * sixteenths // 16 - 64, size + 1)


def argument_names(function: Callable[..., object], rules: _native.Rules) -> list[str]:
    try:
        declared = list(inspect.signature(function).parameters.values())
    except ValueError:
        return rules.heap_names
    plain = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    if any(it.kind is it.VAR_POSITIONAL for it in declared):
        raise TypeError("*args does not say how many heaps to try; write `lambda a, b: f(a, b)`")
    names = [it.name for it in declared if it.kind in plain and it.default is it.empty]
    return names or rules.heap_names


def _variables(names: list[str], rules: _native.Rules, where: str) -> dict[str, str]:
    """What the claim calls each argument: its own name, unless that means something else there."""
    variables: dict[str, str] = {}
    for name in names:
        variable, taken = name, {*names, *variables.values()} - {name} | _OWN_NAMES
        while name not in rules.parameters and (variable in taken or not rules.is_free(variable)):
            variable = re.sub(r"\W", "", variable, flags=re.ASCII).rjust(1, "x") + "_"
        if variable != name and re.search(rf"\b{name}\b", where):
            raise ValueError(f"`{name}` means something else in `where`; rename that argument")
        variables[name] = variable
    return variables


def _position(variables: dict[str, str], rules: _native.Rules) -> str:
    """The arguments that are not parameters, as a position of the rule language."""
    numbers = [it for name, it in variables.items() if name not in rules.parameters]
    size = len(rules.heap_names)
    # Further numbers with the names that the rules give them belong to the same heap.
    size += sum(rules.default_of(name) is not None for name in numbers)
    if not numbers or len(numbers) % size:
        heap = ", ".join(rules.heap_names)
        raise TypeError(f"the function must take the numbers of some heaps, such as ({heap})")
    if rules.has_lists:
        return f"[{', '.join(numbers)}]"
    heaps = (", ".join(numbers[first : first + size]) for first in range(0, len(numbers), size))
    return f"[({'), ('.join(heaps)})]"


class Prediction:
    """Compares what a function returns with how each game ends."""

    NAME = "predicted_by_function"

    def __init__(
        self,
        function: Callable[..., object],
        rules: _native.Rules,
        *,
        first: str,
        has_values: bool,
        fixed: dict[str, list[int] | None],
        where: str,
    ) -> None:
        """`fixed` has the parameters that are set, with the items of those that are lists."""
        self.function, self.has_values = function, has_values
        self.variables = _variables(argument_names(function, rules), rules, where)
        # Only numbers travel through the claim.
        self.lists = {name: items for name, items in fixed.items() if items is not None}
        self.names = [name for name in self.variables if name not in self.lists]
        position = _position(self.variables, rules)
        self.varying = [place for place, name in enumerate(self.names) if name not in fixed]
        other = rules.players[rules.players[0] == first]
        self.winners = {1: first, 0: other, -1: "Draw"}
        outcome = f"1 if winner_ == {first} else 0 if winner_ == {other} else -1"
        is_value = f" or (answer_ >= 0 and answer_ == grundy({position}))" if has_values else ""
        self.is_scored = rules.is_scored
        if self.is_scored:
            scores = f"for score_ in [score({position}, {first})]"
            is_value = f" or any(answer_ == 2 * abs(score_) - (score_ < 0) {scores})"
        call = f"{self.NAME}({outcome}, {', '.join(self.variables[it] for it in self.names)})"
        loops = f"for winner_ in [winner({position}, {first})] for answer_ in [{call}]"
        self.claim = f"any(answer_ == {_RIGHT}{is_value} {loops})"
        self.latest: tuple[int, ...] = ()
        # The input with the largest number so far, that number, and how large the next may be.
        self.hardest: tuple[int, ...] = ()
        self.largest = self.reach = -1
        self.is_reach_confirmed = False

    def __call__(self, outcome: int, *numbers: int) -> int | None:
        # A parameter that is set may be huge, and says nothing of how far the search has come.
        size = max(numbers[place] for place in self.varying)
        if self.hardest and size > self.reach and not self.is_reach_confirmed:
            # One slow call may have been a busy machine's fault.
            self.reach = max(self.reach, reach(self.largest, self._timed(self.hardest)[1]))
            self.is_reach_confirmed = True
        if self.hardest and size > self.reach:
            return None
        self.latest = numbers
        result, elapsed = self._timed(numbers)
        if size > self.largest:
            self.hardest, self.largest, self.reach = numbers, size, reach(size, elapsed)
            self.is_reach_confirmed = False
        # `explain` raises an exception again, if no smaller input is wrong.
        return _WRONG if isinstance(result, Exception) else self._compare(result, outcome)

    def _ask(self, numbers: tuple[int, ...]) -> object:
        if len(numbers) == len(self.variables):
            return self.function(*numbers)
        given = iter(numbers)
        return self.function(
            *(list(self.lists[it]) if it in self.lists else next(given) for it in self.variables)
        )

    def _timed(self, numbers: tuple[int, ...]) -> tuple[object, float]:
        started = perf_counter()
        try:
            result = self._ask(numbers)
        except Exception as error:
            result = error
        return result, perf_counter() - started

    def _compare(self, result: Any, outcome: int) -> int:
        if isinstance(result, bool) or getattr(result, "dtype", None) == "bool":
            return _RIGHT if result == (outcome == 1) else _WRONG
        if isinstance(result, str) and result in self.winners.values():
            return _RIGHT if result == self.winners[outcome] else _WRONG
        if self.has_values and hasattr(result, "__index__"):
            return operator.index(result) if result >= 0 else _WRONG
        if self.is_scored and hasattr(result, "__index__"):
            # Negative answers mean other things, so scores are folded into the natural numbers.
            score = operator.index(result)
            return 2 * abs(score) - (score < 0)
        value = ", a Grundy value" if self.has_values else ", a score" if self.is_scored else ""
        raise TypeError(
            f"the function returned {result!r}; it must return whether the player to move wins"
            f"{value} or the winner's name ({self.winners[1]} or {self.winners[0]})"
        )

    def with_own_names(self, counterexample: dict[str, int]) -> dict[str, int]:
        names = {variable: name for name, variable in self.variables.items()}
        return {names.get(variable, variable): it for variable, it in counterexample.items()}

    def explain(self, counterexample: dict[str, int]) -> str:
        """What the function gives at a counterexample."""
        named = zip(self.names, self.latest, strict=True)
        arguments = {name: counterexample.get(name, preset) for name, preset in named}
        try:
            return f"The function gives {self._ask(tuple(arguments.values()))!r}."
        except Exception as error:
            place = ", ".join(f"{name} = {value}" for name, value in arguments.items())
            error.__notes__ = [*getattr(error, "__notes__", []), f"The function fails at {place}."]
            raise
