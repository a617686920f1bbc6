//! Numbers as people type and read them.

use anyhow::{Context, Result, bail, ensure};

pub const COUNT_FORMS: &str =
    "write it like 1000000, 1,000,000, 1e6, 2^20 or 1M (1M is 1,000,000; 1Mi is 2^20)";

const SUFFIXES: [(&str, u128); 6] =
    [("ki", 1 << 10), ("mi", 1 << 20), ("gi", 1 << 30), ("k", 1_000), ("m", 1_000_000), ("g", 1_000_000_000)];

/// A whole number, computed exactly: never through a float.
pub fn parse_count(typed: &str) -> Result<u64> {
    let typed = typed.trim();
    ensure!(!typed.starts_with(['-', '−']), "`{typed}` is negative");
    let text = typed.trim_start_matches('+').to_lowercase().replace("**", "^");
    let whole = |part: &str| digits(part.trim(), typed);
    let power = |base: u128, exponent: u128| base.checked_pow(exponent.try_into().ok()?);

    let value = if let Some((base, exponent)) = text.split_once('^') {
        power(whole(base)?, whole(exponent)?)
    } else if let Some((base, shift)) = text.split_once("<<") {
        let base = whole(base)?;
        power(2, whole(shift)?).and_then(|scale| scale.checked_mul(base))
    } else if let Some((mantissa, exponent)) = text.split_once('e') {
        match power(10, whole(exponent.trim_start_matches('+'))?) {
            Some(scale) => scaled(mantissa, scale, typed)?,
            None => None,
        }
    } else if let Some((mantissa, scale)) =
        SUFFIXES.iter().find_map(|(suffix, scale)| Some((text.strip_suffix(suffix)?, *scale)))
    {
        scaled(mantissa.trim(), scale, typed)?
    } else {
        ensure!(
            text.split('.').skip(1).all(|group| group.len() != 3),
            "`{typed}` could mean thousands or a fraction; {COUNT_FORMS}"
        );
        scaled(&text, 1, typed)?
    };
    value.and_then(|value| value.try_into().ok()).with_context(|| format!("`{typed}` is too large"))
}

/// `mantissa` × `scale`, or None on overflow.
fn scaled(mantissa: &str, scale: u128, typed: &str) -> Result<Option<u128>> {
    let Some((whole, fraction)) = mantissa.split_once('.') else {
        return Ok(digits(mantissa, typed)?.checked_mul(scale));
    };
    ensure!(fraction.bytes().all(|b| b.is_ascii_digit()), "`{typed}` is not a whole number; {COUNT_FORMS}");
    let whole = if whole.is_empty() { String::new() } else { digits(whole, typed)?.to_string() };
    let product = digits(&format!("{whole}{fraction}"), typed)?.checked_mul(scale);
    let Some((product, divisor)) = product.zip(10u128.checked_pow(fraction.len() as u32)) else {
        return Ok(None);
    };
    ensure!(product % divisor == 0, "`{typed}` is not a whole number");
    Ok(Some(product / divisor))
}

/// Digits, optionally in groups of three.
fn digits(text: &str, typed: &str) -> Result<u128> {
    let groups: Vec<&str> = text.split(|c: char| ",_'".contains(c) || c.is_whitespace()).collect();
    let numeric = groups.iter().all(|g| !g.is_empty() && g.bytes().all(|b| b.is_ascii_digit()));
    // `0,500` and `1234,567` have a decimal comma.
    let leads_well = groups.len() == 1 || (groups[0].len() <= 3 && !groups[0].starts_with('0'));
    if !numeric || !leads_well || groups[1..].iter().any(|group| group.len() != 3) {
        bail!("`{typed}` is not a whole number; {COUNT_FORMS}");
    }
    groups.concat().parse().ok().with_context(|| format!("`{typed}` is too large"))
}

pub fn commas(value: u64) -> String {
    let digits = value.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Large powers of two as `2^25`; anything else in full.
pub fn size(value: u64) -> String {
    if value.is_power_of_two() && value > 1 << 16 { format!("2^{}", value.ilog2()) } else { commas(value) }
}

/// Three significant digits, or all the whole ones.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        v if v >= 99.95 => exact(value.round()),
        v if v >= 9.995 => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// A result: whole numbers in full, fractions to about eight digits.
pub fn exact(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e18 {
        let sign = if value < 0.0 { "-" } else { "" };
        format!("{sign}{}", commas(value.abs() as u64))
    } else if value.abs() >= 1e6 && value.abs() < 1e18 {
        exact(value.round())
    } else if (1e-4..1e6).contains(&value.abs()) {
        let whole_digits = value.abs().log10().max(0.0) as usize + 1;
        format!("{value:.*}", 8 - whole_digits)
    } else {
        format!("{value:.3e}")
    }
}

pub fn time(us: f64) -> String {
    match us.abs() {
        v if v >= 1e6 => format!("{} s", rounded(us / 1e6)),
        v if v >= 1e4 => format!("{} ms", rounded(us / 1e3)),
        v if v >= 1.0 => format!("{} µs", rounded(us)),
        v if v >= 0.01 => format!("{:.0} ns", us * 1e3),
        _ => format!("{:.1} ns", us * 1e3),
    }
}

pub fn bytes(count: u64) -> String {
    match count as f64 {
        v if v >= 1e9 => format!("{} GB", rounded(v / 1e9)),
        v if v >= 1e6 => format!("{} MB", rounded(v / 1e6)),
        v if v >= 1e3 => format!("{} kB", rounded(v / 1e3)),
        _ => format!("{count} B"),
    }
}

/// Never rounds a small share to 0% or a partial one to 100%.
pub fn percent(value: f64) -> String {
    match value {
        v if v > 0.0 && v < 0.1 => format!("{v:.*}%", (-v.log10()).ceil().min(6.0) as usize),
        v if (v > 0.0 && v < 1.0) || (v > 99.0 && v < 99.95) => format!("{v:.1}%"),
        v => format!("{v:.0}%"),
    }
}

pub fn times(ratio: f64) -> String {
    match ratio {
        r if r >= 10.0 => format!("{}×", exact(r.round())),
        r if r >= 1.5 => format!("{r:.1}×"),
        r => format!("{r:.2}×"),
    }
}

/// "1 block", "2 blocks".
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", commas(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_as_people_type_them() {
        for typed in [
            "2^20",
            "2**20",
            "1<<20",
            "1 << 20",
            "1_048_576",
            "1 048 576",
            "1\u{202f}048\u{202f}576",
            "1Mi",
            " +1048576 ",
        ] {
            assert_eq!(parse_count(typed).unwrap(), 1 << 20, "{typed}");
        }
        for typed in ["1000000", "1,000,000", "1e6", "1E+06", "1M", "1 m", "1000k", "0.001G", "1000000.0"] {
            assert_eq!(parse_count(typed).unwrap(), 1_000_000, "{typed}");
        }
    }

    #[test]
    fn bad_counts_name_their_cause() {
        for (typed, cause) in [
            ("-1", "negative"),
            ("1.5", "not a whole number"),
            ("1,5", "not a whole number"),
            ("0,500M", "not a whole number"),
            ("10.0,000", "not a whole number"),
            ("1e-3", "not a whole number"),
            ("1.000", "thousands or a fraction"),
            ("2^64", "too large"),
            ("1e99", "too large"),
            ("1<<200", "too large"),
            ("", "1M is 1,000,000"),
        ] {
            let message = parse_count(typed).unwrap_err().to_string();
            assert!(message.contains(cause), "{typed}: {message}");
        }
    }

    #[test]
    fn readable_forms() {
        assert_eq!(
            [time(33.71), time(1879.2), time(59_000.0), time(0.0018)],
            ["33.7 µs", "1,879 µs", "59.0 ms", "1.8 ns"]
        );
        assert_eq!([exact(-16_777_216.0), exact(f64::NAN), exact(12.5)], ["-16,777,216", "NaN", "12.500000"]);
        assert_eq!([percent(0.004), percent(99.6), percent(50.2)], ["0.004%", "99.6%", "50%"]);
    }
}
