//! Keeps files that are generated from the code, and committed, up to date.

use std::fs;
use std::path::Path;

/// Fails if the file at `path`, relative to the crate's root, does not hold `content`. With
/// `UPDATE_GENERATED=1` it rewrites the file instead.
#[track_caller]
pub fn assert_current(path: &str, content: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if fs::read_to_string(&file).is_ok_and(|committed| committed == content) {
        return;
    }
    assert!(
        std::env::var_os("UPDATE_GENERATED").is_some_and(|value| value == "1"),
        "{path} is stale: run scripts/regenerate and commit the result"
    );
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, content).unwrap();
}
