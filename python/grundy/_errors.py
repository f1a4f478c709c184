"""The package's exceptions."""

from __future__ import annotations


class Error(Exception):
    """A failure of the solver's. As a string it is drawn as a compiler would draw it.

    Attributes:
        message: The cause, in one line.
        notes: What else is known, such as how far each method got.
        help: What to try, if anything.
        line, column: The place at fault in the rules or the argument, from 1, if there is one.
    """

    message: str = ""
    notes: tuple[str, ...] = ()
    help: str | None = None
    line: int | None = None
    column: int | None = None


class BadInputError(Error, ValueError):
    """The rules, a parameter or a position is wrong."""


class OutOfReachError(Error):
    """The question is fair, but no method answered it within the budget."""


class ConjectureWarning(UserWarning):
    """An answer rests on a pattern that has not been proved. Only `allow_guess` permits one."""


class ContestWarning(UserWarning):
    """An emitted program is right, but a contest may not accept it."""


def from_diagnostic(encoded: str) -> Error:
    """The exception for one of the library's errors. The native module calls this."""
    import json
    import re

    def in_python(advice: str) -> str:
        """Rewords the command line's options as the keywords that stand for them."""
        advice = re.sub(r"(?<=`)-p (\w+)=([\d,]*,\d+)", r"\1=[\2]", advice)
        advice = advice.replace("with -p,", "by keyword,").replace("`-p ", "`")
        options = "time-limit|memory-limit|game-limit|allow-guess|method|outcomes|where|over|shard"
        return re.sub(f"--({options})", lambda found: found[1].replace("-", "_"), advice)

    diagnostic = json.loads(encoded)
    message, notes, advice = (
        diagnostic["message"],
        diagnostic.get("notes", []),
        diagnostic.get("help"),
    )
    text = diagnostic["text"].removeprefix("error: ")
    for part in filter(None, [message, *notes, advice]):
        text = text.replace(part, in_python(part))
    error = (OutOfReachError if diagnostic["kind"] == "out_of_reach" else BadInputError)(text)
    error.message, error.notes = in_python(message), tuple(map(in_python, notes))
    error.help = advice and in_python(advice)
    if place := diagnostic.get("place"):
        error.line, error.column = place["line"], place["column"]
    return error
