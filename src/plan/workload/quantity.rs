//! Comparing quantities, which the server rewrites: `0.5` comes back as `500m`. The crates for
//! this bring decimal arithmetic that a test for equality has no use for.

const SUFFIXES: &[(&str, f64)] = &[
    ("Ki", (1u64 << 10) as f64),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
    ("Ei", (1u64 << 60) as f64),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

pub fn are_equal(a: &str, b: &str) -> bool {
    a == b || value(a).zip(value(b)).is_some_and(|(a, b)| (a - b).abs() <= a.abs() * 1e-12)
}

fn value(quantity: &str) -> Option<f64> {
    let scaled = SUFFIXES.iter().find_map(|(suffix, scale)| Some((quantity.strip_suffix(suffix)?, *scale)));
    let (number, scale) = scaled.unwrap_or((quantity, 1.0));
    Some(number.parse::<f64>().ok()? * scale)
}

#[cfg(test)]
mod tests {
    use super::are_equal;

    #[test]
    fn spelling_does_not_matter_and_size_does() {
        assert!(are_equal("0.5", "500m") && are_equal("1024Mi", "1Gi") && are_equal("1e3", "1k"));
        assert!(!are_equal("1G", "1Gi") && !are_equal("x", "y"));
    }
}
