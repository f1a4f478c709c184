//! Damaged rules and inputs get an error or an answer, and never a panic.

use super::{Generator, cases, count, counted};
use crate::{Budget, Game, Quantity, Rules};

const WORDS: [&str; 64] = [
    "(",
    ")",
    "[",
    "]",
    ",",
    ";",
    "\n",
    "=",
    "==",
    "-",
    "+",
    "*",
    "**",
    "//",
    "%",
    "<<",
    "<",
    ":",
    "\"",
    "#",
    ".",
    "{",
    "é",
    "≤",
    "0",
    "1",
    "-1",
    "2",
    "1e18",
    "1e9999",
    "9223372036854775807",
    "[]",
    "n",
    "a",
    "k",
    "for",
    "in",
    "if",
    "else",
    "not",
    "to",
    "xor",
    "move",
    "heap",
    "param",
    "let",
    "require",
    "read",
    "print",
    "cases",
    "times",
    "until",
    "of",
    "code",
    "win if",
    "play misere",
    "grundy(",
    "wins(",
    "range(",
    "divisors(",
    "sum(",
    "partitions(",
    "subsets(",
    "digits(",
];

fn damage(text: &str, generator: &mut Generator) -> String {
    let mut words: Vec<&str> = text.split_inclusive([' ', '\n', '(', '[', ',']).collect();
    for _ in 0..generator.random.u32(1..3) {
        let [place, other] = [(); 2].map(|()| generator.random.usize(..words.len()));
        match generator.random.u32(..5) {
            0 if words.len() > 1 => drop(words.remove(place)),
            1 => words[place] = words[other],
            2 => words.insert(place, generator.pick(&WORDS)),
            _ => drop(words.splice(place..=place, [generator.pick(&WORDS), " "])),
        }
    }
    words.concat()
}

fn moment() -> Budget {
    crate::tests::budget().time(Some(std::time::Duration::from_millis(20))).memory(200 << 20)
}

/// Runs a game's judge section for a moment, and draws whatever error comes of it.
fn judge(rules: &Rules, input: &[u8]) {
    let mut game = Game::new(rules, crate::tests::setup().budget(moment())).unwrap();
    match game.judge("input", &mut &*input, &mut std::io::sink()) {
        Ok(()) => count("judged"),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

#[test]
fn damaged_rules_are_refused_or_solved() {
    let names: Vec<&str> = Rules::catalogue().collect();
    for mut generator in cases(2500) {
        let whole = if generator.one_in(3) {
            generator.rules(false)
        } else {
            Rules::from_spec(generator.pick(&names)).unwrap().text().to_owned()
        };
        let text = damage(
            whole.trim_start_matches(|c| whole.starts_with('#') && c != '\n'),
            &mut generator,
        );
        let outcome = std::panic::catch_unwind(|| match Rules::parse(&text) {
            Err(error) => {
                assert!(error.line_and_column().is_some() && !error.to_string().is_empty())
            }
            Ok(rules) => {
                count("parsed");
                judge(&rules, b"2 3 4\n5 6\n");
                let mut game = Game::new(&rules, crate::tests::setup().budget(moment())).unwrap();
                let _ = game
                    .position(&["7"])
                    .and_then(|position| game.solve(&position))
                    .map_err(|error| error.to_string());
                let _ = game.summary(Quantity::Outcomes, 0.into()..=5.into());
            }
        });
        assert!(outcome.is_ok(), "{text}");
    }
    assert!(counted("parsed") > 100, "{}", counted("parsed"));
}

#[test]
fn damaged_inputs_are_refused_or_judged() {
    let sections = [
        ("read n in 1 to 9; read a[n] in 0 to 1e30; print winner(a)", "3\n1 2 3\n"),
        (
            "cases t in 1 to 3; read n in 0 to 9; read n times x in -5 to 9, y in x to 9; print x, y",
            "2\n1\n2 3\n0\n",
        ),
        (
            "cases until a == 0 and b == 0; read a in 1 to 9, b in [1, 5]; print case, wins([a, b])",
            "1 5\n2 1\n0 0\n",
        ),
        (
            "cases until end; read n in 0 to 5, s[n] of \"X.é\"; print stretches(s, 1)",
            "3 X.é\n0\n2 ..\n",
        ),
    ];
    for (mut generator, (section, input)) in cases(4000).zip(sections.iter().cycle()) {
        let rules =
            Rules::parse(&format!("heap n; move n - k for k in 1 to n; {section}")).unwrap();
        let mut bytes =
            if generator.one_in(4) { input.to_string() } else { damage(input, &mut generator) }
                .into_bytes();
        if generator.one_in(3) {
            let place = generator.random.usize(..bytes.len());
            bytes[place] = generator.random.u8(..);
        }
        assert!(std::panic::catch_unwind(|| judge(&rules, &bytes)).is_ok(), "{section}: {bytes:?}");
    }
    assert!(counted("judged") > 500, "{}", counted("judged"));
}

#[test]
fn deep_and_long_rules_do_not_overflow_the_stack() {
    let chains =
        ["(", "-", "not ", "[", "abs(", "1 + ", "1 ** ", "1 if n else ", "n and ", "[n][0] * "];
    for (chain, depth) in chains.iter().flat_map(|chain| [150, 100_000].map(|depth| (chain, depth)))
    {
        let closing = match chain.chars().last() {
            Some('(') => ")",
            Some('[') => "][0]",
            _ => "",
        };
        let text =
            format!("heap n; move n - 1 if ({}n{})", chain.repeat(depth), closing.repeat(depth));
        let solve = move || {
            Game::new(&Rules::parse(&text)?, crate::tests::setup())?
                .solve(&crate::Position::of([3]))
        };
        let solved =
            std::thread::Builder::new().stack_size(128 << 10).spawn(solve).unwrap().join().unwrap();
        assert!(solved.is_ok() || depth > 150, "{chain}: {solved:?}");
    }
}
