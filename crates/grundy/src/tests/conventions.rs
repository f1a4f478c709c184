//! Partisan sums, misère sums and games with cycles, against search over whole positions.

use super::{Generator, Subject, cases, count, counted};
use crate::engines::REFERENCE;
use crate::engines::partisan::Partisan;
use crate::solver::moves;
use crate::solver::{Holding, bag_of};
use crate::{ErrorKind, Game, Position, Rules, Setup, Solution};
use grundy_base::budget::Meter;
use grundy_base::int::Int;
use grundy_rules::typed::{Bag, Heap, Player};
use grundy_theory::Outcome;
use grundy_theory::partisan::Close;

const SUBTRACTIONS: [&str; 4] = [
    "n - #",
    "n - k for k in [#, @, # + @]",
    "n - k for k in # to 3 + #",
    "n - k * k for k in 1 to n",
];

const SPLITS: [&str; 6] = [
    "[a, n - # - a] for a in 0 to n",
    "[a, n - 1 - a] for a in 0 to n",
    "[a, n - a] for a in 1 to n - 1 if a != n - a",
    "[n // 2] * 2 if n > 1",
    "[] if n == #",
    "n - @",
];

const CYCLES: [&str; 9] = [
    "(n + #) % 11 if n > 0",
    "(n * @ + #) % 9 if n % @ > 0",
    "n + # if n < 9 and n % @ == 1",
    "n - #",
    "n - #",
    "n - k for k in 1 to @",
    "n // 2 if n > # - 2",
    "n if n == # + @",
    "[] if n == #",
];

fn moves(generator: &mut Generator, owner: &str, kinds: &[&str]) -> String {
    let count = generator.random.u32(1..4);
    let mut line = |_| match generator.random.u32(..4) {
        0 if kinds == SUBTRACTIONS => format!("; {owner} {}", generator.line_move(false)),
        _ => format!("; {owner} {}", generator.spell(kinds)),
    };
    (0..count).map(&mut line).collect()
}

fn partisan(generator: &mut Generator, kinds: &[&str]) -> String {
    let shared = if generator.one_in(3) { "; move n - 1" } else { "" };
    let own = [moves(generator, "First moves", kinds), moves(generator, "Second moves", kinds)];
    format!("heap n{shared}{}", own.concat())
}

/// Partisan rules in which the heap (n, 1) is the negative of (n, 0), so that close sums are common.
/// They subtract, or give each heap options at random.
fn mirrored(generator: &mut Generator) -> String {
    let (mut rules, subtracts) = ("heap n, m".to_owned(), generator.one_in(2));
    for side in 0..2 {
        for _ in 0..generator.random.u32(if subtracts { 1..4 } else { 12..30 }) {
            let amount = generator.random.u32(1..6);
            let guard = match subtracts {
                true => String::new(),
                false => format!(" and n == {}", generator.random.u32(1..15)),
            };
            for (mirror, name) in [(side, "First"), (1 - side, "Second")] {
                rules += &format!("; {name} moves (n - {amount}, m) if m == {mirror}{guard}");
            }
        }
    }
    rules
}

fn holdings(generator: &mut Generator, most_heaps: usize, largest: i64) -> Vec<Holding> {
    let count = generator.random.usize(1..=most_heaps);
    let holding = |place: usize| Holding {
        heap: [generator.random.i64(0..=largest).into()][..].into(),
        copies: Int::ONE,
        place: place.into(),
    };
    (0..count).map(holding).collect()
}

fn played_out(reference: &mut Subject, position: &Bag, player: Player) -> Option<Outcome> {
    reference.ask(200, |solver, meter| solver.reference.outcome((position, 0), player, meter))
}

/// Checks the outcome, and that the advised move is legal and keeps it.
fn check(subject: &mut Subject, reference: &mut Subject, holdings: &[Holding], player: Player) {
    let position = bag_of(holdings);
    let Some(expected) = played_out(reference, &position, player) else { return };
    let context = format!("{player:?} on {position:?}\n{}", subject.rules);
    let found = subject.ask(2000, |solver, meter| solver.outcome(&position, player, meter));
    assert_eq!(found, Some(expected), "{context}");
    count(["won", "lost", "drawn"][expected as usize]);
    let advice = subject
        .ask(2000, |solver, meter| moves::advice(solver, holdings, (player, expected), meter));
    let mut options = |heap: &Heap| {
        reference.ask(100, |solver, meter| solver.reference.options(heap, player, meter)).unwrap()
    };
    let Some((from, option)) = advice.expect(&context).choice else {
        let is_over = holdings.iter().all(|holding| options(&holding.heap).is_empty());
        let has_ending = holdings.len() == 1
            && subject.rules.ends_with(&format!("win if n == {}", holdings[0].heap[0]));
        assert!(expected == Outcome::Loss || is_over || has_ending, "no move for {context}");
        return;
    };
    assert!(options(&from.heap).iter().any(|(legal, _)| *legal == option), "{option:?}, {context}");
    let place = position.0.iter().position(|(heap, _)| *heap == from.heap).unwrap();
    let after = played_out(reference, &position.after(place, &option.0), player.other());
    let wanted = if expected == Outcome::Win { Outcome::Loss } else { Outcome::Draw };
    assert!(after.is_none_or(|after| after == wanted), "{option:?} for {context}");
}

fn assert_taken(paths: &[(&str, usize)]) {
    for &(path, least) in paths {
        assert!(counted(path) >= least, "only {} times: {path}", counted(path));
    }
}

fn game(rules: &str) -> Game {
    Game::new(&Rules::from_spec(rules).unwrap(), crate::tests::setup()).unwrap()
}

fn solve(rules: &str, heaps: &str) -> Solution {
    let mut game = game(rules);
    let position = game.position(&heaps.split(' ').collect::<Vec<_>>()).unwrap();
    game.solve(&position).unwrap()
}

fn eval(rules: &str, method: Option<&str>, text: &str) -> Result<String, ErrorKind> {
    let setup = method.into_iter().fold(crate::tests::setup(), Setup::method);
    let (mut game, mut out) =
        (Game::new(&Rules::from_spec(rules).unwrap(), setup).unwrap(), vec![]);
    game.eval(text, &mut out).map_err(|error| error.kind())?;
    Ok(String::from_utf8(out).unwrap().trim().to_owned())
}

fn forms(rules: &str) -> Partisan {
    let form = Subject::new(rules, None).ask(100, |solver, _| Ok(solver.form().unwrap().clone()));
    Partisan::new(&form.unwrap())
}

fn unlimited() -> Meter {
    Meter::new(&crate::tests::budget().time(None))
}

#[test]
fn partisan_sums_agree_with_whole_position_search() {
    for mut generator in cases(120) {
        let splits = generator.one_in(3);
        let rules = match generator.one_in(3) && !splits {
            true => mirrored(&mut generator),
            false => partisan(&mut generator, if splits { &SPLITS } else { &SUBTRACTIONS }),
        };
        let mut reference = Subject::new(&rules, Some(REFERENCE));
        let mut subjects = [None, Some("canonical")].map(|method| Subject::new(&rules, method));
        for player in Player::BOTH.repeat(2) {
            let mut holdings = holdings(&mut generator, 4, if splits { 6 } else { 11 });
            for holding in holdings.iter_mut().filter(|_| rules.starts_with("heap n, m")) {
                holding.heap.push(generator.random.i64(0..2).into());
            }
            for subject in &mut subjects {
                check(subject, &mut reference, &holdings, player);
            }
        }
    }
    assert_taken(&[("won", 200), ("lost", 200), ("sum bounded", 500), ("sum played", 20)]);
}

/// These sums are too large to play out, so the shortcuts are checked against the canonical form.
#[test]
fn bounds_and_play_agree_with_the_canonical_form_of_the_sum() {
    let meter = unlimited();
    for mut generator in cases(400) {
        let rules = mirrored(&mut generator);
        let mut forms = forms(&rules);
        for _ in 0..6 {
            let mut holdings = holdings(&mut generator, 5, 14);
            for holding in &mut holdings {
                holding.heap.push(generator.random.i64(0..2).into());
            }
            let parts = bag_of(&holdings).0;
            let Ok((expected, thermograph)) =
                meter.slice(20_000_000, || forms.plainly(&parts, &meter))
            else {
                continue;
            };
            for (player, close) in Player::BOTH.into_iter().flat_map(|it| {
                [Close::Play, Close::PlayToStops, Close::Add].map(|close| (it, close))
            }) {
                let wins = forms.wins(&parts, player, close, &meter).unwrap();
                assert_eq!(
                    wins, expected[player as usize],
                    "{player:?}, {close:?}, {parts:?}\n{rules}"
                );
            }
            assert_eq!(
                forms.thermograph(&parts, &meter).unwrap(),
                thermograph,
                "{parts:?}\n{rules}"
            );
            assert_eq!(forms.mean(&parts, &meter).unwrap(), thermograph.mean, "{parts:?}\n{rules}");
            let temperature = forms.temperature(&parts, &meter).unwrap();
            assert_eq!(temperature, thermograph.temperature, "{parts:?}\n{rules}");
        }
    }
    assert_taken(&[
        ("sum played", 100),
        ("sum added", 100),
        ("atomic weight", 100),
        ("deciding stop", 5),
    ]);
}

#[test]
fn periods_of_values_hold_beyond_the_rows_that_prove_them() {
    for mut generator in cases(60) {
        let rules = match generator.one_in(2) {
            true => partisan(&mut generator, &SUBTRACTIONS[..3]),
            false => {
                format!("play misere; heap n{}", moves(&mut generator, "move", &CYCLES[3..5]))
                    + &generator.spell(&["; move n - @ if n % @ == 1", "; move n - # if n > $"])
            }
        };
        let method = if rules.contains("misere") { "genus" } else { "canonical" };
        let [mut subject, mut plain] =
            [method, "search"].map(|name| Subject::new(&rules, Some(name)));
        let wins = |subject: &mut Subject, size: i64, other: i64| {
            let position =
                Bag::new([size, other].map(|size| ([size.into()][..].into(), Int::ONE)).into());
            subject.ask(if size > 1000 { 5 } else { 500 }, |solver, meter| {
                solver.wins(&position, Player::First, meter)
            })
        };
        if wins(&mut subject, 1 << 60, 3).is_some() {
            count("periodic");
            for (size, other) in (400..412).flat_map(|size| (0..6).map(move |other| (size, other)))
            {
                let expected = wins(&mut plain, size, other).unwrap();
                assert_eq!(
                    wins(&mut subject, size, other),
                    Some(expected),
                    "{size}, {other}\n{rules}"
                );
            }
        }
    }
    assert_taken(&[("periodic", 25)]);
}

/// Heap 0 is the game 0, and each further heap has the listed heaps as Left's and Right's options.
fn value_of(games: &[(&[u8], &[u8])]) -> Solution {
    let [left, right]: [Vec<&[u8]>; 2] =
        [games.iter().map(|game| game.0).collect(), games.iter().map(|game| game.1).collect()];
    let lines = |name: &str, options: &[&[u8]]| -> String {
        let each = (1..).zip(options).flat_map(|(heap, all)| all.iter().map(move |to| (heap, to)));
        each.map(|(heap, to)| format!("; {name} moves {to} if n == {heap}")).collect()
    };
    let rules = format!("heap n{}{}", lines("First", &left), lines("Second", &right));
    solve(&rules, &games.len().to_string())
}

#[test]
fn textbook_values_are_spelled_as_usual() {
    type Games<'a> = &'a [(&'a [u8], &'a [u8])];
    let (one, minus_one, star) = ((&[0][..], &[][..]), (&[][..], &[0][..]), (&[0][..], &[0][..]));
    let known: [(Games, [&str; 3]); 12] = [
        (&[one, (&[0], &[1]), (&[2], &[1])], ["3/4", "3/4", "-1/4"]),
        (&[star, (&[0, 1], &[0, 1])], ["*2", "0", "0"]),
        (&[star, (&[0, 1], &[0])], ["^*", "0", "0"]),
        (&[star, (&[0], &[1]), (&[0], &[2])], ["^^*", "0", "0"]),
        (&[star, (&[1], &[0]), (&[2], &[0]), (&[3], &[0])], ["v3", "0", "0"]),
        (&[star, (&[1], &[1])], ["0", "0", "-1"]),
        (&[one, (&[1], &[1])], ["1*", "1", "0"]),
        (&[one, minus_one, (&[1], &[2])], ["+-1", "0", "1"]),
        (&[one, (&[1], &[]), (&[1], &[0]), (&[2], &[3])], ["{2||1|0}", "5/4", "3/4"]),
        (&[minus_one, (&[], &[1]), (&[0], &[2]), (&[0], &[3])], ["Tiny(2)", "0", "0"]),
        (&[one, (&[1], &[0]), (&[2], &[0])], ["Miny(1)", "0", "0"]),
        (&[one, minus_one, (&[1], &[0]), (&[0, 3], &[2])], ["{0,{1|0}|-1}", "-1/4", "3/4"]),
    ];
    for (games, expected) in known {
        let Solution { value, mean, temperature, .. } = value_of(games);
        let found = [value.unwrap(), mean.unwrap().to_string(), temperature.unwrap().to_string()];
        assert_eq!(found, expected);
    }
}

#[test]
fn a_thermograph_lists_the_corners_of_its_walls() {
    let mut game = game(
        "heap n; First moves n - 1 if n <= 2; First moves 1 if n == 3; Second moves 0 if n == 3
        First moves 2 if n == 4; Second moves 3 if n == 4",
    );
    let thermograph = game.thermograph(&Position::of([4])).unwrap();
    assert_eq!(format!("{:?}", thermograph.left), "[(0, 2), (3/4, 5/4)]");
    assert_eq!(format!("{:?}", thermograph.right), "[(0, 1), (1/2, 1), (3/4, 5/4)]");
}

#[test]
fn a_deep_form_needs_no_deep_stack() {
    let rules = "heap n; First moves n - 1; Second moves 0 if n > 0; Second moves n - 1 if n == 1";
    let deep = move || {
        let mut game = game(rules);
        game.thermograph(&Position::of([20_000, 1])).unwrap().mean.to_string()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(deep).unwrap();
    assert_eq!(thread.join().unwrap(), "0");
}

fn misere(generator: &mut Generator) -> (String, i64) {
    match generator.random.u32(..3) {
        0 => (format!("play misere; heap n{}", moves(generator, "move", &SUBTRACTIONS)), 12),
        1 => (format!("play misere; heap n{}", moves(generator, "move", &SPLITS)), 8),
        _ => (format!("play misere; code 0.{:03o}", generator.random.u32(1..512)), 10),
    }
}

#[test]
fn misere_sums_agree_with_whole_position_search() {
    for mut generator in cases(150) {
        let (rules, largest) = misere(&mut generator);
        let mut reference = Subject::new(&rules, Some(REFERENCE));
        let mut subjects = [None, Some("genus")].map(|method| Subject::new(&rules, method));
        for _ in 0..4 {
            let holdings = holdings(&mut generator, 3, largest);
            for subject in &mut subjects {
                check(subject, &mut reference, &holdings, Player::First);
            }
        }
    }
    assert_taken(&[("lost", 150), ("subtraction sum", 150), ("tame sum", 300), ("wild sum", 100)]);
}

#[test]
fn each_exponent_of_a_genus_is_the_nim_heap_that_makes_a_loss() {
    for mut generator in cases(40) {
        let code = generator.random.u32(1..512);
        let size = generator.random.u32(5..11);
        let genus =
            solve(&format!("play misere; code 0.{code:03o}"), &size.to_string()).genus.unwrap();
        // The same game, where a heap whose second number is 1 is a heap of Nim.
        let mut rules = "play misere; heap n, nim; move (y, 1) for y in range(n) if nim".to_owned();
        for (taken, digit) in [(1, code >> 6), (2, code >> 3), (3, code)] {
            let leaves = [
                "[] if n == T",
                "(n - T, 0) if n > T",
                "[(a, 0), (n - T - a, 0)] for a in 1 to n - T - 1",
            ];
            for (_, leaves) in leaves.iter().enumerate().filter(|(bit, _)| digit >> bit & 1 == 1) {
                rules += &format!("; move {} if not nim", leaves.replace('T', &taken.to_string()));
            }
        }
        let mut exponents: Vec<char> = genus.split_once('^').unwrap().1.chars().collect();
        count(if exponents.len() > 3 { "long genus" } else { "short genus" });
        exponents.push(exponents[exponents.len() - 2]);
        let losses = exponents.iter().enumerate().map(|(twos, exponent)| {
            format!("loses([({size}, 0), ({exponent}, 1)] + [(2, 1)] * {twos})")
        });
        let all = format!("all([{}])", losses.collect::<Vec<_>>().join(", "));
        assert_eq!(eval(&rules, Some("search"), &all).unwrap(), "true", "{genus}, {size}\n{rules}");
    }
    assert_taken(&[("long genus", 2), ("short genus", 15)]);
}

fn loopy(generator: &mut Generator) -> (String, usize) {
    let (play, most) = match generator.random.u32(..6) {
        0 => ("play misere; ", 2),
        1 => return (partisan(generator, &CYCLES), 2),
        2 => {
            return (partisan(generator, &CYCLES[..8]) + &generator.spell(&["; win if n == @"]), 1);
        }
        _ => ("", 3),
    };
    let split = if generator.one_in(8) { "; move [1, 2] if n == 12" } else { "" };
    let cycle = generator.spell(&CYCLES[..3]);
    (format!("{play}heap n; move {cycle}{}{split}", moves(generator, "move", &CYCLES)), most)
}

#[test]
fn games_with_cycles_agree_with_whole_position_search() {
    for mut generator in cases(200) {
        let (rules, most) = loopy(&mut generator);
        let mut reference = Subject::new(&rules, Some(REFERENCE));
        let mut subjects = [None, Some("retrograde")].map(|method| Subject::new(&rules, method));
        for player in Player::BOTH.repeat(3) {
            let holdings = holdings(&mut generator, most, 12);
            for subject in &mut subjects {
                check(subject, &mut reference, &holdings, player);
            }
        }
    }
    let outcomes = [("won", 300), ("lost", 200), ("drawn", 300)];
    assert_taken(&[&outcomes[..], &[("loopy values", 300), ("loopy positions", 200)]].concat());
}

#[test]
fn questions_about_sums_get_the_answers_of_the_reference() {
    for mut generator in cases(90) {
        let rules = match generator.random.u32(..3) {
            0 => misere(&mut generator).0,
            1 => partisan(&mut generator, &SUBTRACTIONS),
            _ => loopy(&mut generator).0,
        };
        let questions = [
            "count_losing(1, 0 to 12), count_losing(2, 0 to 7), count_losing(3, [1, @, 5, 5], 7)",
            "winning_moves([#, @, 6]), 0, winning_moves([# + @])",
            "[winner(n, Second) for n in 0 to 12]",
        ];
        let values = (0..13).map(|size| format!("grundy({size})"));
        for question in questions.map(|text| generator.fill(text)).into_iter().chain(values) {
            let expected = eval(&rules, Some(REFERENCE), &question);
            count(if expected.is_ok() { "answered" } else { "refused" });
            assert_eq!(eval(&rules, None, &question), expected, "{question}\n{rules}");
        }
    }
    assert_taken(&[("answered", 250), ("refused", 100)]);
}

/// Each move is asked of a new solver, as it is from the command line.
#[test]
fn following_the_advice_ends_the_game() {
    for mut generator in cases(300) {
        let (rules, most) = loopy(&mut generator);
        let mut reference = Subject::new(&rules, Some(REFERENCE));
        let mut position = bag_of(&holdings(&mut generator, most, 12));
        if played_out(&mut reference, &position, Player::First) != Some(Outcome::Win) {
            continue;
        }
        let (mut seen, mut promised) = (vec![], u32::MAX);
        loop {
            assert!(!seen.contains(&position), "play returns to {position:?}\n{rules}");
            seen.push(position.clone());
            let holding = |(heap, copies): &(Heap, Int)| Holding {
                heap: heap.clone(),
                copies: copies.clone(),
                place: Int::ZERO,
            };
            let holdings: Vec<Holding> = position.0.iter().map(holding).collect();
            let advice = Subject::new(&rules, None).ask(2000, |solver, meter| {
                let outcome = solver.outcome(&position, Player::First, meter)?;
                assert_eq!(outcome, Outcome::Win, "{seen:?}\n{rules}");
                moves::advice(solver, &holdings, (Player::First, outcome), meter)
            });
            let advice = advice.unwrap_or_else(|| panic!("{seen:?}\n{rules}"));
            if let Some(length) = advice.length {
                assert!(length < promised, "{seen:?}\n{rules}");
                promised = length;
            }
            let Some((from, option)) = advice.choice else { break };
            let place = position.0.iter().position(|(heap, _)| *heap == from.heap).unwrap();
            position = position.after(place, &option.0);
            let mut replies = vec![];
            for (place, (heap, _)) in position.0.iter().enumerate() {
                let options = reference.ask(100, |solver, meter| {
                    solver.reference.options(heap, Player::Second, meter)
                });
                replies.extend(
                    options.unwrap().iter().map(|(reply, _)| position.after(place, &reply.0)),
                );
            }
            // The opponent goes back to an earlier position whenever that is possible.
            generator.random.shuffle(&mut replies);
            replies.sort_by_key(|reply| seen.contains(reply));
            let has_ended =
                rules.contains("win if") && advice.length.is_none_or(|length| length <= 1);
            let Some(reply) = replies.pop().filter(|_| !has_ended) else { break };
            position = reply;
            count("rounds");
        }
    }
    assert_taken(&[("rounds", 50)]);
}

/// A cap far away makes the game finite, and cannot change what was settled without going there.
#[test]
fn an_endless_graph_is_settled_as_a_capped_one_is() {
    for mut generator in cases(30) {
        let up = generator.spell(&[
            "n + # if n % @ == 1",
            "2 * n if n % 3 == 1",
            "n + isqrt(n)**2 if n > 0",
        ]);
        let rules = format!("heap n; move {up}{}", moves(&mut generator, "move", &CYCLES[..7]));
        let mut subject = Subject::new(&rules, Some("retrograde"));
        let mut capped = Subject::new(&format!("{rules}; require n < 1e5"), None);
        for _ in 0..4 {
            let position = bag_of(&holdings(&mut generator, 2, 15));
            let outcome = |subject: &mut Subject, milliseconds| {
                subject.ask(milliseconds, |solver, meter| {
                    solver.outcome(&position, Player::First, meter)
                })
            };
            if let Some(found) = outcome(&mut subject, 1) {
                assert_eq!(Some(found), outcome(&mut capped, 2000), "{position:?}\n{rules}");
                count(if found == Outcome::Draw { "drawn" } else { "decided" });
            }
        }
    }
    assert_taken(&[("drawn", 8), ("decided", 20), ("beside Nim", 8)]);
}

#[test]
fn a_forgotten_guard_is_a_draw_with_a_warning() {
    let mut game = game("heap n; move n - 1; move n // 2");
    assert_eq!(game.solve(&Position::of([5])).unwrap().outcome, crate::Outcome::Draw);
    assert!(game.warning().unwrap().contains("the heap 0 moves to itself"));
    let error = game.eval("grundy(5)", &mut vec![]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadInput);

    let mut passing = self::game("heap n; move n - 1; move n if n == 2");
    assert_eq!(passing.solve(&Position::of([2])).unwrap().outcome, crate::Outcome::Draw);
    assert_eq!(passing.warning(), None);
}

#[test]
fn huge_heaps_are_answered_from_theorems_and_periods() {
    let nim = solve("play misere; heap n; move y for y in range(n)", "1e18 1 1");
    assert_eq!(
        nim.winning_move.unwrap().to_string(),
        "take 999999999999999999 from 1000000000000000000, leaving 1"
    );
    assert_eq!(nim.genus.unwrap(), "1000000000000000000^(1000000000000000000,1000000000000000002)");
    let count = eval(
        "play misere; heap n; move n - k for k in 1 to 3",
        None,
        "count_losing(2, 0 to 4e9 - 1)",
    );
    assert_eq!(count.unwrap(), "4000000000000000000");
    let numbers = solve("heap n; First moves n - 1; Second moves n - 2", "1e18 1e18+1");
    assert_eq!(
        numbers.winner,
        eval("heap n; First moves n - 1; Second moves n - 2", Some("search"), "winner([100, 101])")
            .unwrap()
    );
}

#[test]
fn a_misere_count_takes_in_every_heap_of_a_long_stretch() {
    // The values 0 to 9 have 10^17 heaps each, and each value loses beside exactly one.
    let rules = "play misere; heap n; move n - k for k in 1e17 to n";
    let count = eval(rules, None, "count_losing(2, 0 to 1e18 - 1)").unwrap();
    assert_eq!(count, Int::from(10).pow(35).to_string());
}

#[test]
fn an_empty_position_leaves_later_answers_right() {
    let question = "wins([]), [winner((a, b)) for a in 0 to 3 for b in 0 to 5]";
    for moves in ["(b, a) if a < b; move (a, b - 2)", "(a, b + 1) if b < 1"] {
        let rules = format!("heap a, b; move (a - 1, b); move {moves}");
        let expected = eval(&rules, Some(REFERENCE), question);
        assert_eq!(eval(&rules, Some("retrograde"), question), expected, "{rules}");
    }
}

#[test]
fn a_graph_is_bounded_by_a_far_modulus() {
    let rules = "heap n; move (n + k * k) % 100000 for k in 1 to 10";
    let mut subject = Subject::new(rules, Some("retrograde"));
    let outcome = subject
        .ask(150, |solver, meter| solver.outcome(&Bag::single(&[Int::ONE]), Player::First, meter));
    assert_eq!(outcome, Some(Outcome::Draw));
}

#[test]
fn a_heap_that_gets_its_value_while_another_is_explored_is_no_draw() {
    let rules = "heap n; move n - 1; move n - 6; move (n * 5 + 1) % 34 if n % 6 == 1";
    for method in [None, Some("retrograde"), Some(REFERENCE)] {
        assert_eq!(eval(rules, method, "winner([13, 32])").unwrap(), "First", "{method:?}");
    }
}
