"""Halves, wrongly: it knows which single piles win, and takes any two of them to cancel."""


def wins(pile: int) -> bool:
    return (pile & -pile).bit_length() % 2 == 1


for _ in range(int(input())):
    input()
    winning = [
        (number, pile) for number, pile in enumerate(map(int, input().split()), 1) if wins(pile)
    ]
    if len(winning) % 2 == 0:
        print("lose")
    else:
        number, pile = winning[0]
        print(number, pile // 2 if wins(pile - 1) else pile - 1)
