//! Axes over exact integers. Floating point only places things, and never reaches a label.

use grundy_base::int::Int;

/// A longer label is given once, in the axis's title, and the ticks count from it.
const LONGEST_LABEL: usize = 11;

/// A title, and labels at fractions of the axis's length.
#[derive(Default)]
pub(super) struct Axis {
    pub(super) title: String,
    pub(super) ticks: Vec<(f64, String)>,
}

/// The leading bits of a number, and how many were dropped.
fn leading(number: &Int) -> (f64, f64) {
    let dropped = number.bits().saturating_sub(60);
    (number.shr(dropped).to_i64().unwrap_or(0) as f64, dropped as f64)
}

pub(super) fn ratio(part: &Int, whole: &Int) -> f64 {
    let ((part, up), (whole, down)) = (leading(part), leading(whole));
    if part == 0.0 { 0.0 } else { part / whole * (up - down).exp2() }
}

/// For a positive number.
pub(super) fn log10(number: &Int) -> f64 {
    let (first, dropped) = leading(number);
    first.log10() + dropped * std::f64::consts::LOG10_2
}

fn superscript(exponent: usize) -> String {
    let raised: Vec<char> = "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().collect();
    exponent.to_string().bytes().map(|digit| raised[usize::from(digit - b'0')]).collect()
}

/// A number, exactly, with a power of ten where that is shorter.
pub(super) fn number(number: &Int) -> String {
    if number.is_negative() {
        return format!("−{}", self::number(&number.abs()));
    }
    let digits = number.to_string();
    let (figures, power) = (digits.trim_end_matches('0'), superscript(digits.len() - 1));
    match figures.len() {
        _ if digits.len() <= 6 => digits,
        1 if figures == "1" => format!("10{power}"),
        1 => format!("{figures}×10{power}"),
        2..=4 => format!("{}.{}×10{power}", &figures[..1], &figures[1..]),
        _ => number.brief(),
    }
}

/// The least of 1, 2, 5, 10, 20 and so on that is at least `least`.
pub(super) fn round_step(least: &Int) -> Int {
    let power = Int::from(10).pow(least.to_string().len() as u32 - 1);
    [1, 2, 5]
        .into_iter()
        .map(|factor| &power * factor)
        .find(|step| step >= least)
        .unwrap_or(power * 10)
}

impl Axis {
    /// About `most` round numbers from `low` to `high`, where `place` puts them.
    pub(super) fn linear(
        title: &str,
        (low, high): (&Int, &Int),
        most: f64,
        place: impl Fn(&Int) -> f64,
    ) -> Axis {
        let step =
            round_step(&(high - low).div_ceil(&Int::from((most as i64).max(1))).max(Int::ONE));
        let from = |first: Int| {
            let all = std::iter::successors(Some(first), |tick| Some(tick + &step));
            all.take_while(|tick| tick <= high)
        };
        let ticks: Vec<_> =
            from(low.div_ceil(&step) * &step).map(|it| (place(&it), number(&it))).collect();
        if ticks.iter().all(|(_, label)| label.chars().count() <= LONGEST_LABEL) {
            return Axis { title: title.to_owned(), ticks };
        }
        let label = |tick: Int| (place(&tick), format!("+{}", number(&(tick - low))));
        Axis {
            title: format!("{title}, from {}", number(low)),
            ticks: from(low.clone()).map(label).collect(),
        }
    }

    /// The room that the longest label needs.
    pub(super) fn label_width(&self) -> f64 {
        self.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0) as f64 * 7.5
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_exact() {
        let labels = ["999999", "1e6", "2.5e18", "1e18 + 1", "1e400"];
        assert_eq!(
            labels.map(|text| number(&text.parse::<crate::Int>().unwrap().0)),
            ["999999", "10⁶", "2.5×10¹⁸", "1000000000000000001", "10⁴⁰⁰"]
        );
    }

    #[test]
    fn a_short_range_of_huge_heaps_is_counted_from_its_start() {
        let low: Int = Int::from(10).pow(30);
        let axis = Axis::linear("heap", (&low, &(&low + 40)), 4.0, |tick| {
            ratio(&(tick - &low), &40.into())
        });
        assert_eq!(axis.title, "heap, from 10³⁰");
        assert_eq!(axis.ticks[1], (0.25, "+10".to_owned()));
    }
}
