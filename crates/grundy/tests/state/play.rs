//! Solving, playing and tabulating through the library's own types.

use std::ops::ControlFlow;

use grundy::{
    Budget, Chart, ErrorKind, Evidence, Game, Int, Law, Nested, Outcome, Position, Quantity, Rules,
    Setup, verify,
};

use super::{eval, game};

const CUMULATIVE: &str = "heap n; move n - k gains k for k in [5, 7]";

fn planned(rules: &str) -> Game {
    game(rules, Setup::default())
}

#[test]
fn a_scoring_game_has_a_best_move_whoever_wins() {
    let mut game = planned("either-end");
    let position = game.position(&["1", "9", "2"]).unwrap();
    let solution = game.solve(&position).unwrap();
    assert_eq!((solution.outcome, solution.score), (Outcome::Loss, Some(Int::from(-6))));
    assert!(solution.winning_move.is_none() && solution.best_move.is_some());
    let position = game.position(&["[[1, 9], [5]]"]).unwrap();
    assert_eq!(game.score(&position).unwrap(), 5);
    assert!(game.solve(&Position::of([1, 2])).is_err());
}

#[test]
fn advised_play_ends_with_the_promised_score() {
    let turns = "heap n; turn First if n % 3 else Second; score 2 * n; end if n < 2
        move n - k gains g for k in 1 to 2 for g in [k, -1]";
    for (rules, start) in [("either-end", "10,80,90,30"), (turns, "11"), (CUMULATIVE, "[12, 19]")] {
        let mut game = planned(rules);
        let position = game.position(&[start]).unwrap();
        let (score, mut turn) = (game.score(&position).unwrap(), game.start(&position).unwrap());
        assert_eq!(turn.score, Some(0.into()));
        while turn.winner.is_none() {
            let advice = game.advise(&turn).unwrap();
            assert_eq!(advice.score.as_ref(), Some(&score));
            let best = advice.best_move.unwrap();
            assert!(turn.moves.iter().any(|it| it.to == best.to && it.gain == best.gain));
            turn = game.play(&turn, &best).unwrap();
        }
        assert_eq!(turn.score, Some(score));
        assert_eq!(turn.winner, Some(game.solve(&position).unwrap().winner));
    }
}

#[test]
fn advised_play_wins_where_play_can_return() {
    let rules = "heap n; turn First if n != 5 else Second; move n; move n + 1 if n < 6; First wins if n == 4";
    let mut game = planned(rules);
    let mut turn = game.start(&Position::of([0])).unwrap();
    for left in (1..=4).rev() {
        let advice = game.advise(&turn).unwrap();
        assert_eq!(advice.ends_within, Some(left.into()));
        turn = game.play(&turn, &advice.best_move.unwrap()).unwrap();
    }
    assert_eq!(turn.winner.as_deref(), Some("First"));
    assert_eq!(game.remoteness(&Position::of([1])).unwrap(), 3);
}

#[test]
fn a_grid_is_shown_as_a_grid() {
    let mut game = planned("noughts-and-crosses");
    let board = Nested::from(vec![vec![1, 1, 0], vec![2, 2, 0], vec![0, 0, 0]]);
    let turn = game.start(&Position::of_nested([board.clone()])).unwrap();
    assert_eq!(turn.to_string(), "[[1, 1, 0],\n [2, 2, 0],\n [0, 0, 0]]");
    assert_eq!(turn.heaps[0].fields, Some(vec![board]));
    let again = game.position(&[turn.to_string()]).unwrap();
    let best = game.solve(&again).unwrap().winning_move.unwrap();
    assert_eq!(best.to_string(), "set g[0][2] to 1");
    assert_eq!(game.play(&turn, &best).unwrap().winner.as_deref(), Some("X"));
    let deep = (0..9).fold(Nested::from(1), |inner, _| vec![inner].into());
    assert_eq!(game.solve(&Position::of_nested([deep])).unwrap_err().kind(), ErrorKind::BadInput);
}

#[test]
fn heaps_of_several_lists_are_read_and_told_back() {
    let rules = "heap a[], b[], step = 0; move (b, a[1:], step + 1) if a";
    let parsed = Rules::parse(rules).unwrap();
    assert_eq!(parsed.heap_fields().collect::<Vec<_>>(), [("a", 1), ("b", 1), ("step", 0)]);
    let mut game = planned(rules);
    let position = game.position(&["([1, 2], [3])"]).unwrap();
    let best = game.solve(&position).unwrap().winning_move.unwrap();
    assert_eq!(best.to_string(), "turn ([1, 2], [3], 0) into ([3], [2], 1)");
    let fields = serde_json::to_string(&best.to[0].fields).unwrap();
    assert_eq!(fields, r#"[["3"],["2"],"1"]"#);
}

#[test]
fn a_period_of_scores_is_proved_and_saved() {
    let rising = "heap n; First moves n - 1 gains 3; Second moves n - 1 gains 1";
    for (rules, period, saltus) in [
        (CUMULATIVE, 14, Some(0)),
        (rising, 2, Some(2)),
        ("heap n; move n - 1 gains n % 2", 2, None),
    ] {
        let pattern = planned(rules).pattern(Quantity::Scores, None).unwrap();
        match &pattern.law {
            Law::Periodic { period: found, saltus: rise, .. } => {
                assert_eq!((found.to_i64(), rise.to_i64()), (Some(period), saltus))
            }
            Law::Interleaved { period: found, saltuses, .. } => {
                assert_eq!((found.to_i64(), saltus), (Some(period), None));
                assert_eq!(*saltuses, [-1, 1].map(|it| Some(Int::from(it))));
            }
            other => panic!("{other:?}"),
        }
        assert_eq!(pattern.evidence, Some(Evidence::Proved));
        let saved = pattern.certificate().unwrap();
        let is_accepted = |text: &str| {
            verify("saved", &mut text.as_bytes(), Budget::default()).unwrap().pattern.is_some()
        };
        assert!(is_accepted(&saved));
        assert!(!is_accepted(&saved.replace("gains ", "gains n % 3 + ")));
        assert!(!is_accepted(&saved.replace("\"period\":\"", "\"period\":\"1")));
    }
    assert_eq!(
        eval(CUMULATIVE, "score(1408)"),
        planned(CUMULATIVE)
            .score(&Position::of([1408 + 14_000_000_000_000_i64]))
            .unwrap()
            .to_string()
    );
}

#[test]
fn a_move_that_wins_out_late_is_not_missed() {
    // Taking two is worth less until the heap is past 5000, though the scores repeat long before.
    let rules = "heap n; First moves n - 1; First moves n - 2 gains n - 5000; Second moves n - 1; end if n == 0";
    let mut far = planned(rules);
    let limited = far.pattern(Quantity::Scores, Some(3000.into())).unwrap();
    assert!(limited.evidence.is_none(), "{}", limited.description);
    assert_ne!(eval(rules, "score(6000)"), "0");
}

#[test]
fn a_summary_of_scores_adds_up_its_table() {
    let games = [
        CUMULATIVE,
        "heap n; move n - 1 gains n % 2; score 30",
        "heap n; turn [First, Second][n % 3 % 2]; move n - 1 gains 1; score -20",
        "heap n; move n // 2 gains n if n > 0",
    ];
    for rules in games {
        let (mut game, mut scores) = (planned(rules), vec![]);
        let summary = game.summary(Quantity::Scores, 3.into()..=900.into()).unwrap();
        let row = |_: &[Int], score: &Int| {
            scores.push(score.to_i64().unwrap());
            ControlFlow::Continue(())
        };
        game.table(Quantity::Scores, 3.into()..=900.into(), row).unwrap();
        let most = *scores.iter().max().unwrap();
        let at = 3 + scores.iter().position(|score| *score == most).unwrap() as i64;
        assert_eq!((summary.count, summary.sum), (898.into(), scores.iter().sum::<i64>().into()));
        assert_eq!((summary.max, summary.max_at), (Some(most.into()), Some(vec![at.into()])));
        let counts =
            eval(rules, "sum(loses(n) for n in 3 to 900), sum(draws(n) for n in 3 to 900)");
        assert_eq!(format!("{} {}", summary.losing, summary.drawn), counts, "{rules}");
    }
    let huge = planned(CUMULATIVE).summary(Quantity::Scores, 1.into()..="1e18".parse().unwrap());
    assert_eq!(huge.unwrap().max, Some(7.into()));
}

#[test]
fn scores_are_plotted_below_zero_too() {
    for (rules, last) in [
        ("heap n; move n - 1 gains n % 2", 40),
        ("heap n; move n - 1 gains n % 2", 9000),
        ("heap a, b; move (b, a - 1) gains a - 3", 6),
    ] {
        let chart = Chart::table(Quantity::Scores, 0.into()..=last.into());
        let svg = planned(rules).plot(&chart).unwrap().svg;
        assert!(svg.contains("score") && !svg.contains("Grundy"), "{rules}");
        assert!(svg.contains(">-") || svg.contains(" -") || svg.contains('−'), "{rules}");
    }
}
