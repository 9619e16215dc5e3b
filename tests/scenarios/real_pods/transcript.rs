//! Compares the output that a page shows with what a command has printed, word for word. These may differ:
//!
//! - The order of the lines, since `status` sorts by expiry.
//! - A time, and a number before `calls` or `min`. A line may be repeated with another time, as each app reports its own.
//! - An ID of 16 hex digits. IDs that are equal anywhere on the page must be equal in the output, and no others.

use std::{collections::BTreeMap, sync::LazyLock};

use regex_lite::Regex;

static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{16}\b").unwrap());
static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ").unwrap());
static COUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[1-9]\d* (calls|min)\b").unwrap());

#[derive(Default)]
pub struct Transcript {
    /// The real ID for each one that the page has shown.
    ids: BTreeMap<String, String>,
}

impl Transcript {
    /// It remembers the IDs only if all the output agrees.
    pub fn accept(&mut self, shown: &str, printed: &str) -> Result<(), String> {
        let fault = |why: String| format!("{why}\nIt printed:\n{printed}");
        let mut ids = self.ids.clone();
        let mut unmatched: Vec<_> = printed.lines().collect();
        unmatched.dedup_by(|line, before| line != before && TIME.replace(line, "") == TIME.replace(before, ""));
        for line in shown.lines() {
            let found = unmatched.iter().position(|other| fixed_part(other) == fixed_part(line));
            let real_line = unmatched.remove(found.ok_or_else(|| fault(format!("This line is missing: {line}")))?);
            for (id, real) in ID.find_iter(line).zip(ID.find_iter(real_line)) {
                let (id, real) = (id.as_str(), real.as_str());
                if ids.iter().any(|(earlier, earlier_real)| (earlier == id) != (earlier_real == real)) {
                    return Err(fault(format!("{real} cannot stand for {id}, after {ids:?}")));
                }
                ids.insert(id.into(), real.into());
            }
        }
        if let Some(line) = unmatched.first() {
            return Err(fault(format!("The page lacks this line: {line}")));
        }
        self.ids = ids;
        Ok(())
    }
}

fn fixed_part(line: &str) -> String {
    let words = Vec::from_iter(line.split_whitespace()).join(" ");
    COUNT.replace_all(&TIME.replace_all(&ID.replace_all(&words, "<id>"), "<time>"), "<count> $1").into()
}

#[test]
fn only_order_times_and_counts_may_differ() {
    let shown = "api  2027-01-02T03:04:05Z\n12 calls, 0 failed\n";
    let accepts = |printed| Transcript::default().accept(shown, printed).is_ok();
    assert!(accepts("7 calls, 0 failed\napi 2030-11-12T13:14:15Z\n"));
    assert!(accepts("api 2030-11-12T13:14:15Z\napi 2030-11-12T13:14:16Z\n7 calls, 0 failed\n"));
    assert!(!accepts("api 2027-01-02T03:04:05Z\n12 calls, 1 failed\n"));
    assert!(!accepts("api 2027-01-02T03:04:05Z\n0 calls, 0 failed\n"));
    assert!(!accepts("api -\n12 calls, 0 failed\n"));
    assert!(!accepts("12 calls, 0 failed\n"));
    assert!(!accepts(&format!("{shown}warning: something\n")));
}

#[test]
fn an_id_changes_exactly_when_the_pages_does() {
    let [a, b, x, y] = ["a", "b", "1", "2"].map(|digit| digit.repeat(16));
    let mut transcript = Transcript::default();
    transcript.accept(&a, &x).unwrap();
    transcript.accept(&a, &y).unwrap_err();
    transcript.accept(&b, &x).unwrap_err();
    transcript.accept(&a, &x).unwrap();
    transcript.accept(&b, &y).unwrap();
}
