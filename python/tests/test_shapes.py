import pickle

import numpy as np
import pytest

import grundy


def test_a_scoring_game_gives_its_score_and_the_best_move_of_the_loser_too():
    game = grundy.Game("either-end")
    assert game.score(10, 80, 90, 30) == game.score(np.array([10, 80, 90, 30])) == 10
    lost = game.solve([10, 100, 10])
    assert (lost.outcome, lost.score, lost.move.gain) == ("loss", -80, 10)
    assert str(lost).startswith("Second wins by 80.")
    assert pickle.loads(pickle.dumps(lost)) == lost
    with pytest.raises(grundy.BadInputError, match="score"):
        game.grundy(1, 2)


def test_a_table_of_scores_keeps_negative_entries_apart_from_missing_heaps():
    game = grundy.Game("heap n; require n != 4; move n - 1 gains -2")
    assert game.table(6).tolist() == [0, -2, 0, -2, None, 0, -2]
    assert game.table(3, outcomes=True).tolist() == [-1, 0, -1, 0]
    pattern = grundy.Game("heap n; move n - k gains k for k in [2, 3]").pattern()
    assert (pattern.of, pattern.period, pattern.evidence) == ("scores", 6, "proved")


def test_a_grid_is_a_nested_list_or_an_array_and_one_level_more_is_a_sum():
    cram, board = grundy.Game("cram"), [[0, 0, 0], [0, 0, 0]]
    assert cram.grundy(board) == cram.grundy(np.zeros((2, 3), int)) == 1
    assert cram.grundy(board, board) == cram.grundy(np.zeros((2, 2, 3), int)) == 0
    move = cram.solve(board).move
    assert move.heap == ((0, 0, 0), (0, 0, 0))
    assert cram.grundy(move.to[0][0]) == 0
    assert str(move).startswith("set board[")
    for bad in ([[0, -1]], [0, 0], [[[[[[0]]]]]]):
        with pytest.raises(ValueError):
            cram.grundy(bad)


def test_the_fields_of_one_heap_may_be_the_arguments():
    game = grundy.Game("heap a[], b[], k = 0; move (b, a[1:], k) if len(a) > 0")
    assert game.remoteness([1, 2], [3]) == game.remoteness(([1, 2], [3], 0)) == 3
    assert game.solve([1, 2], [3]).move.to == ((((3,), (2,), 0), 1),)
    assert not game.wins([([1, 2], [3]), ([7], [])])


def test_a_function_may_predict_a_score_of_either_sign():
    game = grundy.Game("heap n; move n - 1 gains -2")
    assert game.check(lambda n: -2 * (n % 2), where="n < 40", time_limit=1)
    assert game.check(lambda n: 2 * (n % 2)).counterexample == {"n": 1}


def test_a_game_on_lists_has_a_law_and_claims_range_over_lists():
    game = grundy.Game("staircase-nim")
    pattern = game.pattern(outcomes=True)
    assert (pattern.formula, pattern.evidence) == ("nim_sum(stairs[1::2]) == 0", "proved")
    assert pattern.losing[:3] == ((), (0,), (1,))
    assert "[]  [0]  [1]" in pattern._repr_html_()
    assert not game.wins([7, 10**18, 3, 10**18])
    report = game.check("loses(p) == (nim_sum(p) == 0)")
    assert report.counterexample == {"p": [1]}
    assert str(report).startswith("Refuted at p = [1].")
