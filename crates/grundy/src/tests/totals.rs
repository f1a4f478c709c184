//! Totals over huge ranges, and laws for other tools.

use super::{cases, count, counted, effort, setup};
use crate::{Export, Game, Quantity, Rules, Setup};

const GAMES: &[&str] = &[
    "kayles",
    "mark",
    "nim",
    "laskers-nim",
    "heap n; move n - t for t in [@, 7, 9]",
    "heap n; move n - t for t in # to 9",
    "heap n; move n - 1; move n // @ if n > 0",
];

/// `R` is the range, and `F` a filter.
const FOLDS: &[&str] = &[
    "sum(grundy(n) for n in R F)",
    "sum(1 for n in R if loses(n) F)",
    "sum(n for n in R if wins(n + #) F)",
    "nim_sum(grundy(n) for n in R F)",
    "max(grundy(n) for n in R F)",
    "sum(grundy(n) * grundy(n) for n in R F)",
    "sum(1 for n in R if n % @ == 1 and grundy(n) == 1 F)",
    "len([n for n in R if grundy(n) > grundy(n + 1) F])",
];

pub(super) fn eval(rules: &str, setup: Setup, text: &str) -> Option<String> {
    let mut out = vec![];
    Game::new(&Rules::from_spec(rules).unwrap(), setup).unwrap().eval(text, &mut out).ok()?;
    Some(String::from_utf8(out).unwrap().trim().to_owned())
}

#[test]
fn a_total_from_a_law_is_that_of_the_loop() {
    for mut generator in cases(60) {
        let (rules, fold) = (generator.spell(GAMES), generator.spell(FOLDS));
        let over = |range: &str, filter: &str| fold.replace('R', range).replace('F', filter);
        let (low, length) = (generator.random.u64(..1 << 55), generator.random.u64(20..200));
        // The range is too long to run. A filter, or another total, leaves a part that is short.
        let short = format!("{low} to {low} + {length}");
        let (huge, plain) = match fold.starts_with("sum") && generator.one_in(2) {
            true => {
                let [all, before] = [format!("3 to {low} + {length}"), format!("3 to {low} - 1")];
                (format!("{} - {}", over(&all, ""), over(&before, "")), over(&short, ""))
            }
            false => {
                (over("0 to 1e18", &format!("if {low} <= n <= {low} + {length}")), over(&short, ""))
            }
        };
        if let Some(total) = eval(&rules, setup().budget(effort(100)), &huge) {
            assert_eq!(Some(total), eval(&rules, setup(), &plain), "{huge} in {rules}");
            count("totalled");
        }
    }
    assert!(counted("totalled") >= 42, "{}", counted("totalled"));
}

#[test]
fn a_box_is_totalled_as_its_rows_are() {
    let rows = "sum(a for a in 0 to 1e9 for b in 0 to 1e9 if a < 90 and b < 70 and loses((a, b)))";
    let plain = "sum(a for a in 0 to 89 for b in 0 to 69 if loses((a, b)))";
    let expected = eval("wythoff", setup().method("reference"), plain).unwrap();
    assert_eq!(eval("wythoff", setup(), rows).unwrap(), expected);
}

/// The output of a word automaton in Walnut's format, on one number's digits.
fn run_walnut(text: &str, digits: &str) -> String {
    let states: Vec<Vec<&str>> =
        text.split("\n\n").skip(1).map(|it| it.lines().collect()).collect();
    let last = digits.chars().fold(0, |state: usize, digit| {
        let edge =
            states[state][1..].iter().find_map(|it| it.strip_prefix(&format!("{digit} -> ")));
        edge.unwrap().parse().unwrap()
    });
    states[last][0].strip_prefix(&format!("{last} ")).unwrap().to_owned()
}

#[test]
fn an_exported_automaton_gives_the_reference_s_values() {
    for rules in [
        "mark",
        "heap n; move n - t for t in [2, 4, 7]",
        "heap n; move n - 1; move n // 2 if n > 0",
    ] {
        let mut game = Game::new(&Rules::from_spec(rules).unwrap(), setup()).unwrap();
        let text = game.export(Quantity::Values, Export::Walnut).unwrap();
        assert!(text.contains("\nmsd_2\n"), "{text}");
        let found: Vec<String> = (0..200).map(|n| run_walnut(&text, &format!("{n:b}"))).collect();
        let expected = eval(rules, setup().method("reference"), "[grundy(n) for n in 0 to 199]");
        assert_eq!(Some(found.join(" ")), expected, "{rules}");
    }
    let mut nim = Game::new(&Rules::from_spec("nim").unwrap(), setup()).unwrap();
    let refusal = nim.export(Quantity::Values, Export::Dot).unwrap_err();
    assert!(refusal.message().contains("values or more"), "{refusal}");
}
