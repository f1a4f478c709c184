//! Numbers in stored files.

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use crate::int::Int;

/// A natural number as a string of decimal digits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Decimal(pub Int);

impl TryFrom<String> for Decimal {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<Decimal, &'static str> {
        let is_plain = digits.len() <= 11_000 && digits.bytes().all(|byte| byte.is_ascii_digit());
        let number = is_plain.then(|| BigInt::parse_bytes(digits.as_bytes(), 10)).flatten();
        number
            .map(|number| Decimal(Int::from_big(number)))
            .ok_or("expected a natural number of up to 11,000 digits")
    }
}
