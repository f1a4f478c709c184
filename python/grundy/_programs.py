"""Checking a solution of the judge section, and a function of a heap that holds lists."""

from __future__ import annotations

import json
import operator
import os
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from typing import Any

from . import _native
from ._prediction import argument_names, reach
from ._results import ClaimReport, Extent, ProgramReport

Program = Callable[[str], object] | Sequence[str | os.PathLike[str]]

# How a run ended, and its output or the account of its crash.
Attempt = tuple[str, str]

_COUNTS = ("runs", "skipped", "inputs", "exhaustive_to", "exhaustive_inputs")
_EXTENTS = ("longest", "highest")
_OF_A_FAILURE = ("input", "expected", "got", "reason", "detail")

# The most items of a list, rows and columns of a grid, and the largest number that a function gets.
_LONGEST, _WIDEST, _LARGEST = 1000, 30, 10**9


def report_of(text: str) -> ProgramReport:
    """The report whose JSON this is."""
    fields = json.loads(text)
    fields |= {name: fields.get(name) for name in _OF_A_FAILURE}
    fields |= {name: None if fields[name] is None else int(fields[name]) for name in _COUNTS}
    fields["why"] = tuple(fields.get("why", ()))
    for name in _EXTENTS:
        sizes = ({"tried": int(it["tried"]), "allowed": int(it["allowed"])} for it in fields[name])
        fields[name] = tuple(
            Extent(it | more) for it, more in zip(fields[name], sizes, strict=True)
        )
    return ProgramReport(fields)


def runner(program: Program, run_limit: float) -> Callable[[str], Attempt] | list[str]:
    """A program as the native module takes it."""
    if not callable(program):
        if isinstance(program, str | bytes | os.PathLike) or not program:
            raise TypeError('a program is a function, or a command as a list: ["python3", "a.py"]')
        return [os.fspath(word) for word in program]

    def run(text: str) -> Attempt:
        started = perf_counter()
        try:
            output = program(text)
        except Exception as error:
            return "crashed", "".join(traceback.format_exception_only(error)).strip()
        if output is None:
            raise TypeError("the function returned None; it must return its output, not print it")
        if perf_counter() - started > run_limit:
            return "timed out", ""
        return "printed", _words(output)

    return run


def _words(output: object) -> str:
    """An output as the judge section would print it."""
    if isinstance(output, list | tuple):
        return "\n".join(map(_words, output))
    return str(output).lower() if isinstance(output, bool) else str(output)


class _OtherQuestion(Exception):
    """The function has answered another question than the one that was being checked."""


class ListPrediction:
    """A function of one heap's fields, as a solution of a judge section that reads those fields."""

    def __init__(
        self,
        function: Callable[..., object],
        rules: _native.Rules,
        *,
        first: str,
        has_values: bool,
        fixed: dict[str, list[int] | None],
    ) -> None:
        """`fixed` has the parameters that are set, with the items of those that are lists."""
        self.function, self.rules, self.first = function, rules, first
        self.names = argument_names(function, rules)
        self.fields = dict(rules.heap_fields)
        given = [name for name in self.names if name not in rules.parameters]
        # The arguments are the fields without defaults, in order, and any others by their names.
        self.meanings = dict(zip(given, rules.heap_names, strict=False))
        self.suits = (
            rules.has_lists
            and len(given) >= len(rules.heap_names)
            and given[len(rules.heap_names) :] == list(self.fields)[len(self.meanings) : len(given)]
        )
        self.given = len(given)
        self.lists = {name: items for name, items in fixed.items() if items is not None}
        self.varying = [name for name in self.names if name not in fixed]
        self.depths = dict(rules.parameter_depths) | self.fields
        self.number = "score" if rules.is_scored else "grundy" if has_values else None
        self.question, self.has_answered = "wins", False
        # The size of the largest input so far, and how large the next may be.
        self.largest, self.reach = -1, 64

    def section(self, where: str | None) -> str:
        """The rules with a judge section that asks the current question about one heap."""
        lines = []
        for name in self.names:
            field = self.meanings.get(name, name)
            size, numbers = f"{field}_size_", f"0 to {_LARGEST}"
            if name not in self.varying:
                lines += [] if name in self.lists else [f"read {name}_value_ in [{name}]"]
            elif self.depths[field] == 0:
                lines.append(f"read {field} in {numbers}")
            elif self.depths[field] == 1:
                lines.append(f"read {size} in 1 to {_LONGEST}, {field}[{size}] in {numbers}")
            else:
                lines.append(f"read {size} in 1 to {_WIDEST}, {field}_width_ in 1 to {_WIDEST}")
                lines.append(f"read {size} times {field}[{field}_width_] in {numbers}")
        fields = list(self.fields)
        lines += [f"let {name} = {self.rules.default_of(name)}" for name in fields[self.given :]]
        lines += self._conditions()
        lines += [
            f"let {name} = {it}" for name, it in self.meanings.items() if name != it and where
        ]
        lines += [f"require {where}"] if where else []
        is_usual = self.question == "grundy" or self.first == self.rules.players[0]
        player = "" if is_usual else f", {self.first}"
        lines.append(f"print {self.question}(({', '.join(fields)}){player})")
        return "\n".join([*self.rules.statements, *lines])

    def _conditions(self) -> list[str]:
        """The rules' `require` lines, with the `let`s that they use."""
        lines = [it for it in reversed(self.rules.statements) if re.match(r"require\b", it)]
        for statement in reversed(self.rules.statements):
            named = re.match(r"let\s+(\w+)", statement)
            if named and re.search(rf"\b{named[1]}\b", " ".join(lines)):
                lines.append(statement)
        return lines[::-1]

    def arguments(self, text: str) -> dict[str, Any]:
        numbers: Iterator[int] = map(int, text.split())

        def read(name: str) -> object:
            depth = self.depths[self.meanings.get(name, name)]
            if name in self.lists:
                return list(self.lists[name])
            if depth == 0:
                return next(numbers)
            if depth == 1:
                return [next(numbers) for _ in range(next(numbers))]
            rows, columns = next(numbers), next(numbers)
            return [[next(numbers) for _ in range(columns)] for _ in range(rows)]

        return {name: read(name) for name in self.names}

    def __call__(self, text: str) -> Attempt:
        arguments = self.arguments(text)
        size = sum(_size(arguments[name]) for name in self.varying)
        if size > self.reach:
            return "declined", ""
        started = perf_counter()
        try:
            result: Any = self.function(*arguments.values())
        except Exception as error:
            return "crashed", repr(error)
        if size > self.largest:
            self.largest, self.reach = size, reach(size, perf_counter() - started)
        if isinstance(result, bool) or getattr(result, "dtype", None) == "bool":
            question, output = "wins", _words(bool(result))
        elif isinstance(result, str) and result in [*self.rules.players, "Draw"]:
            question, output = "winner", result
        elif self.number and hasattr(result, "__index__"):
            question, output = self.number, _native.digits(operator.index(result))
        else:
            value = {"grundy": ", a Grundy value", "score": ", a score", None: ""}[self.number]
            raise TypeError(
                f"the function returned {result!r}; it must return whether the player to move wins"
                f"{value} or the winner's name"
            )
        if question != self.question:
            if self.question != "wins" or self.has_answered:
                raise TypeError(f"the function returned {result!r}, and earlier another kind")
            self.question = question
            raise _OtherQuestion
        self.has_answered = True
        return "printed", output

    def check(self, search: Callable[[], ProgramReport]) -> ClaimReport:
        """Searches, and again if the function turns out to give more than who wins."""
        try:
            found = search()
        except _OtherQuestion:
            found = search()
        found = ProgramReport(vars(found) | {it: _named(vars(found)[it]) for it in _EXTENTS})
        counterexample, answers = None, found.why
        if found.input is not None:
            arguments = self.arguments(found.input)
            counterexample = {name: _frozen(arguments[name]) for name in self.varying}
            place = ", ".join(f"{name} = {arguments[name]}" for name in self.varying)
            try:
                answers += (f"The function gives {self.function(*arguments.values())!r}.",)
            except Exception as error:
                notes = getattr(error, "__notes__", [])
                error.__notes__ = [*notes, f"The function fails at {place}."]
                raise
        is_sure = not found and not found.rests_on_conjecture
        return ClaimReport(
            {
                "verdict": found.verdict,
                "counterexample": counterexample,
                "minimal": None if found else False,
                "answers": answers,
                "checked_to": None,
                "evaluated": found.inputs,
                "evidence": "proved" if is_sure else "conjectured",
                "search": found,
            }
        )


def _named(extents: tuple[Extent, ...]) -> tuple[Extent, ...]:
    """The extents by the heap's own names, and without the parameters that are set."""

    def name(it: Extent) -> str:
        return re.sub(r"(.*)_width_$", r"len(\1[0])", re.sub(r"(.*)_size_$", r"len(\1)", it.name))

    varying = (it for it in extents if not it.name.endswith("_value_"))
    return tuple(Extent(vars(it) | {"name": name(it)}) for it in varying)


def _size(value: Any) -> int:
    return sum(1 + _size(item) for item in value) if isinstance(value, list) else int(value)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
