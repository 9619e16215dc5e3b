//! Links a release build on Linux with `src/cold.ld`, which saves memory and changes nothing else.

use std::env;

const SCRIPT: &str = "src/cold.ld";

fn main() {
    println!("cargo::rerun-if-changed={SCRIPT}");
    let setting = |name| env::var(name).unwrap_or_default();
    // lld and GNU ld read the script. Whoever sets a linker or passes it flags may be using mold or gold, which do not.
    let has_stock_linker = setting("RUSTC_LINKER").is_empty() && !setting("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if setting("PROFILE") == "release" && setting("CARGO_CFG_TARGET_OS") == "linux" && has_stock_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/{SCRIPT}", setting("CARGO_MANIFEST_DIR"));
    }
}
