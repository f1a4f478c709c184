//! What plots show, read back from their SVG.

use grundy::{Chart, Game, Int, Plot, Quantity, Rules, Setup};

const LOSING: &str = "#d55e00";

fn game(rules: &str) -> Game {
    Game::new(&Rules::from_spec(rules).unwrap(), Setup::default()).unwrap()
}

fn plot(rules: &str, quantity: Quantity, to: &str) -> Plot {
    game(rules).plot(&Chart::table(quantity, Int::from(0)..=to.parse().unwrap())).unwrap()
}

fn texts(plot: &Plot) -> Vec<String> {
    let document = roxmltree::Document::parse(&plot.svg).unwrap();
    let all = document.descendants().filter(|node| node.has_tag_name("text"));
    all.filter_map(|node| node.text().map(str::to_owned)).collect()
}

fn path(plot: &Plot, colour: &str) -> String {
    let document = roxmltree::Document::parse(&plot.svg).unwrap();
    let all = document.descendants().filter(|node| node.attribute("stroke") == Some(colour));
    all.filter_map(|node| node.attribute("d")).collect()
}

/// The columns and rows of a grid's cells that have a colour.
fn cells(plot: &Plot, colour: &str) -> Vec<(i64, i64)> {
    let (mut cells, mut x, mut y) = (vec![], 0, 0);
    for stroke in path(plot, colour).split('m').skip(1) {
        let numbers: Vec<i64> = stroke.split([' ', 'h']).map(|it| it.parse().unwrap()).collect();
        (x, y) = (x + numbers[0] + numbers[2], y + numbers[1]);
        cells.extend((x - numbers[2]..x).map(|x| (x, y)));
    }
    cells
}

#[test]
fn a_heat_map_picks_out_exactly_the_losing_heaps() {
    let rules = "heap a, b; move (a - k, b) for k in 1 to a; move (a, b - k) for k in 1 to 2";
    for quantity in [Quantity::Values, Quantity::Outcomes] {
        let drawn = cells(&plot(rules, quantity, "20"), LOSING);
        assert_eq!(drawn, (0..=20).map(|row| ((20 - row) % 3, row)).collect::<Vec<_>>());
    }
}

#[test]
fn a_strip_has_whole_periods_to_a_row() {
    let drawn =
        cells(&plot("heap n; move n - k for k in 1 to 6", Quantity::Outcomes, "99"), LOSING);
    assert!(drawn.len() == 15 && drawn.iter().all(|(column, _)| column % 7 == 0), "{drawn:?}");
}

#[test]
fn values_get_a_dot_each_and_the_period_is_marked() {
    let plot = plot("dawsons-chess", Quantity::Values, "200");
    assert_eq!(
        [LOSING, "#0072b2"].map(|it| path(&plot, it).matches('M').count()).iter().sum::<usize>(),
        201
    );
    for label in ["preperiod 52", "period 34", "heap n", "Grundy value"] {
        assert!(texts(&plot).contains(&label.to_owned()), "{label}");
    }
}

#[test]
fn a_conjectured_period_is_never_marked_as_known() {
    let plot = plot(
        "heap n; move n - 1; move n - 2; move n - sum(digits(3 * n + 1))",
        Quantity::Values,
        "20000",
    );
    assert!(texts(&plot).contains(&"conjectured period 3".to_owned()));
    assert!(plot.description.contains("conjecture") && !plot.description.contains("proved"));
}

#[test]
fn huge_ranges_are_drawn_from_the_law() {
    let runs = texts(&plot("furlo-rublo", Quantity::Values, "1e100"));
    assert!(runs.contains(&"10¹⁰⁰".to_owned()) && runs.contains(&"0".to_owned()), "{runs:?}");
    assert!(
        plot("kayles", Quantity::Values, "1e18").description.contains("The start of the table")
    );
    assert!(plot("nim", Quantity::Values, "1e400").description.contains("A sample"));
}

#[test]
fn a_long_noisy_table_makes_a_small_file() {
    assert!(plot("subtract-square", Quantity::Values, "200000").svg.len() < 1_000_000);
    assert!(plot("wythoff", Quantity::Values, "700").svg.len() < 1_500_000);
}

#[test]
fn a_thermograph_gives_the_mean_and_the_temperature() {
    let mut game = game(
        "players L, R; heap n; L moves n - 1 if n < 9; L moves 3 if n == 9; R moves 0 if n == 9",
    );
    let position = game.position(&["9"]).unwrap();
    let plot = game.plot(&Chart::thermograph(position)).unwrap();
    assert!(
        plot.description.ends_with("Mean 3/2, temperature 3/2, stops 3 and 0."),
        "{}",
        plot.description
    );
    assert!(texts(&plot).contains(&"R starts".to_owned()));
}

#[test]
fn a_title_stays_text() {
    let plot = plot("title \"</text><script>&x;]]>\"; heap n; move n - 1", Quantity::Values, "0");
    assert!(texts(&plot).contains(&"</text><script>&x;]]>".to_owned()));
    #[cfg(feature = "png")]
    assert!(plot.to_png().unwrap().starts_with(b"\x89PNG"));
}
