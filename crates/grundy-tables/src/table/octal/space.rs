//! Sparse spaces: a mask sorts values into common and rare, so that two common ones add up to a
//! rare one. A common value is then an option only through a rare heap, and those are few.

use grundy_rules::shape::Octal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Space {
    /// Never zero.
    pub(super) mask: u32,
    /// If a heap's parity counts too: the parity of what every split removes.
    pub(super) parity: Option<usize>,
}

impl Space {
    /// What a heap's size adds to the parity of its masked value.
    #[inline(always)]
    pub(super) fn side(self, heap: usize) -> usize {
        self.parity.map_or(0, |removed| (heap + removed) % 2)
    }

    #[inline(always)]
    pub(super) fn is_common(self, value: u32, side: usize) -> bool {
        ((value & self.mask).count_ones() as usize + side) % 2 == 1
    }

    /// The value without the mask's lowest bit, which the higher bits decide. On one side, this
    /// numbers the common values in order, and the index of a nim-sum is the nim-sum of the indices.
    #[inline(always)]
    pub(super) fn index(self, value: u32) -> usize {
        let below = (1 << self.mask.trailing_zeros()) - 1;
        (value & below | value >> 1 & !below) as usize
    }

    /// The common value with an index.
    pub(super) fn value(self, index: usize, side: usize) -> u32 {
        let (index, bit) = (index as u32, 1 << self.mask.trailing_zeros());
        let value = index & (bit - 1) | (index & !(bit - 1)) << 1;
        if self.is_common(value, side) { value } else { value | bit }
    }

    /// `counts[2 * v + p]` is the number of heaps with the value v and the parity p.
    pub(super) fn rare_heaps(self, counts: &[u64]) -> u64 {
        let is_rare = |place: usize| !self.is_common(place as u32 / 2, self.side(place));
        counts.iter().enumerate().filter(|&(place, _)| is_rare(place)).map(|(_, count)| count).sum()
    }

    /// The space with the fewest rare heaps, by a Walsh-Hadamard transform of the counts.
    pub(super) fn best(counts: &[u64], game: &Octal) -> Space {
        let mut excess: Vec<i64> = counts.iter().map(|&count| count as i64).collect();
        for half in (0..excess.len().ilog2()).map(|level| 1 << level) {
            for pair in excess.chunks_exact_mut(2 * half) {
                let (low, high) = pair.split_at_mut(half);
                low.iter_mut().zip(high).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
            }
        }
        // Splits that remove both odd and even amounts would put one value on both sides.
        let removed = game.pairs[0].removed % 2;
        let is_even_handed = game.pairs.iter().all(|pair| pair.removed % 2 == removed);
        let spaces = (2..excess.len()).filter(|place| place % 2 == 0 || is_even_handed);
        let best =
            spaces.min_by_key(|&place| excess[place] * if place & removed == 1 { -1 } else { 1 });
        let place = best.unwrap_or(2);
        Space { mask: place as u32 / 2, parity: (place % 2 == 1).then_some(removed) }
    }
}
