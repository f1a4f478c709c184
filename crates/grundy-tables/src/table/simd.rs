//! Runs a kernel with the widest vectors that this processor has.
//!
//! A kernel is written once, over [`Isa`], and compiled twice: for AVX2 and for any processor.
//! Setting `GRUNDY_PORTABLE` in the environment picks the second.
#![allow(unsafe_code)]

/// Operations on 256 bits. Holding a value of the type is the evidence that the processor has them.
pub(super) trait Isa: Copy {
    type Vector: Copy;
    /// Whether [`Isa::members`] beats looking at the bytes one by one.
    const SHUFFLES: bool;

    /// Runs a kernel in a function of its own, which is compiled for this instruction set. Mark the
    /// kernel and all that it calls `#[inline(always)]`, or it gains nothing.
    fn enable<T>(self, kernel: impl FnOnce() -> T) -> T;

    fn words(self, words: [u64; 4]) -> Self::Vector;
    fn to_words(self, vector: Self::Vector) -> [u64; 4];
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// A bit for each word that is all ones.
    fn full_words(self, vector: Self::Vector) -> u32;
    /// In each byte, moves bit i to place `i ^ by`, for `by` below 8.
    fn xor_places(self, vector: Self::Vector, by: usize) -> Self::Vector;
    /// Word i of the result holds byte i of each vector.
    fn byte_columns(self, vectors: [Self::Vector; 8]) -> [u64; 32];
    /// Byte i is `rising[31 - i] ^ falling[i] ^ base`.
    fn byte_sums(self, rising: &[u8; 32], falling: &[u8; 32], base: u8) -> Self::Vector;
    /// The same for numbers below 2^15, in some order, with 255 for any sum that is larger.
    fn short_sums(self, rising: &[u16; 32], falling: &[u16; 32], base: u16) -> Self::Vector;
    /// A bit for each byte v that is below 128 and has bit [`member_place`]`(v)` of the set.
    fn members(self, vector: Self::Vector, set: u128) -> u32;

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.words([0; 4])
    }

    #[inline(always)]
    fn load(self, bytes: &[u8; 32]) -> Self::Vector {
        self.words(bytemuck::cast::<_, [u64; 4]>(*bytes).map(u64::from_le))
    }

    #[inline(always)]
    fn store(self, vector: Self::Vector, bytes: &mut [u8; 32]) {
        *bytes = bytes_of(self.to_words(vector));
    }
}

/// Rows of `N` places in some bytes, to load vectors from with one bounds check for them all.
#[derive(Clone, Default)]
pub(super) struct Offsets<const N: usize> {
    rows: Vec<[u32; N]>,
    /// No offset is larger.
    largest: usize,
}

impl<const N: usize> Offsets<N> {
    pub(super) fn push(&mut self, row: [usize; N]) {
        self.largest = row.into_iter().fold(self.largest, usize::max);
        self.rows.push(row.map(|offset| offset as u32));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// For each column of some rows, the union of the `WIDTH` vectors that start at its offsets.
    #[inline(always)]
    pub(super) fn unions<I: Isa, const WIDTH: usize>(
        &self,
        isa: I,
        bytes: &[u8],
        rows: std::ops::Range<usize>,
    ) -> [[I::Vector; WIDTH]; N] {
        assert!(bytes.len().checked_sub(32 * WIDTH).is_some_and(|last| self.largest <= last));
        let mut unions = [[isa.zero(); WIDTH]; N];
        for row in &self.rows[rows] {
            for (union, &offset) in unions.iter_mut().zip(row) {
                // SAFETY: the offset is at most `largest`, so the assertion above covers these bytes.
                let vectors =
                    unsafe { &*bytes.as_ptr().add(offset as usize).cast::<[[u8; 32]; WIDTH]>() };
                for (union, vector) in union.iter_mut().zip(vectors) {
                    *union = isa.or(*union, isa.load(vector));
                }
            }
        }
        unions
    }
}

/// Where a set for [`Isa::members`] keeps a number below 128: a byte shuffle goes by the low bits.
#[inline(always)]
pub(super) const fn member_place(number: u8) -> u32 {
    (number % 16 * 8 + number / 16 % 8) as u32
}

/// Moves bit i of a word to place `i ^ by`, for `by` below 64.
#[inline(always)]
pub(super) const fn xor_places(mut word: u64, by: usize) -> u64 {
    let mut half = 1;
    while half < 64 {
        if by & half != 0 {
            let mask = u64::MAX / ((1 << half) + 1);
            word = (word & mask) << half | word >> half & mask;
        }
        half *= 2;
    }
    word
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Portable;

#[inline(always)]
fn bytes_of(words: [u64; 4]) -> [u8; 32] {
    bytemuck::cast(words.map(u64::to_le))
}

impl Isa for Portable {
    type Vector = [u64; 4];
    const SHUFFLES: bool = false;

    #[inline(never)]
    fn enable<T>(self, kernel: impl FnOnce() -> T) -> T {
        kernel()
    }

    #[inline(always)]
    fn words(self, words: [u64; 4]) -> [u64; 4] {
        words
    }

    #[inline(always)]
    fn to_words(self, vector: [u64; 4]) -> [u64; 4] {
        vector
    }

    #[inline(always)]
    fn or(self, a: [u64; 4], b: [u64; 4]) -> [u64; 4] {
        std::array::from_fn(|word| a[word] | b[word])
    }

    #[inline(always)]
    fn full_words(self, vector: [u64; 4]) -> u32 {
        (0..4).fold(0, |full, word| full | u32::from(vector[word] == u64::MAX) << word)
    }

    #[inline(always)]
    fn xor_places(self, vector: [u64; 4], by: usize) -> [u64; 4] {
        vector.map(|word| xor_places(word, by % 8))
    }

    #[inline(always)]
    fn byte_columns(self, vectors: [[u64; 4]; 8]) -> [u64; 32] {
        let rows = vectors.map(bytes_of);
        std::array::from_fn(|place| u64::from_le_bytes(std::array::from_fn(|row| rows[row][place])))
    }

    #[inline(always)]
    fn byte_sums(self, rising: &[u8; 32], falling: &[u8; 32], base: u8) -> [u64; 4] {
        self.load(&std::array::from_fn(|place| rising[31 - place] ^ falling[place] ^ base))
    }

    #[inline(always)]
    fn short_sums(self, rising: &[u16; 32], falling: &[u16; 32], base: u16) -> [u64; 4] {
        let sum = |place: usize| (rising[31 - place] ^ falling[place] ^ base).min(255) as u8;
        self.load(&std::array::from_fn(sum))
    }

    #[inline(always)]
    fn members(self, vector: [u64; 4], set: u128) -> u32 {
        let has = |byte: u8| byte < 128 && set >> member_place(byte) & 1 == 1;
        bytes_of(vector).into_iter().rfold(0, |all, byte| all << 1 | u32::from(has(byte)))
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    /// Only [`Avx2::detect`] makes one.
    #[derive(Clone, Copy, Debug)]
    pub(in crate::table) struct Avx2(());

    impl Avx2 {
        pub(super) fn detect() -> Option<Avx2> {
            (is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("popcnt"))
            .then_some(Avx2(()))
        }
    }

    /// For each `by`, what `xor_places` makes of a byte's low four bits, and of its high four.
    static NIBBLES: [[[u8; 32]; 2]; 8] = {
        let (mut tables, mut entry) = ([[[0; 32]; 2]; 8], 0);
        while entry < 8 * 2 * 32 {
            let (by, half, place) = (entry / 64, entry / 32 % 2, entry % 32);
            tables[by][half][place] =
                super::xor_places((place as u64 % 16) << (4 * half), by) as u8;
            entry += 1;
        }
        tables
    };

    /// Swaps the halves of a vector, each shuffled.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn reverse(vector: __m256i, shuffle: __m256i) -> __m256i {
        let halves = _mm256_shuffle_epi8(vector, shuffle);
        _mm256_permute2x128_si256(halves, halves, 1)
    }

    /// Methods that are AVX2 instructions on registers, and touch no memory.
    macro_rules! instructions {
        ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
            #[inline(always)]
            fn $name(self, $($argument: $type),*) -> $result {
                // SAFETY: `self` is the evidence that the processor has AVX2.
                unsafe { $body }
            }
        )*};
    }

    impl super::Isa for Avx2 {
        type Vector = __m256i;
        const SHUFFLES: bool = true;

        #[inline(always)]
        fn enable<T>(self, kernel: impl FnOnce() -> T) -> T {
            #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
            #[inline(never)]
            fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
                kernel()
            }
            // SAFETY: `detect` has seen these features.
            unsafe { with_avx2(kernel) }
        }

        #[inline(always)]
        fn words(self, words: [u64; 4]) -> __m256i {
            cast(words)
        }

        #[inline(always)]
        fn to_words(self, vector: __m256i) -> [u64; 4] {
            cast(vector)
        }

        #[inline(always)]
        fn load(self, bytes: &[u8; 32]) -> __m256i {
            cast(*bytes)
        }

        #[inline(always)]
        fn store(self, vector: __m256i, bytes: &mut [u8; 32]) {
            *bytes = cast(vector);
        }

        instructions! {
            fn or(a: __m256i, b: __m256i) -> __m256i = _mm256_or_si256(a, b);
            fn full_words(a: __m256i) -> u32 = {
                let full = _mm256_cmpeq_epi64(a, _mm256_set1_epi8(-1));
                _mm256_movemask_pd(_mm256_castsi256_pd(full)) as u32
            };
            fn xor_places(a: __m256i, by: usize) -> __m256i = {
                let ([low, high], nibble) = (&NIBBLES[by % 8], _mm256_set1_epi8(15));
                let upper = _mm256_and_si256(_mm256_srli_epi16(a, 4), nibble);
                _mm256_or_si256(
                    _mm256_shuffle_epi8(cast(*low), _mm256_and_si256(a, nibble)),
                    _mm256_shuffle_epi8(cast(*high), upper),
                )
            };
            fn byte_columns(rows: [__m256i; 8]) -> [u64; 32] = {
                let mut columns = [[_mm_setzero_si128(); 8]; 2];
                let mut pairs = [[_mm256_setzero_si256(); 4]; 2];
                for (pair, &[a, b]) in rows.as_chunks().0.iter().enumerate() {
                    pairs[0][pair] = _mm256_unpacklo_epi8(a, b);
                    pairs[1][pair] = _mm256_unpackhi_epi8(a, b);
                }
                for (half, [a, b, c, d]) in pairs.into_iter().enumerate() {
                    let (low, high) = (
                        [_mm256_unpacklo_epi16(a, b), _mm256_unpacklo_epi16(c, d)],
                        [_mm256_unpackhi_epi16(a, b), _mm256_unpackhi_epi16(c, d)],
                    );
                    for (quarter, [a, b]) in [low, high].into_iter().enumerate() {
                        let words = [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)];
                        for (eighth, words) in words.into_iter().enumerate() {
                            let place = 4 * half + 2 * quarter + eighth;
                            [columns[0][place], columns[1][place]] = cast(words);
                        }
                    }
                }
                cast(columns)
            };
            fn byte_sums(rising: &[u8; 32], falling: &[u8; 32], base: u8) -> __m256i = {
                let backwards = cast([[0x0809_0a0b_0c0d_0e0f_u64, 0x0001_0203_0405_0607]; 2]);
                let sums = _mm256_xor_si256(reverse(cast(*rising), backwards), cast(*falling));
                _mm256_xor_si256(sums, _mm256_set1_epi8(base as i8))
            };
            fn short_sums(rising: &[u16; 32], falling: &[u16; 32], base: u16) -> __m256i = {
                let backwards = cast([[0x0908_0b0a_0d0c_0f0e_u64, 0x0100_0302_0504_0706]; 2]);
                let ([a, b], [c, d]): ([__m256i; 2], [__m256i; 2]) = (cast(*rising), cast(*falling));
                let base = _mm256_set1_epi16(base as i16);
                _mm256_packus_epi16(
                    _mm256_xor_si256(reverse(b, backwards), _mm256_xor_si256(c, base)),
                    _mm256_xor_si256(reverse(a, backwards), _mm256_xor_si256(d, base)),
                )
            };
            fn members(a: __m256i, set: u128) -> u32 = {
                let rows = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(cast(set)), a);
                let high = _mm256_and_si256(_mm256_srli_epi16(a, 4), _mm256_set1_epi8(15));
                let bits = _mm256_shuffle_epi8(cast([0x8040_2010_0804_0201_u64; 4]), high);
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(rows, bits), bits)) as u32
            };
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Simd {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
}

impl Simd {
    pub(super) fn detect(tuning: grundy_base::tuning::Tuning) -> Simd {
        if tuning.is_portable {
            return Simd::Portable(Portable);
        }
        #[cfg(target_arch = "x86_64")]
        if let (Some(avx2), None) = (avx2::Avx2::detect(), std::env::var_os("GRUNDY_PORTABLE")) {
            return Simd::Avx2(avx2);
        }
        Simd::Portable(Portable)
    }
}

/// Evaluates `$body` with `$isa: impl Isa`, in a function compiled for that instruction set.
macro_rules! vectorised {
    ($simd:expr, |$isa:ident| $body:expr) => {
        match $simd {
            $crate::table::simd::Simd::Portable($isa) => {
                $crate::table::simd::Isa::enable($isa, || $body)
            }
            #[cfg(target_arch = "x86_64")]
            $crate::table::simd::Simd::Avx2($isa) => $crate::table::simd::Isa::enable(
                $isa,
                #[inline(always)]
                || $body,
            ),
        }
    };
}

pub(super) use vectorised;
