//! The reductions, the checker of folds and the learner of lists, against the reference.

use fastrand::Rng;

use super::{Subject, budget, cases, count, counted};
use crate::lists::{ShortProof, prove, prove_short};
use crate::solver::list_laws::{self, FoundLaw, Purpose};
use crate::solver::{Holding, Session, Settings, moves};
use grundy_base::budget::{MILLISECOND, Meter};
use grundy_base::int::Int;
use grundy_proof::lists::{ListFormula, ListLaw};
use grundy_rules::task::Measure;
use grundy_rules::typed::{Bag, Heap, Player, with_stack};

/// Picks one alternative in each `{a|b|c}`, the innermost first.
fn pick(template: &str, random: &mut Rng) -> String {
    let mut text = template.to_owned();
    while let Some(end) = text.find('}') {
        let start = text[..end].rfind('{').unwrap();
        let choice =
            random.choice(text[start + 1..end].split('|').collect::<Vec<_>>()).unwrap().to_owned();
        text.replace_range(start..=end, &choice);
    }
    text
}

fn random_list(longest: usize, largest: u64, random: &mut Rng) -> Heap {
    (0..random.usize(..=longest)).map(|_| Int::from(random.u64(..=largest))).collect()
}

const EACH: &str = "for i in range(len(a))";

/// The method that a template is meant for, the largest item to try, and its moves. Some choices
/// break the method's premises, in ways that matter to the answers.
const REDUCIBLE: &[(&str, u64, &str)] = &[
    (
        "items",
        5,
        "{|play misere|require all(x != 2 for x in a)}; move replace(a, i, a[i] - t) EACH for t in {[1, 3]|1 to a[i]|1 to i + 1|1 to len(a) - i|1 to a[0]|1 to a[i - 1]}",
    ),
    (
        "items",
        5,
        "move a[:i] + {[y, a[i] - y]|[y - 1]|[y] * (a[i] // y)|[]} + a[i + 1:] EACH for y in 1 to a[i] - 1 {|if i > 0|if y % 2 == 1|if len(a) < 4}",
    ),
    (
        "items",
        4,
        "move [x - t if j == i else x for j, x in enumerate(a)] for i, v in enumerate(a) for t in 1 to {v|2|max(a)}; {Second moves remove(a, i) EACH|}",
    ),
    (
        "coins",
        1,
        "move replace(a, i, 0) EACH if a[i] == 1 {|if i > 1}; move replace(replace(a, i, 0), j, {1 - a[j]|1 - a[j]|1|a[j]}) EACH if a[i] for j in {range(i)|max(i - 2, 0) to i - 1|0 to i|i // 2 to i - 1} {|if (i - j) % 2|if a[j] == 0}",
    ),
    (
        "coins",
        1,
        "move a[:j] + [1 - x for x in a[j:i + 1]] + a[i + 1:] EACH if a[i] == {1|0} for j in {0 to i|max(i - 2, 0) to i} {||if len(a) > 3}",
    ),
    (
        "coins",
        1,
        "move [1 - x if k in (i, j) else x for k, x in enumerate(a)] EACH if a[i] == 1 for j in {i to len(a) - 1|i + 1 to len(a) - 1|0 to i}",
    ),
    (
        "stretches",
        1,
        "move replace(a, i, 0) EACH if a[i] == 1 {|if i == 0 or a[i - 1] == 1|if i % 2 == 0}; move a[:i] + {[0, 0]|[0, 0]|[1, 0]|[0]} + a[i + 2:] for i in range(len(a) - 1) if a[i:i + 2] == {[1, 1]|[1, 1]|[0, 1]}",
    ),
    (
        "stretches",
        2,
        "move replace(a, i, c) EACH if a[i] == 0 for c in 1 to {1|2} if {c|3 - c|1} not in a[max(i - {1|2}, 0):i + {1|2}]",
    ),
    (
        "stretches",
        2,
        "move replace(replace(a, j, a[i]), i, 2) EACH for j in [i - 1, i + {1|1|2}] if 0 <= j < len(a) and a[i] + a[j] == 1",
    ),
    (
        "symmetry",
        4,
        "{|play misere}; move {remove(a, i)|a[:i] + a[i + 1:]|[a[j] for j in range(len(a)) if j != i and a[j] >= a[i]]|a[:i]|a[i + 1:]} EACH if {a[i] % 2 == len(a) % 2|a[i] != 2|a[i] <= sum(a) - a[i]|a[i] > 1|a[i] == a[0]|i != 1}",
    ),
    (
        "symmetry",
        3,
        "move replace(a, i, a[i] - m) for m in {[1, 2]|[2, 1]} for i in {0 to len(a) - m|0 to len(a) - 1|m - 1 to len(a) - 1} {|if sum(a) > 1}",
    ),
    (
        "symmetry",
        6,
        "move a[1:] if a and a[0] {% 3 == 1|> 2|< len(a)}; move a[{2|3}:] if len(a) > 1; {win if count(a, 2) == 2|move reversed(a)[1:] if a and a[-1] % 2 == 0}",
    ),
    (
        "symmetry",
        3,
        "move remove(a, i) gains {a[i]|a[i] % 2|i|count(a, a[i])} EACH; {move replace(a, i, a[i] - 1) gains -1 EACH if a[i] == max(a)|}",
    ),
];

#[test]
fn reductions_give_the_labels_and_moves_of_the_reference() {
    for (mut generator, (method, largest, template)) in cases(180).zip(REDUCIBLE.iter().cycle()) {
        let random = &mut generator.random;
        let rules = format!("heap a[]; {}", pick(template, random).replace("EACH", EACH));
        let (mut reduced, mut reference) =
            (Subject::new(&rules, Some(method)), Subject::new(&rules, Some("reference")));
        let is_scored = rules.contains("gains");
        for _ in 0..8 {
            let (heap, player) = (
                random_list(if *largest > 2 { 4 } else { 8 }, *largest, random),
                Player::BOTH[random.usize(..2)],
            );
            let measure =
                if is_scored { Measure::Score } else { random.choice(reduced.measures()).unwrap() };
            let label = |subject: &mut Subject| {
                subject.ask(100, |solver, meter| {
                    solver
                        .complete(&mut heap.clone(), meter)?
                        .then(|| solver.entry(measure, &heap, player, meter))
                        .transpose()
                })
            };
            let Some(Some(got)) = label(&mut reduced) else { continue };
            let holdings = [Holding { heap: heap.clone(), copies: Int::ONE, place: Int::ZERO }];
            let left = reduced.ask(100, |solver, meter| {
                Ok((got > 0 && !is_scored)
                    .then(|| moves::winning_move(solver, &holdings, player, meter))
                    .transpose()?
                    .flatten()
                    .map(|it| it.1))
            });
            let Some(Some(expected)) = label(&mut reference) else { continue };
            assert_eq!(got, expected, "{measure:?} of {heap:?} for {player:?} in {rules}");
            count(method);
            if let Some(left) = left.flatten() {
                let wins =
                    reference.ask(1000, |solver, meter| solver.wins(&left, player.other(), meter));
                assert_ne!(wins, Some(true), "{heap:?} to {left:?} in {rules}");
                count("a move");
            }
        }
    }
    for (path, least) in
        [("items", 120), ("coins", 100), ("stretches", 130), ("symmetry", 150), ("a move", 200)]
    {
        assert!(counted(path) >= least, "only {} by {path}", counted(path));
    }
}

#[test]
fn fields_that_no_move_changes_become_parameters() {
    for mut generator in cases(12) {
        let random = &mut generator.random;
        let rules = pick(
            "heap k, a[], n; let step = {k|len(a)} + 1; {move (k, a, n - x) for x in a if x > 0|move (k, replace(a, i, a[i] - t), n) for i in range(len(a)) for t in 1 to step}; {|require n + k < 7|win if n == k}",
            random,
        );
        let (mut reduced, mut reference) =
            (Subject::new(&rules, Some("constants")), Subject::new(&rules, Some("reference")));
        for _ in 0..6 {
            let list = random_list(3, 4, random);
            let heap: Heap = [random.usize(..3).into(), list.len().into()]
                .into_iter()
                .chain(list)
                .chain([random.usize(..5).into()])
                .collect();
            let expected = reference.label(Measure::Outcome, &heap, Player::First);
            assert_eq!(
                reduced.label(Measure::Outcome, &heap, Player::First),
                expected,
                "{heap:?} in {rules}"
            );
        }
    }
}

/// Rules, and a law that is true for some of the choices. `V` marks a law of values.
const LAWS: &[(&str, &str)] = &[
    (
        "move replace(a, i, x) EACH for x in range(a[i]) {|||if len(a) != 3|if a[i] != 3|if i != 2}",
        "{V |V ||}nim_sum({a|a|a|a[1:]|a[:3]}){ == 0|}",
    ),
    (
        "play misere; move replace(a, i, x) EACH for x in range(a[i])",
        "{len(a) > 0 and |len(a) > 0 and |}(nim_sum(a) == 0) == any(x > {1|1|2} for x in a)",
    ),
    (
        "move a[:i - 1] + [a[i - 1] + t, a[i] - t] + a[i + 1:] for i in {1|1|2} to len(a) - 1 for t in 1 to {a[i]|a[i]|min(a[i], 2)}",
        "nim_sum({a[1::2]|a[1::2]|reversed(a)[::2]|x % 3 for x in a[1::2]}) == 0",
    ),
    (
        "move a[1:] if a; move [x] + a[1:] if a for x in {1|1|2} to a[0] - 1",
        "{len(a) == 0 or |len(a) == 0 or |}leading(x <= {1|1|2} for x in {a[:-1]|a[:-1]|a}) % 2 == 1",
    ),
    (
        "move replace(a, i, x) EACH if a[i] == {max|max|min}(a) for x in range(a[i])",
        "len(a) == 0 or {max(a) == 0 or |max(a) == 0 or |}count(a, max(a)) % {2|2|3} == 0",
    ),
    (
        "{||play misere}; move a[:i] + [y, a[i] - y] + a[i + 1:] EACH for y in 1 to a[i] - 1",
        "sum(max(x - 1, 0) for x in a) % {2|2|4} == {0|1}",
    ),
    (
        "move a[:i] + a[i + 2:] for i in range(len(a) - 1) if a[i] % 2 {!=|!=|==} a[i + 1] % 2",
        "{min|min|max}(sum(x % 2 for x in a), sum(1 - x % 2 for x in a)) % 2 == 0",
    ),
    (
        "{lose|win} if len(a) {== 0|<= 1}; move a[:-1] if a; move a[:-2] if len(a) > 1",
        "{len(a) % 3 == {0|1|2}|len(a) == 0 or len(a) % 3 == 1}",
    ),
    (
        "move a[1:] if a; move a[2:] if len(a) > 1 and a[0] % 2 == {1|1|0}",
        "final_state([x % 2 for x in a], [[1, {1|1|2}], [0, 2], [1, 0]]) == 0",
    ),
    (
        "move remove(a, i) EACH if a[i] {> 0|> 0|> 1}",
        "{V |}final_state([min(x, 1) for x in a], [[0, 1], [1, {0|0|1}]]){ == 0|}",
    ),
];

/// The first list, among all small ones, at which a law is not the reference's label.
fn first_wrong(law: &ListLaw, reference: &mut Subject, longest: usize) -> Option<Heap> {
    let lists = (0..=longest).flat_map(|length| {
        grundy_theory::combinations::tuples(vec![[5, 5, 5, 4, 3, 2, 2][length]; length])
    });
    lists.map(|list| list.into_iter().map(Int::from).collect::<Heap>()).find(|heap| {
        let claimed = reference
            .ask(100, |solver, meter| law.label(&solver.program, &[], heap, Player::First, meter))
            .flatten();
        claimed
            .zip(reference.label(law.measure, heap, Player::First))
            .is_some_and(|(claimed, right)| claimed != right)
    })
}

#[test]
fn a_law_that_a_checker_accepts_is_true() {
    for (mut generator, (moves, law)) in cases(90).zip(LAWS.iter().cycle()) {
        let rules =
            format!("heap a[]; {}", pick(moves, &mut generator.random).replace("EACH", EACH));
        let text = pick(law, &mut generator.random);
        let (measure, text) = text
            .strip_prefix("V ")
            .map_or((Measure::Outcome, &*text), |text| (Measure::Grundy, text));
        let (mut subject, mut reference) =
            (Subject::new(&rules, None), Subject::new(&rules, Some("reference")));
        let form = subject.ask(100, |solver, _| Ok(solver.form().cloned())).flatten().unwrap();
        let formula = ListFormula::parse(text, &form.program).unwrap();
        let law = ListLaw { measure, formulas: vec![formula], largest_item: None };
        if subject.ask(300, |_, meter| prove(&form, &law, meter)).is_some() {
            assert_eq!(first_wrong(&law, &mut reference, 6), None, "{text} in {rules}");
            count("every length");
            continue;
        }
        match subject.ask(100, |_, meter| prove_short(&form, &law, 30 * MILLISECOND, meter)) {
            Some(ShortProof::UpTo(Some(longest))) => {
                assert_eq!(first_wrong(&law, &mut reference, longest), None, "{text} in {rules}");
                count("short lists");
            }
            Some(ShortProof::BreaksAt(_)) => {
                let has_no_value = text.contains("max(a)") && !text.starts_with("len(a)");
                assert!(
                    has_no_value || first_wrong(&law, &mut reference, 4).is_some(),
                    "{text} in {rules}"
                );
                count("refuted");
            }
            _ => {}
        }
    }
    for (path, least) in [("every length", 15), ("short lists", 2), ("refuted", 20)] {
        assert!(counted(path) >= least, "only {} by {path}", counted(path));
    }
}

const LEARNABLE: &[&str] = &[
    "move a[:i - 1] + [a[i - 1] + t, a[i] - t] + a[i + 1:] for i in 1 to len(a) - 1 for t in 1 to min(a[i], {2|3|1000})",
    "{|play misere}; move [x - t for x in a if x > t] if a for t in 1 to {min(a)|min(a) if t == min(a)}",
    "move a[1:] + [a[0] - t] if a for t in 1 to {a[0]|1}",
    "move remove(a, i) gains {a[i]|a[i] + 1|2 * a[i]} EACH",
    "move replace(a, i, x) EACH if a[i] == max(a) for x in {range(a[i])|a[i] - 1 to a[i] - 1}",
    "move a[1:] if a; move a[2:] if len(a) > 1 and a[0] % 2 == {0|1}",
];

#[test]
fn a_learned_law_agrees_with_the_reference_on_other_lists() {
    for (mut generator, template) in cases(6).zip(LEARNABLE.iter().cycle()) {
        let random = &mut generator.random;
        let rules = format!("heap a[]; {}", pick(template, random).replace("EACH", EACH));
        let measure = if rules.contains("gains") { Measure::Score } else { Measure::Outcome };
        let program = crate::Rules::parse(&rules).unwrap().0;
        let (mut session, meter) =
            (Session::new(&program, Settings::default()), Meter::new(&budget().time(None)));
        let search =
            with_stack(200, || list_laws::find(&mut session, &[], measure, Purpose::Show, &meter))
                .unwrap();
        let Some(found) = search.found else { continue };
        count(if matches!(found, FoundLaw::Proved { .. }) {
            "law proved"
        } else {
            "law conjectured"
        });
        let mut reference = Subject::new(&rules, Some("reference"));
        for _ in 0..40 {
            let heap =
                if random.bool() { random_list(9, 2, random) } else { random_list(4, 9, random) };
            let claimed = found.law().label(&program, &[], &heap, Player::First, &meter).unwrap();
            let right = reference
                .ask(5, |solver, meter| solver.entry(measure, &heap, Player::First, meter));
            assert!(
                claimed.zip(right).is_none_or(|(claimed, right)| claimed == right),
                "{heap:?} in {rules}"
            );
        }
    }
    assert!(counted("law") >= 5 && counted("law proved") >= 2, "{} laws", counted("law"));
}

#[test]
fn rules_that_change_far_out_get_the_right_answer_or_none() {
    let nim = format!("heap a[]; move replace(a, i, x) {EACH} for x in range(a[i])");
    let huge = |list: &[i64], zeros: usize| {
        list.iter().map(|&it| Int::from(it)).chain(vec![Int::ZERO; zeros]).collect::<Heap>()
    };
    // In Nim each of these wins. Here the first pile cannot be played, and the rest loses.
    let games = [
        ("if len(a) < 40 or i > 0", huge(&[1 << 60, 7 << 50, 7 << 50], 37)),
        ("if len(a) < 12 or i > 0", huge(&[1 << 60, 7 << 50, 7 << 50], 9)),
        ("if a[i] < sum(a) * 2 and a[i] < 10**12", huge(&[1 << 50, 5 << 30, 5 << 30], 0)),
    ];
    for (condition, heap) in games {
        let program = crate::Rules::parse(&format!("{nim} {condition}")).unwrap().0;
        let mut session =
            Session::new(&program, Settings { allow_guess: true, ..Settings::default() });
        let meter = Meter::new(&budget().time(None));
        let mut ask =
            || session.solver(&[], &meter)?.wins(&Bag::single(&heap), Player::First, &meter);
        assert!(
            !with_stack(200, || meter.slice(400 * MILLISECOND, &mut ask)).unwrap_or(false),
            "{condition}"
        );
    }
}
