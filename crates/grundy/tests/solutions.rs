//! Wrong solutions are refuted on their least input, and generated tests are valid.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use grundy::{Attempt, Budget, ErrorKind, Game, ProgramReport, Reason, Rules, Setup, Verdict};

fn game(spec: &str) -> Game {
    Game::new(&Rules::from_spec(spec).unwrap(), Setup::default()).unwrap()
}

fn numbers(input: &str) -> Vec<i64> {
    input.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

/// A solution of Furlo and Rublo whose last run starts at `last`, and which keeps `bits` of a pile.
fn furlo(last: i64, bits: u32) -> impl Fn(&str) -> std::io::Result<Attempt> + Sync {
    move |input| {
        let starts = [0, 4, 16, 82, 6724, 50626, last];
        let value = |pile: &i64| {
            [0, 1, 2, 0, 3, 1, 2][starts.partition_point(|&start| start <= pile % (1 << bits)) - 1]
        };
        let sum = numbers(input)[1..].iter().map(value).fold(0, |sum, value| sum ^ value);
        Ok(Attempt::Printed(if sum == 0 { "Rublo" } else { "Furlo" }.to_owned()))
    }
}

#[test]
fn a_failure_is_shrunk_to_the_least() {
    let least = |run| {
        game("furlo-rublo")
            .check_program(1, run)
            .unwrap()
            .refutation
            .map(|found| numbers(&found.input))
    };
    assert_eq!(least(furlo(2_562_991_876, 60)), None);
    assert_eq!(least(furlo(2_562_991_877, 60)), Some(vec![2, 4, 2_562_991_876]));
    assert_eq!(least(furlo(2_562_991_876, 32)), Some(vec![1, 1 << 32]));
}

#[test]
fn cases_are_shrunk_too_and_a_crash_is_told_from_a_timeout() {
    let rules = "heap n; move n - 1; cases t in 1 to 50; read n in 1 to 1e9; print n";
    for (attempt, reason) in [
        (Attempt::Crashed("signal".to_owned()), Reason::Crash),
        (Attempt::Flooded(String::new()), Reason::Wrong),
    ] {
        let run = |input: &str| {
            let sizes = &numbers(input)[1..];
            let echo = sizes.iter().map(|size| format!("{size}\n")).collect();
            Ok(if sizes.len() > 1 && sizes[1] >= 1000 {
                attempt.clone()
            } else {
                Attempt::Printed(echo)
            })
        };
        let found = game(rules).check_program(1, run).unwrap().refutation.unwrap();
        assert_eq!((numbers(&found.input), found.reason), (vec![2, 1, 1000], reason));
    }
    let report = game(rules).check_program(1, |_| Ok(Attempt::TimedOut)).unwrap();
    assert_eq!(
        (report.verdict, report.refutation.unwrap().reason),
        (Verdict::Refuted, Reason::Timeout)
    );
}

#[test]
fn a_test_set_kills_wrong_solutions_and_is_reproducible() {
    let tests = game("furlo-rublo").tests(1).unwrap().tests;
    assert!(
        (30..=60).contains(&tests.len())
            && tests.iter().any(|(input, _)| input.starts_with("77777\n"))
    );
    assert_eq!(tests, game("furlo-rublo").tests(1).unwrap().tests);
    let passes = |run: &dyn Fn(&str) -> std::io::Result<Attempt>| {
        tests.iter().all(|(input, output)| matches!(run(input), Ok(Attempt::Printed(got)) if got == output.trim()))
    };
    assert!(passes(&furlo(2_562_991_876, 60)));
    assert!(
        !passes(&furlo(2_562_991_877, 60))
            && !passes(&furlo(2_562_991_875, 60))
            && !passes(&furlo(2_562_991_876, 32))
    );
}

#[test]
fn every_kind_of_judge_section_gets_valid_tests_with_both_outcomes() {
    let sections = [
        "read n in 1 to 50; read n times a in -99 to 99, b in -99 to 99; require all(a[i] < b[i] for i in range(n)); print winner([b[i] - a[i] for i in range(n)])",
        "cases until a == 0 and b == 0; read a in 1 to 1e9, b in range(2, 1000, 3); print winner([a, b])",
        "cases until end; read s[1 to 40] of \"X.\"; print winner(stretches(s, 1))",
        "read n in 2 to 30, a[n] in 0 to 1e12; require a == sorted(a); print winner(a)",
    ];
    for section in sections {
        let mut game = game(&format!("heap x; move x - k for k in 1 to 5; {section}"));
        let tests = game.tests(3).unwrap().tests;
        for (input, output) in &tests {
            let mut judged = vec![];
            game.judge("input", &mut input.as_bytes(), &mut judged).unwrap();
            assert_eq!(judged, output.as_bytes());
        }
        let count =
            |winner: &str| tests.iter().filter(|(_, output)| output.contains(winner)).count();
        assert!(
            (30..=60).contains(&tests.len()) && count("First") >= 8 && count("Second") >= 8,
            "{section}: {} {}",
            count("First"),
            count("Second")
        );
    }
}

/// The inputs that a check gives to a program that always agrees with `judge`, and its report.
fn inputs_of(rules: &str) -> (Vec<String>, ProgramReport) {
    let (judge, seen) = (Mutex::new(game(rules)), Mutex::new(vec![]));
    let run = |input: &str| {
        let mut output = vec![];
        judge.lock().unwrap().judge_strictly("input", &mut input.as_bytes(), &mut output).unwrap();
        seen.lock().unwrap().push(input.to_owned());
        Ok(Attempt::Printed(String::from_utf8(output).unwrap()))
    };
    let report = game(rules).check_program(1, run).unwrap();
    assert_eq!(report.verdict, Verdict::Holds, "{rules}");
    (seen.into_inner().unwrap(), report)
}

#[test]
fn the_enumeration_gives_each_valid_input_once() {
    let rows = "read n in 2 to 4; read n - 1 times u in 1 to n, v in 1 to n";
    // The counts are those of combinatorics: Cayley's formula times the orders and directions, and so on.
    let sections = [
        ("read n in 1 to 5; read p[n] in 1 to 9; require is_permutation(p)", 153),
        ("read n in 1 to 3; read p[n] in -2 to 2; require len(distinct(p)) == len(p)", 85),
        (&format!("{rows}; require is_tree(n, u, v)"), 2 + 3 * 8 + 16 * 48),
        (
            &format!("{rows}; require all(x < y for x, y in zip(u, v)) and is_tree(n, u, v)"),
            1 + 6 + 96,
        ),
        ("read n in 2 to 5, p[n - 1] in 1 to n; require is_tree(n, p, 2 to n)", 1 + 3 + 16 + 125),
        ("read n in 3 to 3; read 2 times u in 1 to n, v in 1 to n; require is_acyclic(u, v)", 30),
        ("read n in 1 to 4, a[n] in 1 to 1e9; require sum(a) == 9", 1 + 8 + 28 + 56),
        ("read n in 1 to 3, a[n] in 0 to 1e9; let most = 5; require sum(a) < most", 5 + 15 + 35),
        ("read n in 3 to 3, a[n] in 1 to 6; require a == reversed(sorted(a))", 56),
        ("read n in 4 to 4, a[n] in 1 to 4; require all(a[i] < a[i + 1] for i in 1 to 2)", 16),
        ("read n in 1 to 9, m in range(20, 0, -3); require 10 <= n * m <= 20 and n != 3", 12),
        (
            "read n in 1 to 2; read n times s[1 to 3] of \"ab\"; require sum(len(w) for w in s) <= 3",
            34,
        ),
    ];
    for (section, count) in sections {
        let (inputs, report) = inputs_of(&format!("heap x; move x - 1; {section}; print n"));
        let distinct: BTreeSet<&String> = inputs.iter().collect();
        assert_eq!((inputs.len(), distinct.len()), (count, count), "{section}");
        assert!(report.coverage.is_complete && report.coverage.exhaustive_inputs == count as i64);
    }
}

#[test]
fn a_verdict_says_how_far_the_search_went() {
    let rules =
        "heap x; move x - 1; cases t in 1 to 500; read n in 1 to 9; read a[n] in 1 to 1e9; print n";
    let (inputs, report) = inputs_of(rules);
    let coverage = report.coverage;
    // One case of size s is a composition of s + 1 into at most 9 parts.
    let size = coverage.exhaustive_to.unwrap().to_i64().unwrap();
    let choose = |n: i64, k: i64| (0..k).fold(1, |ways, taken| ways * (n - taken) / (taken + 1));
    assert!(size >= 12 && inputs.len() < 300 && coverage.inputs > 20_000);
    assert_eq!(
        coverage.exhaustive_inputs,
        (1..=9).map(|parts| choose(size + 1, parts)).sum::<i64>()
    );
    let longest = &coverage.longest[1];
    assert!(longest.name == "n" && longest.tried == 9 && longest.allowed == 9);
}

#[test]
fn inputs_out_of_reach_are_counted_and_hide_no_small_failure() {
    // With the reference evaluator, nothing but a search can answer.
    let rules = "heap a[]; move replace(a, i, a[i] - 1) for i in range(len(a))
        read n in 1 to 1000; read a[n] in 0 to 1e9; print wins(a)";
    let check = |is_wrong: fn(&[i64]) -> bool| {
        let budget = Budget::default().time(Some(Duration::from_secs(2)));
        let setup = Setup::default().method("reference").budget(budget);
        let run = |input: &str| {
            let piles = &numbers(input)[1..];
            Ok(Attempt::Printed(
                ((piles.iter().sum::<i64>() % 2 == 1) != is_wrong(piles)).to_string(),
            ))
        };
        Game::new(&Rules::parse(rules).unwrap(), setup).unwrap().check_program(1, run).unwrap()
    };
    let report = check(|_| false);
    assert!(report.verdict == Verdict::Holds && report.skipped > 0);
    assert!(report.coverage.highest[1].tried < report.coverage.highest[1].allowed);
    let found = check(|piles| piles.len() >= 5 && piles[4] > 0).refutation.unwrap();
    assert_eq!(numbers(&found.input), [5, 0, 0, 0, 0, 1]);
}

#[test]
fn a_large_least_failure_is_found_exactly() {
    let rules = "heap n; move n - 1; read k in 1 to 9, n in 1 to 1e18; print n";
    type Fails = fn(i64) -> bool;
    let failures: [(Fails, i64); 4] = [
        (|n| n >= 1 << 30, 1 << 30),
        (|n| n % (1 << 30) == 0, 1 << 30),
        (|n| n > 123_456_789_012, 123_456_789_013),
        (|n| n > 3_000_000_000 && n % 6 == 4, 3_000_000_004),
    ];
    for (fails, least) in failures {
        let run = |input: &str| match numbers(input)[1] {
            n if fails(n) => Ok(Attempt::Crashed("signal".to_owned())),
            n => Ok(Attempt::Printed(n.to_string())),
        };
        let found = game(rules).check_program(1, run).unwrap().refutation.unwrap();
        assert_eq!((numbers(&found.input), found.reason), (vec![1, least], Reason::Crash));
    }
}

fn long_tests(section: &str) -> Vec<Vec<i64>> {
    let mut game = game(&format!("param total = 0; heap x; move x - 1; {section}; print n"));
    let tests = game.tests(1).unwrap().tests;
    for (input, _) in &tests {
        game.judge_strictly("input", &mut input.as_bytes(), &mut std::io::sink()).unwrap();
    }
    tests.iter().map(|(input, _)| numbers(input)).filter(|numbers| numbers.len() > 2000).collect()
}

#[test]
fn long_tests_have_their_structure_in_many_shapes() {
    let trees = long_tests(
        "read n in 2 to 3000; read n - 1 times u in 1 to n, v in 1 to n; require is_tree(n, u, v)",
    );
    let greatest_degree = |tree: &Vec<i64>| {
        let mut degrees = [0; 3001];
        tree[1..].iter().for_each(|&vertex| degrees[vertex as usize] += 1);
        degrees.into_iter().max().unwrap()
    };
    let degrees: Vec<i32> = trees.iter().map(greatest_degree).collect();
    assert!(degrees.contains(&2) && degrees.contains(&2999) && degrees.contains(&4), "{degrees:?}");

    let permutations =
        long_tests("read n in 1 to 3000; read p[n] in 1 to n; require is_permutation(p)");
    let descents = |list: &Vec<i64>| list[1..].windows(2).filter(|pair| pair[0] > pair[1]).count();
    assert!(permutations.iter().filter(|it| (1000..2000).contains(&descents(it))).count() >= 3);

    let dense =
        "read n in 2 to 70, m in 1 to n * (n - 1) // 2; read m times u in 1 to n, v in 1 to n
        require is_acyclic(u, v) and len(distinct(zip(u, v))) == m";
    assert!(long_tests(dense).iter().any(|graph| graph[..2] == [70, 2415]));

    let bounded =
        "cases t in 1 to 100; read n in 1 to 1000; set total = total + n; require total <= 3000
        read a[n] in 1 to 9";
    assert!(long_tests(bounded).iter().any(|test| test.len() as i64 == 1 + test[0] + 3000));
}

#[test]
fn conditions_that_nothing_meets_are_refused_at_their_place() {
    let sections = [
        ("read n in 1 to 9\nrequire n > 9", "no valid input exists"),
        (
            "read n in 4 to 4, a[n] in 1 to 3\nrequire len(distinct(a)) == n",
            "no valid input exists",
        ),
        ("read n in 1 to 5\nread m in n + 1 to n", "no valid input exists"),
        ("read n in 1 to 1e9\nrequire n * n == 2", "no valid input was found"),
    ];
    for (section, message) in sections {
        let error = game(&format!("heap x; move x - 1\n{section}\nprint n")).tests(1).unwrap_err();
        assert!(error.message().starts_with(message), "{error}");
        assert_eq!((error.kind(), error.line_and_column().unwrap().0), (ErrorKind::BadInput, 3));
    }
}

#[test]
fn tests_are_measured_on_altered_rules() {
    let rules = "heap x; move x - k for k in 1 to 3 if k < 9; move x - 1 if x == 77
        read n in 1 to 1000; print grundy(n)";
    let altered = game(rules).measured_tests(1).unwrap().altered;
    let is_told =
        |words: &str| altered.iter().find(|it| it.change.contains(words)).unwrap().is_told_apart;
    assert!(is_told("`1 to 4`") && is_told("`2 to 3`") && is_told("without `move x - k"));
    assert!(!is_told("`k <= 9`") && !is_told("without `move x - 1"));
    // Only the heap 76 shows this slip.
    let rules =
        "heap x; move x - 1; move x - 2 if x == 76; read n in 1 to 77; print wins(n) and n == 76";
    let altered = game(rules).measured_tests(1).unwrap().altered;
    assert!(altered.iter().any(|it| it.change.contains("x == 77") && it.is_told_apart));
}

#[test]
fn a_strict_judge_wants_the_exact_layout() {
    let rules = "heap x; move x - 1; read n in 0 to 9, a[n] in -9 to 9; read b[n] in 0 to 9; read n times s[2] of \"ab\"; print n";
    let judge = |input: &[u8]| game(rules).judge_strictly("input", &mut &*input, &mut vec![]);
    assert!(judge(b"1 -3\n0\nab\n").is_ok() && judge(b"0\n\n").is_ok());
    let flaws: [(&[u8], usize, &str); 13] = [
        (b"1 -3\n0\nab", 3, "a newline, found the end of the input"),
        (b"1 -3\n0\nab\n\n", 4, "an empty line"),
        (b"1  -3\n0\nab\n", 1, "found a space"),
        (b"1\t-3\n0\nab\n", 1, "a tab"),
        (b"1\n-3\n0\nab\n", 1, "the end of the line"),
        (b"1 -3 \n0\nab\n", 1, "found a space"),
        (b"1 -3 0\nab\n", 1, "a newline"),
        (b"1 -3\r\n0\r\nab\r\n", 1, "a carriage return"),
        (b"1 -3\n-0\nab\n", 2, "written as 0"),
        (b"1 +3\n0\nab\n", 1, "written as 3"),
        (b"\xef\xbb\xbf0\n\n", 1, "a byte order mark"),
        (b"0\n\n\xff", 3, "not UTF-8"),
        (b"0\n", 2, "a newline"),
    ];
    for (input, line, words) in flaws {
        let error = judge(input).unwrap_err();
        assert!(error.message().starts_with(&format!("line {line} ")), "{error}");
        assert!(error.message().contains(words), "{error}");
    }
}
