//! Links a release build on Linux with `src/cold.ld`, which saves memory and changes nothing else.

use std::{env, fs, io, process::Command};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/cold.ld");
    println!("cargo::rerun-if-env-changed=MOLD_PATH");
    if setting("PROFILE") != "release" || setting("CARGO_CFG_TARGET_OS") != "linux" {
        return Ok(());
    }
    // Cargo remembers the path, and the source directory may move.
    let script = format!("{}/cold.ld", setting("OUT_DIR"));
    fs::copy("src/cold.ld", &script)?;
    if linker_accepts(&script)? {
        println!("cargo::rustc-link-arg-bins=-T{script}");
    }
    Ok(())
}

/// lld and GNU ld do, and mold and gold do not. Only a trial shows which of them a build uses.
fn linker_accepts(script: &str) -> io::Result<bool> {
    let out = setting("OUT_DIR");
    let source = format!("{out}/trial.rs");
    fs::write(&source, "fn main() {}")?;
    let trial = Command::new(setting("RUSTC"))
        .args([&source, "--out-dir", &out, "--target", &setting("TARGET"), &format!("-Clink-arg=-T{script}")])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(setting("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .output()?;
    Ok(trial.status.success())
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
