//! Contest games of many kinds, each against a brute force that shares no code with the library.

use fastrand::Rng;
use grundy::Setup;

use super::{eval, eval_with};

fn rounds() -> impl Iterator<Item = Rng> {
    (0..12).map(Rng::with_seed)
}

fn list(random: &mut Rng, length: usize, values: std::ops::RangeInclusive<i64>) -> Vec<i64> {
    (0..length).map(|_| random.i64(values.clone())).collect()
}

fn without<T: Clone>(items: &[T], place: usize) -> Vec<T> {
    [&items[..place], &items[place + 1..]].concat()
}

/// Normal play.
fn wins<S>(state: &S, moves: &impl Fn(&S) -> Vec<S>) -> bool {
    moves(state).iter().any(|next| !wins(next, moves))
}

/// The parent of each vertex from 1 on, and a setup whose parameters `u` and `v` are the edges.
fn tree(random: &mut Rng, count: usize) -> (Vec<usize>, Setup) {
    let parents: Vec<usize> = (1..count).map(|vertex| random.usize(..vertex)).collect();
    let children: Vec<usize> = (1..count).collect();
    let setup = Setup::default().param("u", format!("{parents:?}"));
    (parents, setup.param("v", format!("{children:?}")))
}

#[test]
fn cutting_branches_from_a_tree() {
    let rules = "param u[], v[]; heap left[]
        move [y for y in left if x not in path(u, v, 0, y)] for x in left if x > 0";
    for mut random in rounds() {
        let ((parents, setup), mut values) = (tree(&mut random, 8), [0; 8]);
        for vertex in (1..8).rev() {
            values[parents[vertex - 1]] ^= values[vertex] + 1;
        }
        assert_eq!(eval_with(rules, setup, "grundy(0 to 7)"), values[0].to_string());
    }
}

#[test]
fn removing_leaves_until_the_root_goes() {
    let rules = "param u[], v[]; heap left[]
        lose if 0 not in left
        move [y for y in left if y != x] for x in left
            if sum(y in left for y in neighbours(u, v, x)) <= 1";
    for mut random in rounds() {
        let count = random.usize(2..9);
        let (parents, setup) = tree(&mut random, count);
        let first_wins =
            parents.iter().filter(|parent| **parent == 0).count() == 1 || count % 2 == 0;
        assert_eq!(
            eval_with(rules, setup, &format!("wins(range({count}))")),
            first_wins.to_string()
        );
    }
}

#[test]
fn deleting_pairs_of_letters() {
    let rules = "heap s[]; move s[:i] + s[i + 2:] for i in range(len(s) - 1) if s[i] == s[i + 1]";
    let moves = |word: &Vec<i64>| {
        let pairs = (1..word.len()).filter(|&end| word[end - 1] == word[end]);
        pairs.map(|end| without(&without(word, end), end - 1)).collect()
    };
    for word in rounds().map(|mut random| list(&mut random, 9, 0..=1)) {
        assert_eq!(eval(rules, &format!("wins({word:?})")), wins(&word, &moves).to_string());
    }
}

#[test]
fn building_a_prefix_of_a_word() {
    let rules = "param words[][]; heap said[]
        move w[:len(said) + 1] for w in words if len(w) > len(said) and w[:len(said)] == said";
    for mut random in rounds() {
        let words: Vec<Vec<i64>> = (2..6).map(|length| list(&mut random, length, 0..=1)).collect();
        let moves = |said: &Vec<i64>| {
            let longer = [0, 1].map(|letter| [&said[..], &[letter]].concat());
            longer.into_iter().filter(|it| words.iter().any(|word| word.starts_with(it))).collect()
        };
        let setup = Setup::default().param("words", format!("{words:?}"));
        assert_eq!(eval_with(rules, setup, "wins([])"), wins(&vec![], &moves).to_string());
    }
}

#[test]
fn playing_a_higher_card() {
    let rules = "heap mine[], theirs[], top = 0
        move (theirs, remove(mine, i), card) for i, card in enumerate(mine) if card > top";
    let moves = |(mine, theirs, top): &(Vec<i64>, Vec<i64>, i64)| {
        let higher = (0..mine.len()).filter(|&place| mine[place] > *top);
        higher.map(|place| (theirs.clone(), without(mine, place), mine[place])).collect()
    };
    for mut random in rounds() {
        let hands = (list(&mut random, 4, 1..=9), list(&mut random, 4, 1..=9), 0);
        let question = format!("wins(({:?}, {:?}))", hands.0, hands.1);
        assert_eq!(eval(rules, &question), wins(&hands, &moves).to_string());
    }
}

#[test]
fn tricks_whose_winner_leads() {
    let rules = "players N, S; heap north[], south[], led = 0, who = 0
        turn [N, S][who]
        let hand = [north, south][who]
        let after(i, led, who) = (remove(north, i), south, led, who) if mover == N
            else (north, remove(south, i), led, who)
        move after(i, card, 1 - who) for i, card in enumerate(hand) if led == 0
        move after(i, 0, who if card > led else 1 - who) gains (1 if card > led else -1)
            for i, card in enumerate(hand) if led > 0";
    /// The leader's tricks less the other's.
    fn lead(mine: &[i64], theirs: &[i64]) -> i64 {
        let trick = |a: usize, b: usize| match (without(mine, a), without(theirs, b)) {
            (rest, others) if theirs[b] > mine[a] => -1 - lead(&others, &rest),
            (rest, others) => 1 + lead(&rest, &others),
        };
        let answered = |a| (0..theirs.len()).map(|b| trick(a, b)).min();
        (0..mine.len()).filter_map(answered).max().unwrap_or(0)
    }
    for mut random in rounds() {
        let (north, south) = (list(&mut random, 4, 1..=9), list(&mut random, 4, 1..=9));
        let question = format!("score(({north:?}, {south:?}))");
        assert_eq!(eval(rules, &question), lead(&north, &south).to_string());
    }
}

#[test]
fn a_chase_among_walls() {
    let rules = "players Cop, Robber; param wall[][]; heap a, b, x, y
        let open(r, c) = 0 <= r < len(wall) and 0 <= c < len(wall[r]) and not wall[r][c]
        Cop wins if (a, b) == (x, y)
        let steps = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]
        Cop moves (a + r, b + c, x, y) for r, c in steps if open(a + r, b + c)
        Robber moves (a, b, x + r, y + c) for r, c in steps if open(x + r, y + c)";
    let mut catches = 0;
    for mut random in rounds() {
        let mut wall: Vec<Vec<i64>> = (0..3).map(|_| vec![0; 3]).collect();
        (0..2).for_each(|_| wall[random.usize(..3)][1] = 1);
        let cells: Vec<usize> = (0..9).filter(|cell| wall[cell / 3][cell % 3] == 0).collect();
        let near = |from: usize| {
            let is_near =
                move |to: &usize| (to / 3).abs_diff(from / 3) + (to % 3).abs_diff(from % 3) <= 1;
            cells.iter().copied().filter(is_near)
        };
        // How long the chase lasts, with the cop to move and with the robber.
        let mut lasts = [[[99; 9]; 9]; 2];
        for _ in 0..40 {
            for (&cop, &robber) in
                cells.iter().flat_map(|cop| cells.iter().map(move |it| (cop, it)))
            {
                let chased = near(cop).map(|to| lasts[1][to][robber]).min().unwrap();
                let fled = near(robber).map(|to| lasts[0][cop][to]).max().unwrap();
                for (mover, rest) in [chased, fled].into_iter().enumerate() {
                    lasts[mover][cop][robber] = if cop == robber { 0 } else { 99.min(rest + 1) };
                }
            }
        }
        catches += usize::from(lasts[0][0][8] < 99);
        let question = "99 if draws((0, 0, 2, 2)) else remoteness((0, 0, 2, 2))";
        let setup = Setup::default().param("wall", format!("{wall:?}"));
        assert_eq!(eval_with(rules, setup, question), lasts[0][0][8].to_string());
    }
    assert!((1..12).contains(&catches), "{catches}");
}

#[test]
fn sowing_seeds_with_extra_turns() {
    // Each side has two pits and then its store.
    let rules = "heap pits[], side = 0
        turn [First, Second][side]
        let sown(i) = [(0 if j == i else p) + (pits[i] + (i - j) % 6) // 6 for j, p in enumerate(pits)]
        move (sown(i), side if (i + pits[i]) % 6 == 3 * side + 2 else 1 - side)
            for i in 3 * side to 3 * side + 1 if pits[i] > 0
        score sum(pits[:3]) - sum(pits[3:])";
    fn lead(pits: [i64; 6], side: usize) -> i64 {
        let sow = |pit: usize| {
            let (mut next, mut at) = (pits, pit);
            for _ in 0..std::mem::take(&mut next[pit]) {
                at = (at + 1) % 6;
                next[at] += 1;
            }
            lead(next, if at == 3 * side + 2 { side } else { 1 - side })
        };
        let all = (3 * side..3 * side + 2).filter(|&pit| pits[pit] > 0).map(sow);
        let best = if side == 0 { all.max() } else { all.min() };
        best.unwrap_or(pits[..3].iter().sum::<i64>() - pits[3..].iter().sum::<i64>())
    }
    for mut random in rounds() {
        let pits = [1, 1, 0, 1, 1, 0].map(|is_pit| is_pit * random.i64(0..=3));
        assert_eq!(eval(rules, &format!("score({pits:?})")), lead(pits, 0).to_string());
    }
}

#[test]
fn collecting_points_across_a_board() {
    let rules = "param cell[][]; heap r, c
        require r < len(cell) and c < len(cell[r])
        move (r + 1, c) gains cell[r + 1][c]
        move (r, c + 1) gains cell[r][c + 1]";
    fn lead(cells: &[Vec<i64>], row: usize, column: usize) -> i64 {
        let step = |(row, column): (usize, usize)| {
            Some(cells.get(row)?.get(column)? - lead(cells, row, column))
        };
        [(row + 1, column), (row, column + 1)].into_iter().filter_map(step).max().unwrap_or(0)
    }
    for mut random in rounds() {
        let cells: Vec<Vec<i64>> = (0..4).map(|_| list(&mut random, 5, -9..=9)).collect();
        let setup = Setup::default().param("cell", format!("{cells:?}"));
        assert_eq!(eval_with(rules, setup, "score((0, 0))"), lead(&cells, 0, 0).to_string());
    }
}

#[test]
fn dropping_discs_for_three_in_a_line() {
    let rules = "players Red, Blue; heap g[][]
        let at(c, r) = g[c][r] if 0 <= c < len(g) and 0 <= r < len(g[c]) else 0
        let three(colour) = any(all(at(c + k * x, r + k * y) == colour for k in 0 to 2)
            for c in range(len(g)) for r in 0 to 2 for x, y in [(1, 0), (0, 1), (1, 1), (1, -1)])
        lose if three(2 if mover == Red else 1)
        draw if all(0 not in column for column in g)
        move replace(g, c, 3 - count(g[c], 0), 1 if mover == Red else 2) for c in range(len(g)) if 0 in g[c]";
    fn result(board: &mut [Vec<i32>], colour: i32) -> i32 {
        let at = |c: i32, r: i32| board.get(c as usize).and_then(|it| it.get(r as usize)).copied();
        let lines =
            (0..12).flat_map(|cell| [(1, 0), (0, 1), (1, 1), (1, -1)].map(|step| (cell, step)));
        let is_three = |(cell, (x, y)): (i32, (i32, i32))| {
            (0..3).all(|k| at(cell / 3 + k * x, cell % 3 + k * y) == Some(3 - colour))
        };
        if lines.into_iter().any(is_three) {
            return -1;
        }
        let drop_in = |column: usize| {
            (board[column].len() < 3).then(|| {
                board[column].push(colour);
                (-result(board, 3 - colour), board[column].pop()).0
            })
        };
        (0..4).filter_map(drop_in).max().unwrap_or(0)
    }
    for mut random in rounds() {
        let mut board = vec![vec![]; 4];
        for colour in [1, 2, 1, 2, 1, 2] {
            let open: Vec<usize> = (0..4).filter(|&column| board[column].len() < 3).collect();
            board[random.choice(open).unwrap()].push(colour);
        }
        let grid: Vec<_> =
            board.iter().map(|it| [&it[..], &[0; 3]].concat()[..3].to_vec()).collect();
        let expected = ["Blue", "Draw", "Red"][(result(&mut board, 1) + 1) as usize];
        assert_eq!(eval(rules, &format!("winner({grid:?})")), expected);
    }
}
