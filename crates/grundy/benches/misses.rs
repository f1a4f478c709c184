//! How many wrong programs `check` misses.
//!
//! `cargo bench --bench misses` makes wrong programs from altered rules, and keeps those that differ
//! from the real rules on some input of up to eight small numbers. It finds that out by a search of
//! its own, which knows only what `judge` accepts. A word after `--` picks some games.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use grundy::{Attempt, Budget, Game, Rules, Setup, Verdict};

const MAX_NUMBERS: usize = 8;
/// The first number, which counts the others, goes up to the first of these and the rest to the second.
const MAX_COUNT: u32 = 7;
const MAX_ITEM: u32 = 4;
const ALTERATIONS: usize = 16;
const CHECK_LIMIT: Duration = Duration::from_secs(10);
/// A program that takes 0.2 s to start gets this many runs in that time, on two threads.
const SLOW_RUNS: u64 = 100;

/// In each, `LIST` and `PILES` read a list of positive numbers and of natural numbers, `BITS` one of
/// zeros and ones, and `TREE` and `DAG` the edges `u`, `v` on `n` vertices.
const GAMES: [(&str, &str); 34] = [
    (
        "first pile",
        "heap a[]; move a[1:] if len(a) > 0; move [a[0] - t] + a[1:] if len(a) > 0 for t in 1 to a[0] - 1; LIST; print winner(a)",
    ),
    (
        "circle of piles",
        "heap a[]; move a[1:] + [a[0] - k] for k in 1 to a[0]; LIST; print winner(a)",
    ),
    (
        "staircase",
        "heap p[]; move p[:i - 1] + [p[i - 1] + t, p[i] - t] + p[i + 1:] for i in 1 to len(p) - 1 for t in 1 to min(p[i], 2); PILES; print winner(a)",
    ),
    (
        "distinct piles",
        "heap a[]; move replace(a, i, a[i] - 1) for i in 0 to len(a) - 1 if len(distinct(replace(a, i, a[i] - 1))) == len(a); PILES; print winner(a)",
    ),
    (
        "drop the smaller",
        "heap a[]; move [a[j] for j in range(len(a)) if j != i and a[j] >= a[i]] for i in range(len(a)); LIST; print winner(a)",
    ),
    (
        "stay sorted",
        "heap a[]; move replace(a, i, a[i] - t) for i in range(len(a)) for t in 1 to 2 if i == 0 or a[i] - t >= a[i - 1]; PILES; require a == sorted(a); print winner(a)",
    ),
    (
        "merge equal neighbours",
        "heap a[]; move a[:i] + [a[i] + 1] + a[i + 2:] for i in range(len(a) - 1) if a[i] == a[i + 1]; LIST; print winner(a)",
    ),
    (
        "rising picks",
        "heap a[], last; move (a[1:], a[0]) if len(a) > 0 and a[0] > last; move (a[:-1], a[-1]) if len(a) > 0 and a[-1] > last; LIST; print winner((a, 0))",
    ),
    (
        "take from the largest",
        "heap a[]; move sorted(replace(a, i, a[i] - t)) for i in range(len(a)) if a[i] == max(a) for t in [1, 3]; LIST; print winner(sorted(a))",
    ),
    (
        "two piles at once",
        "heap a[]; move sorted(replace(replace(a, i, a[i] - 1), j, a[j] - 1)) for j in range(len(a)) for i in range(j); LIST; print winner(sorted(a))",
    ),
    (
        "residues of three",
        "heap x, y, z, total; Second wins if x + y + z == 0; move (x - 1, y, z, total) if total != 0; move (x, y - 1, z, (total + 1) % 3) if total != 2; move (x, y, z - 1, (total + 2) % 3) if total != 1; LIST; let r = [x % 3 for x in a]; print winner((count(r, 0), count(r, 1), count(r, 2), 0))",
    ),
    (
        "even total",
        "heap evens, odds, total; First wins if evens + odds == 0 and total == 0; Second wins if evens + odds == 0; move (evens - 1, odds, total); First moves (evens, odds - 1, 1 - total); Second moves (evens, odds - 1, total); LIST; let odd = sum(x % 2 for x in a); print winner((n - odd, odd, 0))",
    ),
    ("sum of subtractions", "heap x; move x - k for k in [1, 3, 4]; LIST; print winner(a)"),
    (
        "misère halves",
        "play misere; heap x; move x - k for k in 1 to (x + 1) // 2; LIST; print winner(a)",
    ),
    (
        "any winning move",
        "heap x; move x - k for k in 1 to min(x, 3); LIST; print 0 if loses(a); print one of i + 1, after[0] for i, after in winning_moves(a)",
    ),
    (
        "flip two coins",
        "heap s[]; move replace(replace(s, i, 0), j, 1 - s[j]) for i in range(len(s)) if s[i] == 1 for j in max(0, i - 2) to i - 1; BITS; print winner(a)",
    ),
    (
        "circle of coins",
        "heap s[]; let n = len(s); move [(s[j] + count([(i - 1) % n, (i + 1) % n], j)) % 2 for j in range(n) if j != i] for i in range(n) if s[i] == 1; BITS; print winner(a)",
    ),
    (
        "own colour",
        "heap s[]; First moves remove(s, i) for i in 1 to len(s) - 2 if s[i - 1] + s[i] + s[i + 1] == 0; Second moves remove(s, i) for i in 1 to len(s) - 2 if s[i - 1] + s[i] + s[i + 1] == 3; BITS; print winner(a)",
    ),
    (
        "no neighbours",
        "heap s[]; move replace(s, i, 1) for i in range(len(s)) if sum(s[max(i - 1, 0):i + 2]) == 0; BITS; print winner(a)",
    ),
    (
        "either end",
        "heap a[]; move a[1:] gains a[0] if len(a) > 0; move a[:-1] gains a[-1] if len(a) > 0; LIST; print score(a)",
    ),
    (
        "up to three",
        "heap a[]; move a[k:] gains sum(a[:k]) for k in 1 to min(3, len(a)); LIST; print winner(a)",
    ),
    (
        "doubling reach",
        "heap a[], m; move (a[k:], max(m, k)) gains sum(a[:k]) for k in 1 to min(2 * m, len(a)); LIST; print score((a, 1))",
    ),
    (
        "gain the rest",
        "heap a[]; move a[1:] gains sum(a[1:]) if len(a) > 1; move a[:-1] gains sum(a[:-1]) if len(a) > 1; LIST; print score(a)",
    ),
    (
        "merge a prefix",
        "heap a[]; move [sum(a[:k])] + a[k:] gains sum(a[:k]) - 5 for k in 2 to len(a); LIST; print score(a)",
    ),
    (
        "blocks of ones",
        "heap s[]; move s[:i] + s[j:] gains sum(s[i:j]) for i in range(len(s)) for j in i + 1 to len(s) if len(distinct(s[i:j])) == 1; BITS; print score(a)",
    ),
    (
        "last one left",
        "heap a[]; end if len(a) <= 1; move a[1:]; move a[:-1]; score sum(a); LIST; print score(a)",
    ),
    (
        "halve for points",
        "heap x; move x - 1 gains 1; move x // 2 gains x // 2 if x > 0 and x % 2 == 0; LIST; print score(a)",
    ),
    (
        "falling chip",
        "play misere; param p[]; heap i; move j for j in 0 to i - 1 if p[j] < p[i]; PERMUTATION; print sum(1 for i in range(n) if loses(i))",
    ),
    (
        "jumps by value",
        "param p[]; heap i; move j for j in range(len(p)) if p[j] > p[i] and abs(i - j) % p[i] == 0; PERMUTATION; print [wins(i) for i in range(n)]",
    ),
    (
        "token on a graph",
        "param u[], v[]; heap x; move y for from, y in zip(u, v) if from == x; move x - 2 if x > 3; DAG; print winner(1), winner(n)",
    ),
    (
        "two tokens",
        "param u[], v[]; heap x, y, last; move (y, v[e], v[e]) for e in range(len(u)) if u[e] == x and v[e] >= last and v[e] != y; DAG; print winner((1, 2, 0))",
    ),
    (
        "walk a tree",
        "param u[], v[]; heap x, from; move (y, x) for y in neighbours(u, v, x) if y != from and y <= x + 2; TREE; print [wins((x, 0)) for x in 1 to n]",
    ),
    (
        "pick leaves",
        "param u[], v[]; heap left[]; lose if not (1 in left); move [y for y in left if y != x] for x in left if sum(1 for y in neighbours(u, v, x) if y in left) <= 1; TREE; print winner([x for x in 1 to n])",
    ),
    (
        "climb to the root",
        "param p[]; heap x; let up(y) = p[y - 2]; move up(x) if x > 1; move up(up(x)) if x > 1 and up(x) > 1; read n in 2 to 1000; read p[n - 1] in 1 to n; require all(p[i] <= i + 1 for i in range(n - 1)); print winner([x for x in 1 to n])",
    ),
];

const FORMATS: [(&str, &str); 6] = [
    ("LIST", "read n in 1 to 1e5; read a[n] in 1 to 1e9"),
    ("PILES", "read n in 1 to 1e5; read a[n] in 0 to 1e9"),
    ("BITS", "read n in 1 to 100; read a[n] in 0 to 1"),
    ("PERMUTATION", "read n in 1 to 1e5; read p[n] in 1 to n; require is_permutation(p)"),
    (
        "TREE",
        "read n in 2 to 1e5; read n - 1 times u in 1 to n, v in 1 to n; require is_tree(n, u, v)",
    ),
    (
        "DAG",
        "read n in 2 to 100, m in 1 to 1000; read m times u in 1 to n, v in 1 to n; require is_acyclic(u, v)",
    ),
];

fn game(rules: &Rules, limit: Duration) -> Game {
    let setup = Setup::default().budget(Budget::default().time(Some(limit)).threads(1));
    Game::new(rules, setup).expect("the rules need no parameters")
}

fn judge(game: &mut Game, input: &str) -> Result<String, grundy::Error> {
    let mut output = vec![];
    game.judge("input", &mut input.as_bytes(), &mut output)?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// Every valid input that starts with `start` and has at most `room` more small numbers.
fn small_inputs(game: &mut Game, start: &str, room: usize, all: &mut Vec<String>) {
    match judge(game, start) {
        Ok(_) => all.push(start.to_owned()),
        Err(error) if error.message().contains("it ends before") && room > 0 => {
            for number in 0..=if start.is_empty() { MAX_COUNT } else { MAX_ITEM } {
                small_inputs(game, &format!("{start}{number} "), room - 1, all);
            }
        }
        Err(_) => {}
    }
}

/// The real rules with a judge section that prints every right line, and only that.
fn listing(text: &str) -> Rules {
    Rules::parse(&text.replace("print one of", "print")).expect("it differs only in one statement")
}

/// Whether an output is one of the lines of a listing.
fn is_right(output: &str, listed: &str) -> bool {
    output == listed || listed.lines().any(|line| line == output.trim_end())
}

/// The run at which `check` first gave a wrong program an input that it fails, if it refuted it.
fn refuting_run(text: &str, wrong: &Rules) -> Option<u64> {
    let (rules, brief) = (Rules::parse(text).ok()?, Duration::from_millis(50));
    let games = Mutex::new([game(wrong, brief), game(&listing(text), brief)]);
    let (runs, first) = (AtomicU64::new(0), AtomicU64::new(u64::MAX));
    let run = |input: &str| {
        let (run, mut games) =
            (runs.fetch_add(1, Ordering::Relaxed) + 1, games.lock().expect("one thread"));
        // The program is judged by its answers alone, so it is spared what is too slow for it.
        let Ok(output) = judge(&mut games[0], input) else {
            return io::Result::Ok(Attempt::Declined);
        };
        if judge(&mut games[1], input).is_ok_and(|listed| !is_right(&output, &listed)) {
            first.fetch_min(run, Ordering::Relaxed);
        }
        Ok(Attempt::Printed(output))
    };
    let report =
        game(&rules, CHECK_LIMIT).check_program(1, run).expect("the check ends in a verdict");
    (report.verdict == Verdict::Refuted).then(|| first.into_inner())
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let (mut games, mut all) = (0, vec![]);
    for (name, template) in GAMES {
        if !words.iter().all(|word| name.contains(word)) {
            continue;
        }
        let text =
            FORMATS.iter().fold(template.to_owned(), |text, (name, it)| text.replace(name, it));
        let rules = Rules::parse(&text).unwrap_or_else(|error| panic!("{error}"));
        let (mut real, mut inputs) = (game(&listing(&text), CHECK_LIMIT), vec![]);
        small_inputs(&mut real, "", MAX_NUMBERS, &mut inputs);
        inputs.sort_by_key(String::len);
        let outputs: Vec<String> =
            inputs.iter().filter_map(|it| judge(&mut real, it).ok()).collect();
        let mut found = vec![];
        for (change, wrong) in rules.altered(ALTERATIONS) {
            let mut altered = game(&wrong, Duration::from_millis(200));
            // Rules that fail, or whose play runs away, are no wrong program but none at all.
            let answers = inputs.iter().map_while(|input| judge(&mut altered, input).ok());
            if answers.zip(&outputs).any(|(output, listed)| !is_right(&output, listed)) {
                let run = refuting_run(&text, &wrong);
                if run.is_none_or(|run| run > SLOW_RUNS) {
                    println!(
                        "    {change}: {}",
                        run.map_or("missed".to_owned(), |run| format!("run {run}"))
                    );
                }
                found.push(run);
            }
        }
        println!("{name}: {} of {} refuted", found.iter().flatten().count(), found.len());
        games += 1;
        all.extend(found);
    }
    let refuted = all.iter().flatten().count();
    let soon = all.iter().flatten().filter(|&&run| run <= SLOW_RUNS).count();
    let share = |count: usize| 100.0 * count as f64 / all.len().max(1) as f64;
    println!("{games} games, {} wrong programs", all.len());
    println!("refuted: {refuted} ({:.1}%)", share(refuted));
    println!("within the first {SLOW_RUNS} runs: {soon} ({:.1}%)", share(soon));
}
