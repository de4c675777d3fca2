use std::{fmt, str::FromStr};

use crate::InvalidValue;

/// An ISO 4217 code, such as `EUR`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Currency(String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Money {
    /// In the currency's smallest unit, such as cents.
    pub amount: u64,
    pub currency: Currency,
}

impl Currency {
    pub fn from_stored(code: String) -> Self {
        Self(code)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn decimals(&self) -> u32 {
        iso_currency::Currency::from_code(&self.0).and_then(|it| it.exponent()).map_or(0, u32::from)
    }
}

impl FromStr for Currency {
    type Err = InvalidValue;

    fn from_str(typed: &str) -> Result<Self, InvalidValue> {
        let known = iso_currency::Currency::from_code(&typed.trim().to_ascii_uppercase());
        let refusal = || InvalidValue::new("`currency` is an ISO 4217 code, such as EUR or USD.");
        known.map(|currency| Self(currency.code().to_owned())).ok_or_else(refusal)
    }
}

impl Money {
    /// Nine million of the largest values still add up within SQL's integers.
    pub const MAX_AMOUNT: u64 = 1_000_000_000_000;

    /// Reads a conversion's value. It has none if it has no currency and no amount above zero.
    pub fn parse(
        amount: Option<u64>,
        currency: Option<&str>,
    ) -> Result<Option<Self>, InvalidValue> {
        match (amount, currency) {
            (None | Some(0), None) => Ok(None),
            (Some(_), None) => Err(InvalidValue::new("`value` needs a `currency`, such as EUR.")),
            (None, Some(_)) => {
                Err(InvalidValue::new("`currency` needs a `value`, such as 1999 for 19.99."))
            }
            (Some(amount), Some(_)) if amount > Self::MAX_AMOUNT => {
                Err(InvalidValue(format!("`value` is at most {}.", Self::MAX_AMOUNT)))
            }
            (Some(amount), Some(code)) => Ok(Some(Self { amount, currency: code.parse()? })),
        }
    }
}

/// Writes whole units, as in `1,234.50 EUR` and `500 JPY`.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = self.currency.decimals();
        let unit = 10_u64.pow(decimals);
        f.write_str(&crate::with_commas(self.amount / unit))?;
        if decimals > 0 {
            write!(f, ".{:01$}", self.amount % unit, decimals as usize)?;
        }
        write!(f, " {}", self.currency.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Money;

    #[test]
    fn each_currency_has_its_own_number_of_decimals() {
        for (amount, code, written) in
            [(123_405, "eur", "1,234.05 EUR"), (500, "JPY", "500 JPY"), (1_050, "KWD", "1.050 KWD")]
        {
            assert_eq!(
                Money::parse(Some(amount), Some(code)).unwrap().unwrap().to_string(),
                written
            );
        }
    }
}
