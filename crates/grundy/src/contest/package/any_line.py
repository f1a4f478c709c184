#!/usr/bin/env python3
"""Accepts an output that has any of the right lines. Written by grundy.

Usage: validate.py INPUT ANSWER FEEDBACK_FOLDER < OUTPUT. It exits with 42 for a right output and 43
for a wrong one. `answers.json` has the right outputs of each test, under the length and the CRC-32
of its input. They are a list of parts, and each part is a list of the texts that may stand there.
"""

import json
import os
import sys
import zlib

ACCEPTED, REJECTED = 42, 43


def accepts(parts: "list[list[str]]", words: "list[bytes]") -> bool:
    """One right text may start another, so every reading is followed."""
    reached = {0}
    for texts in parts:
        options = {tuple(text.encode().split()) for text in texts}
        ends = {(start, start + len(option)) for start in reached for option in options}
        reached = {
            end for start, end in ends if end <= len(words) and tuple(words[start:end]) in options
        }
    return len(words) in reached


def main(input_name: str, answer_name: str, feedback_folder: str) -> int:
    with open(input_name, "rb") as file:
        test = file.read()
    with open(
        os.path.join(os.path.dirname(os.path.abspath(__file__)), "answers.json"), "rb"
    ) as file:
        parts = json.load(file).get(f"{len(test)}-{zlib.crc32(test):08x}")
    words = sys.stdin.buffer.read().split()
    with open(answer_name, "rb") as file:
        if words == file.read().split() or (parts is not None and accepts(parts, words)):
            return ACCEPTED
    if parts is None:
        # Another line may be right too, so this is the judge's failure and not the team's.
        sys.exit("answers.json lacks this test, so its other right outputs are not known")
    with open(os.path.join(feedback_folder, "judgemessage.txt"), "w") as file:
        file.write("The output is none of the right ones.\n")
    return REJECTED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:4]))
