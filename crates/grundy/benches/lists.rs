//! How many games on lists get the right answers at a contest's full limits, from their rules alone.
//!
//! Each game's judge section prints the solver's answer beside that of the published solution.
//! Run it with `cargo bench --bench lists`, and add words to choose games by their names.

use std::time::{Duration, Instant};

use fastrand::Rng;
use grundy::{Budget, Evidence, Game, Rules, Setup};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const CASES: usize = 24;

/// How a case's lists are drawn. Each comes after its length, on a line of its own.
#[derive(Clone, Copy)]
enum Input {
    /// The longest list, and the range of its items.
    List(usize, u64, u64),
    EvenLength(usize, u64, u64),
    Distinct(usize, u64, u64),
    Ascending(usize, u64, u64),
    TwoLists(usize, u64, u64),
    /// No two neighbours are equal.
    Unlike(usize, u64),
}

const GIGA: u64 = 1_000_000_000;

/// A name, the rules, the lines that read a case, the question, and the known answer.
#[rustfmt::skip]
const GAMES: &[(&str, &str, &str, &str, &str, Input)] = &[
    ("01 game (Codeforces 1373B)",
        "heap s[]; move s[:i] + s[i + 2:] for i in range(len(s) - 1) if s[i] != s[i + 1]",
        "read n in 1 to 100; read a[n] in 0 to 1", "wins(a)", "min(count(a, 0), count(a, 1)) % 2 == 1", Input::List(100, 0, 1)),
    ("stoned game (Codeforces 1396B)",
        "heap p[], last = 0; move (replace(p, i, p[i] - 1), i + 1) for i in range(len(p)) if i + 1 != last",
        "read n in 1 to 100; read a[n] in 1 to 100", "wins(a)", "2 * max(a) > sum(a) or sum(a) % 2 == 1", Input::List(100, 1, 100)),
    ("log chopping (Codeforces 1672A)",
        "heap p[]; move p[:i] + [y, p[i] - y] + p[i + 1:] for i in range(len(p)) for y in 1 to p[i] - 1",
        "read n in 1 to 50; read a[n] in 1 to 50", "wins(a)", "(sum(a) - n) % 2 == 1", Input::List(50, 1, 50)),
    ("swap game (Codeforces 1747C)",
        "heap p[]; move replace(replace(p, 0, p[i]), i, p[0] - 1) for i in 1 to len(p) - 1 if p[0] > 0",
        "read n in 2 to 1e5; read a[n] in 1 to 1e9", "wins(a)", "a[0] > min(a[1:])", Input::List(10_000, 1, GIGA)),
    ("even number addicts (Codeforces 1738C)",
        "players A, B; heap p[], odd = 0; A wins if len(p) == 0 and odd == 0; B wins if len(p) == 0
         A moves (remove(p, i), (odd + p[i]) % 2) for i in range(len(p)); B moves (remove(p, i), odd) for i in range(len(p))",
        "read n in 1 to 100; read a[n] in 0 to 1e9; let k = sum(x % 2 for x in a)", "wins(a)",
        "k % 4 in [0, 3] or (k % 4 == 1 and (n - k) % 2 == 1)", Input::List(100, 0, GIGA)),
    ("everything Nim (Codeforces 1966C)",
        "heap p[]; move [x - k for x in p if x > k] if p for k in 1 to min(p)",
        "read n in 1 to 2e5; read a[n] in 1 to 1e9", "wins(a)",
        "leading(g == 1 for g in gaps([0] + sorted(distinct(a)))[:-1]) % 2 == 0", Input::List(10_000, 1, GIGA)),
    ("Thanos Nim (Codeforces 1147C)",
        "heap p[]; move q for q in product([0 to x for x in p]) if p and 2 * sum(x != y for x, y in zip(p, q)) == len(p)",
        "read n in 2 to 50; require n % 2 == 0; read a[n] in 1 to 50", "wins(a)", "2 * count(a, min(a)) <= n", Input::EvenLength(50, 1, 50)),
    ("godsend (Codeforces 841B)",
        "players A, B; heap p[]; move p[:i] + p[j:] for i in range(len(p)) for j in i + 1 to len(p) if sum(p[i:j]) % 2 == (1 if mover == A else 0)",
        "read n in 1 to 1e6; read a[n] in 0 to 1e9", "wins(a)", "any(x % 2 for x in a)", Input::List(40_000, 0, GIGA)),
    ("candy piles (AtCoder AGC002 E)",
        "play misere; heap p[]; move sorted(p)[:-1] if p; move [x - 1 for x in p if x > 1] if p",
        "read n in 1 to 1e5; read a[n] in 1 to 1e9; let d = sorted(a)[::-1]; let k = sum(x > i for i, x in enumerate(d))", "wins(a)",
        "(d[k - 1] - k) % 2 == 1 or count(d[k:], k) % 2 == 1", Input::List(10_000, 1, GIGA)),
    ("array game (Codeforces 1600E)",
        "heap p[], least = 0; move (p[1:], p[0] + 1) if p and p[0] >= least; move (p[:-1], p[-1] + 1) if p and p[-1] >= least",
        "read n in 1 to 2e5; read a[n] in 0 to 1e9", "wins(a)",
        "leading(g > 0 for g in gaps(a)) % 2 == 0 or leading(g > 0 for g in gaps(reversed(a))) % 2 == 0", Input::List(10_000, 0, GIGA)),
    ("erase to one number (Codeforces 984A)",
        "heap p[]; end if len(p) <= 1; score -sum(p); move remove(p, i) for i in range(len(p))",
        "read n in 1 to 1000; read a[n] in 1 to 1e6", "-score(a)", "sorted(a)[(n - 1) // 2]", Input::List(1000, 1, 1_000_000)),
    ("gambling (Codeforces 1038C)",
        "players A, B; heap p[], q[]
         A moves (remove(p, i), q) gains p[i] for i in range(len(p)); A moves (p, remove(q, i)) for i in range(len(q))
         B moves (p, remove(q, i)) gains q[i] for i in range(len(q)); B moves (remove(p, i), q) for i in range(len(p))",
        "read n in 1 to 1e5; read a[n] in 1 to 1e6; read b[n] in 1 to 1e6", "score((a, b))",
        "sum(sorted(a + b)[::-1][::2]) - sum(b)", Input::TwoLists(10_000, 1, 1_000_000)),
    ("another game (CSES 2208)",
        "heap p[]; move q for q in product([max(x - 1, 0) to x for x in p]) if q != p",
        "read n in 1 to 2e5; read a[n] in 1 to 1e9", "wins(a)", "any(x % 2 for x in a)", Input::List(10_000, 1, GIGA)),
    ("silver dollar without the dollar",
        "heap p[]; move replace(p, i, x) for i in range(len(p)) for x in (p[i - 1] + 1 if i > 0 else 1) to p[i] - 1",
        "read n in 1 to 1e4; read a[n] in 1 to 1e9; require all(g > 0 for g in gaps(a))", "wins(a)",
        "nim_sum(g - 1 for g in gaps([0] + a)[::-1][::2]) != 0", Input::Ascending(10_000, 1, GIGA)),
    ("distinct numbers (AtCoder ARC137 C)",
        "heap p[]; move sorted(p[:-1] + [x]) if p for x in range(p[-1]) if x not in p",
        "read n in 2 to 3e5; read a[n] in 0 to 1e9; require all(g > 0 for g in gaps(a))", "wins(a)",
        "a[-1] - a[-2] > 1 or (a[-1] - n) % 2 == 0", Input::Ascending(10_000, 0, GIGA)),
    ("an ordinary game (AtCoder ABC048 D)",
        "heap s[]; move remove(s, i) for i in 1 to len(s) - 2 if s[i - 1] != s[i + 1]",
        "read n in 3 to 1e5; read a[n] in 0 to 25; require all(g != 0 for g in gaps(a))", "wins(a)",
        "(a[0] == a[-1]) == (n % 2 == 0)", Input::Unlike(10_000, 25)),
    ("Alice and Bob (Codeforces 346A)",
        "heap p[]; move sorted(p + [x - y]) for x in p for y in p if x > y and x - y not in p",
        "read n in 2 to 100; read a[n] in 1 to 1e9; require len(distinct(a)) == n", "wins(a)", "(max(a) // gcd(a) - n) % 2 == 1", Input::Distinct(100, 1, GIGA)),
    ("MEX game (Codeforces 1943A)",
        "players A, B; heap p[], taken[] = []; score mex(taken)
         A moves (remove(p, i), sorted(distinct(taken + [p[i]]))) for i in range(len(p)); B moves (remove(p, i), taken) for i in range(len(p))",
        "read n in 1 to 2e5; read a[n] in 0 to 2e5; let once = [x for x in 0 to mex(a) if count(a, x) == 1]", "score(a)",
        "min([mex(a)] + once[1:2])", Input::List(2000, 0, 200_000)),
    ("warrior and archer (Codeforces 594A)",
        "heap p[]; end if len(p) <= 2; score min(p + [0] * (len(p) == 0)) - max(p + [0]); move remove(p, i) for i in range(len(p))",
        "read n in 2 to 2e5; require n % 2 == 0; read a[n] in 0 to 1e9; let s = sorted(a)", "-score(a)",
        "min(s[i + n // 2] - s[i] for i in range(n // 2))", Input::EvenLength(10_000, 0, GIGA)),
    ("mock turtles",
        "heap c[]; let turn(row, j) = replace(row, j, 1 - row[j])
         move turn(c, i) for i in range(len(c)) if c[i] == 1
         move turn(turn(c, i), j) for i in range(len(c)) if c[i] == 1 for j in range(i)
         move turn(turn(turn(c, i), j), k) for i in range(len(c)) if c[i] == 1 for j in range(i) for k in range(j)",
        "read n in 1 to 300; read a[n] in 0 to 1", "grundy(a)",
        "nim_sum(2 * i + 1 - popcount(i) % 2 for i, x in enumerate(a) if x)", Input::List(300, 0, 1)),
];

/// One case. Most have few distinct items, or few items, since random ones nearly always have one answer.
fn case(input: Input, round: usize, random: &mut Rng) -> String {
    let (Input::List(longest, ..)
    | Input::EvenLength(longest, ..)
    | Input::Distinct(longest, ..)
    | Input::Ascending(longest, ..)
    | Input::TwoLists(longest, ..)
    | Input::Unlike(longest, _)) = input;
    let length =
        if round.is_multiple_of(4) { random.usize(4..12) } else { longest - random.usize(..4) };
    let mut list = |length: usize, low: u64, high: u64| -> Vec<u64> {
        let high = [high, low + 1, low + 4, high][round / 4 % 4].min(high);
        let step = if round.is_multiple_of(3) && high > 2 { 2 } else { 1 };
        (0..length).map(|_| (random.u64(low..=high) / step * step).max(low)).collect()
    };
    let rising = |gaps: Vec<u64>, low: u64| -> Vec<u64> {
        gaps.iter().scan(low, |next, gap| Some(std::mem::replace(next, *next + gap))).collect()
    };
    let lists = match input {
        Input::List(_, low, high) => vec![list(length, low, high)],
        Input::EvenLength(_, low, high) => vec![list(length / 2 * 2, low, high)],
        Input::TwoLists(_, low, high) => vec![list(length, low, high), list(length, low, high)],
        Input::Ascending(_, low, high) => vec![rising(list(length, 1, high / longest as u64), low)],
        Input::Distinct(_, low, high) => {
            vec![rising(list(length, 1, high / 128), low + 1).into_iter().rev().collect()]
        }
        Input::Unlike(_, most) => {
            vec![rising(list(length, 1, most), 0).iter().map(|it| it % (most + 1)).collect()]
        }
    };
    let line =
        |list: &Vec<u64>| list.iter().map(|item| format!("{item} ")).collect::<String>() + "\n";
    format!("{}\n{}", lists[0].len(), lists.iter().map(line).collect::<String>())
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let (mut right, mut proved, mut wrong, mut all) = (0, 0, 0, 0);
    for &(name, rules, reads, question, known, input) in GAMES {
        if !words.iter().all(|word| name.contains(word)) {
            continue;
        }
        let text = format!("{rules}\ncases t in 1 to 100\n{reads}\nprint {question}, {known}");
        let rules = Rules::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        let setup = Setup::default().allow_guess().budget(Budget::default().time(Some(TIME_LIMIT)));
        let (mut game, mut random) = (Game::new(&rules, setup).unwrap(), Rng::with_seed(1));
        let cases: String = (0..CASES).map(|round| case(input, round, &mut random)).collect();
        let (started, mut out) = (Instant::now(), vec![]);
        let judged = game.judge("input", &mut format!("{CASES}\n{cases}").as_bytes(), &mut out);
        let seconds = started.elapsed().as_secs_f64();
        let agrees = |line: &str| line.split_once(' ').is_some_and(|(ours, theirs)| ours == theirs);
        let verdict = match (String::from_utf8_lossy(&out).lines().all(agrees), judged) {
            (false, _) => (wrong += 1, "WRONG".to_owned()).1,
            (_, Err(error)) => error.message().to_owned(),
            (_, Ok(())) => {
                right += 1;
                proved += usize::from(game.evidence() == Evidence::Proved);
                format!("{}; {}", game.evidence(), game.explanation().first().map_or("", |it| it))
            }
        };
        all += 1;
        println!("{name:44} {seconds:5.2} s  {}", verdict.chars().take(200).collect::<String>());
    }
    println!("{right} of {all} right, {proved} of them proved; {wrong} wrong");
}
