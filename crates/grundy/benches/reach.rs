//! How many generated linear games get a proved law for their outcomes within a second.
//!
//! `cargo bench --bench reach` prints the share for each family. After `--`, a word keeps only the
//! families whose names hold it, `--list` shows each game, and `--rules` prints the games and solves
//! none. Every proved law is compared with the reference evaluator on small heaps, and its certificate
//! is verified.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use fastrand::Rng;
use grundy::{Budget, Evidence, Game, Int, Quantity, Rules, Setup};

const EACH: usize = 20;
const ROOK: &str = "move (a - k, b) for k in 1 to a A; move (a, b - k) for k in 1 to b B";

/// In a template, `#` is a number from 1 to 4, `@` one from 2 to 6, `$` one from 1 to 16 and `?` is
/// 0 or 1. `ROOK` moves on either number. `A`, `B` and `C` are a random condition on `k`, or none.
const FAMILIES: [(&str, &str); 22] = [
    ("subtraction", "heap n; move n - k for k in [$, $, $]"),
    (
        "subtraction by residue",
        "heap n; move n - #; move n - $ if n % @ == ?; move n - $ if n % 2 == ?",
    ),
    ("all but a few", "heap n; move n - k for k in 1 to n if k not in [#, $]"),
    ("take by parity", "heap n; move n - k for k in # to n if k % @ == ?; move n - $"),
    ("halving", "heap n; move n - #; move n // 2 if n > 0"),
    ("subtract or divide", "heap n; move n - k for k in [#, #]; move n // @ if n > 0"),
    ("exact division", "heap n; move n - #; move n // 2 if n > 0 and n % 2 == 0"),
    ("take a share", "heap n; move n - k for k in # to n // 2 + ?"),
    ("no repeats", "heap n, last = 0; move (n - k, k) for k in 1 to @ if k != last"),
    (
        "growing limit",
        "heap n, most = n - 1; move (n - k, (1 + ?) * k + ?) for k in 1 to min(n, most)",
    ),
    ("two-pile Nim", "heap a, b; ROOK"),
    ("Wythoff", "heap a, b; ROOK; move (a - k, b - k) for k in 1 to min(a, b) C"),
    (
        "Wythoff with a limit",
        "heap a, b; move (a - k, b) for k in 1 to a; move (a, b - k) for k in 1 to b; move (a - k, b - k) for k in 1 to a C",
    ),
    (
        "Wythoff with a gap",
        "heap a, b; move (a - i, b - j) for i in 0 to a for j in 0 to b if i + j > 0 and (i == 0 or j == 0 or abs(i - j) < #) and i + j >= 1 + ?",
    ),
    (
        "Wythoff by heap parity",
        "heap a, b; move (a - k, b) for k in 1 to a; move (a, b - k) for k in 1 to b; move (a - k, b - k) for k in 1 to a if (? * a + b) % 2 == ?",
    ),
    (
        "vector subtraction",
        "heap a, b; move (a - #, b - ?); move (a - ?, b - #); move (a - #, b - #)",
    ),
    (
        "transfer",
        "heap a, b; move (a - @ * k, b + k) for k in 1 to a; move (a + k, b - @ * k) for k in 1 to b",
    ),
    ("monotonic Nim", "heap a, b; require a <= b + # - 1; ROOK"),
    (
        "empty and divide",
        "heap a, b; move (k, a - k) for k in # to a - 1; move (k, b - k) for k in 1 to b - #",
    ),
    (
        "two-row Chomp",
        "heap a, b; require b <= a; move (y, min(b, y)) for y in ? to a - 1; move (a, b - k) for k in 1 to b B",
    ),
    (
        "three-pile Nim",
        "heap a, b, c; move (a - k, b, c) for k in 1 to a A; move (a, b - k, c) for k in 1 to b B; move (a, b, c - k) for k in 1 to c C",
    ),
    (
        "slow Nim",
        "heap a, b, c; move (a - 1, b - #, c); move (a, b - 1, c - 1 - ?); move (a - 1, b, c - 1); move (a - 1 - ?, b, c) if ? == 1",
    ),
];

fn spell(template: &str, random: &mut Rng) -> String {
    let piece = |c: char| match c {
        '#' => random.u32(1..5).to_string(),
        '@' => random.u32(2..7).to_string(),
        '$' => random.u32(1..17).to_string(),
        '?' => random.u32(0..2).to_string(),
        'A' | 'B' | 'C' => {
            let conditions = ["", "", "if k <= @", "if k % 2 == ?", "if k % 2 == 1", "if k >= @"];
            spell(conditions[random.usize(..conditions.len())], random)
        }
        c => c.to_string(),
    };
    template.replace("ROOK", ROOK).chars().map(piece).collect()
}

fn outcomes(game: &mut Game, most: i64) -> Vec<Int> {
    let mut entries = vec![];
    let listed = game.table(Quantity::Outcomes, 0.into()..=most.into(), |_, entry| {
        entries.push(entry.clone());
        ControlFlow::Continue(())
    });
    listed.unwrap();
    entries
}

/// How long the proof took, and what it says.
fn prove(rules: &Rules) -> Option<(Duration, String)> {
    let budget = Budget::default().time(Some(Duration::from_secs(1))).threads(1);
    let (mut game, started) =
        (Game::new(rules, Setup::default().budget(budget)).unwrap(), Instant::now());
    let pattern = game
        .pattern(Quantity::Outcomes, None)
        .ok()
        .filter(|it| it.evidence == Some(Evidence::Proved))?;
    let took = started.elapsed();
    let mut reference = Game::new(rules, Setup::default().method("reference")).unwrap();
    let most = [400, 24, 8][rules.heap_names().count() - 1];
    game.set_budget(Budget::default());
    assert_eq!(outcomes(&mut game, most), outcomes(&mut reference, most), "{}", rules.text());
    let certificate = pattern.certificate().unwrap();
    let checked =
        grundy::verify("certificate", &mut certificate.as_bytes(), Budget::default()).unwrap();
    assert!(checked.pattern.is_some(), "{:?}\n{}", checked.reason, rules.text());
    Some((took, pattern.description))
}

fn main() {
    let (flags, words): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let (mut random, mut times, mut totals) = (Rng::with_seed(1), vec![], [[0; 2]; 2]);
    for (name, template) in FAMILIES {
        let mut games: Vec<String> = vec![];
        for round in 0..20 * EACH {
            let text = format!(
                "{}; play {}",
                spell(template, &mut random),
                ["normal", "misere"][round % 2]
            );
            if games.len() < EACH && !games.contains(&text) {
                games.push(text);
            }
        }
        // The games of every family are drawn, so that a filter changes none of them.
        if !words.is_empty() && !words.iter().any(|word| name.contains(word)) {
            continue;
        }
        if has("--rules") {
            games.iter().for_each(|text| println!("{name}\t{text}"));
            continue;
        }
        let mut proved = 0;
        for text in &games {
            let found = prove(&Rules::parse(text).unwrap());
            if has("--list") {
                println!("    {text}\n        {found:.0?}");
            }
            proved += usize::from(found.is_some());
            times.extend(found.map(|(took, _)| took));
        }
        println!("{name:24} {proved:3} of {}", games.len());
        let has_several = template.starts_with("heap a") || template.contains("most");
        for total in &mut totals[..=usize::from(has_several)] {
            *total = [total[0] + proved, total[1] + games.len()];
        }
    }
    if times.is_empty() {
        return;
    }
    times.sort();
    for ([proved, all], which) in
        totals.into_iter().zip(["all games", "two or more unbounded numbers"])
    {
        if all > 0 {
            println!("{which}: {proved} of {all}, {:.1}%", 100.0 * proved as f64 / all as f64);
        }
    }
    println!("median time of a proof: {:.1?}", times[times.len() / 2]);
}
