"""Halves: the Grundy values are 0, 1 and 2. It prints the last winning move."""

from collections.abc import Iterator


def value(pile: int) -> int:
    ends_in_even_zeros = (pile & -pile).bit_length() % 2 == 1
    return bin(pile - 1).count("1") % 2 + 1 if ends_in_even_zeros else 0


def winning_moves(piles: list[int]) -> Iterator[str]:
    total = 0
    for pile in piles:
        total ^= value(pile)
    for number, pile in enumerate(piles, 1):
        for left in (pile - 1, pile // 2):
            if value(left) == value(pile) ^ total:
                yield f"{number} {left}"


for _ in range(int(input())):
    input()
    print(["lose", *winning_moves([int(word) for word in input().split()])][-1])
