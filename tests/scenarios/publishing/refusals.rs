//! Mistakes that must stop a release before it builds or pushes anything.

use super::*;
use crate::support::{operator::PROGRAM, process::Port};

#[tokio::test]
#[ignore = "needs Debian"]
async fn a_mistake_is_named_before_anything_is_built_or_pushed() {
    let (checkout, storage, port) = (Checkout::create().await, Scratch::create(), Port::reserve());
    let registry = &port.address().to_string();
    let assert_refused = async |arguments: &[&str], words: &str| {
        let refusal = checkout.release(arguments).await.unwrap_err();
        assert!(refusal.contains(words), "{arguments:?}: {refusal}");
    };
    let ours = &format!("{ARCHITECTURE}={PROGRAM}");
    assert_refused(&["--arch", ours, registry], "No registry answers").await;

    let _registry = Registry::start(port.address(), &storage.path("")).await;
    let other = if ARCHITECTURE == "amd64" { "arm64" } else { "amd64" };
    for (arguments, words) in [
        (&[][..], "name a registry"),
        (&[registry.as_str(), registry], "only one registry"),
        (&["--push", registry], "no option --push"),
        (&[registry, "--output"], "--output needs a value"),
        (&[&format!("http://{registry}")], "is not a host and a path"),
        (&[&format!("{registry}/Team")], "in lower case"),
        (&["--arch", "x86", registry], "amd64 or arm64"),
        (&["--arch", ours, "--arch", ours, registry], "given twice"),
        (&["--arch", "amd64=absent", registry], "no file 'absent'"),
        (&["--arch", "amd64=LICENSE", registry], "not a Linux program"),
        (&["--arch", &format!("{other}={PROGRAM}"), registry], &format!("is built for {ARCHITECTURE}")),
        (&["--arch", &format!("{ARCHITECTURE}=/bin/true"), registry], &format!("the checkout is {VERSION}")),
        (&["--arch", ours, "--output", "deploy", registry], "not an empty folder"),
    ] {
        assert_refused(arguments, words).await;
    }

    // The script trusts only 127.0.0.1, so this address stands for another machine.
    let elsewhere = SocketAddr::from(([127, 0, 0, 2], port.address().port()));
    let _plain = Registry::start(elsewhere, &storage.path("")).await;
    assert_refused(&["--arch", ours, &elsewhere.to_string()], "does not answer over HTTPS").await;

    checkout.0.write("notes.txt", "");
    assert_refused(&["--arch", ours, registry], "?? notes.txt").await;
    assert_eq!(fs::read_dir(storage.path("")).unwrap().count(), 0, "something was pushed");
}
