//! Which roots stay out of a store, with the real loaders as the judges.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::odd_roots;
use crate::certs::{Authority, Loader, loader::Obstacle, mozilla_roots, trust_store, trusted_by};

const LOADERS: [Loader; 3] = [Loader::Java, Loader::OpenSsl, Loader::Go];

#[test]
fn each_odd_root_is_kept_from_the_runtimes_that_it_stops() {
    for (title, der, obstacle) in odd_roots::all() {
        let expected = match obstacle {
            Some(Obstacle::Malformed) => [obstacle; 3],
            Some(Obstacle::LaxValue) => [None, obstacle, None],
            _ => [obstacle, None, None],
        };
        let root = Authority::from_der(&der).unwrap();
        assert_eq!(LOADERS.map(|loader| root.mark.obstacle(loader)), expected, "{title}");
        assert_eq!(trusted_by(&trust_store(root.pem.as_bytes())).is_empty(), expected[0].is_some(), "{title}");
    }
}

#[test]
fn every_runtime_gets_all_of_mozillas_roots() {
    for root in mozilla_roots() {
        assert_eq!(LOADERS.map(|loader| root.mark.obstacle(loader)), [None; 3], "{}", root.pem);
    }
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn install(script: &str, packages: &[&str]) -> PathBuf {
    output_of(Command::new(in_repository(script)).args(packages)).trim().into()
}

/// The named roots, and then all that we can read of their damaged forms and of real ones.
struct Roots {
    named: Vec<(&'static str, Authority)>,
    others: Vec<Authority>,
}

impl Roots {
    fn new() -> Self {
        let rows = odd_roots::all();
        let damaged =
            rows.iter().filter(|(.., obstacle)| obstacle.is_none()).flat_map(|(_, der, _)| odd_roots::damaged(der));
        let mut others: Vec<_> = damaged.filter_map(|der| Authority::from_der(&der)).chain(mozilla_roots()).collect();
        others.extend(Authority::parse_all(&super::sample("algorithms.pem")));
        others.sort_by_key(|root| root.mark);
        others.dedup_by_key(|root| root.mark);
        Self { named: rows.iter().map(|(title, der, _)| (*title, Authority::from_der(der).unwrap())).collect(), others }
    }

    fn all(&self) -> impl Iterator<Item = &Authority> {
        self.named.iter().map(|(_, root)| root).chain(&self.others)
    }

    fn given_to(&self, loader: Loader) -> Vec<&Authority> {
        self.all().filter(|root| root.mark.obstacle(loader).is_none()).collect()
    }

    /// The named ones. A damaged name stops Java's callers, and not Java.
    fn kept_from(&self, loader: Loader) -> Vec<&Authority> {
        let is_kept = |obstacle| loader != Loader::Java || obstacle != Obstacle::Malformed;
        self.named.iter().map(|(_, root)| root).filter(|root| root.mark.obstacle(loader).is_some_and(is_kept)).collect()
    }

    fn title(&self, root: &Authority) -> String {
        self.named.iter().find(|(_, it)| it == root).map_or(root.pem.clone(), |(title, _)| (*title).to_owned())
    }

    /// A program's answer for each root, in a file behind a plain one.
    fn ask(&self, program: &mut Command, roots: &[&Authority]) -> Vec<String> {
        let (plain, input) = (&self.named[0].1.pem, tempfile::NamedTempFile::new().unwrap());
        let lines: String = roots.iter().map(|root| BASE64_STANDARD.encode(plain.clone() + &root.pem) + "\n").collect();
        fs::write(&input, lines).unwrap();
        let answers: Vec<_> = output_of(program.stdin(input.reopen().unwrap())).lines().map(str::to_owned).collect();
        assert_eq!(answers.len(), roots.len());
        answers
    }

    /// Each of the programs loads all that it is given. What is kept from them stops at least one.
    fn check(&self, loader: Loader, programs: &mut [Command]) {
        let (given, kept) = (self.given_to(loader), self.kept_from(loader));
        assert!(given.len() > 1000 && !kept.is_empty());
        let mut harmless = kept.clone();
        for program in programs {
            let answers = self.ask(program, &[&given[..], &kept].concat());
            let (of_given, of_kept) = answers.split_at(given.len());
            for (root, answer) in given.iter().zip(of_given) {
                assert_eq!(answer, "ok", "{program:?} on {}", self.title(root));
            }
            harmless.retain(|root| kept.iter().zip(of_kept).any(|(it, answer)| it == root && answer == "ok"));
        }
        assert_eq!(harmless.iter().map(|root| self.title(root)).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
#[ignore = "needs three JDKs, Python, Node and Go, which it installs"]
fn the_real_loaders_take_all_that_they_are_given() {
    let (roots, scratch) = (Roots::new(), tempfile::tempdir().unwrap());
    let (sources, runtimes) = (in_repository("tests/support/loaders"), install("tests/node/install-runtimes", &[]));

    let [oldest, newest] = ["openjdk=8", "openjdk=25"].map(|package| install("tests/tools/install", &[package]));
    output_of(Command::new(oldest.join("javac")).arg("-d").arg(scratch.path()).arg(sources.join("Load.java")));
    let mut jdks = [&oldest, &runtimes, &newest].map(|folder| Command::new(folder.join("java")));
    for java in &mut jdks {
        java.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]).arg(scratch.path()).arg("Load");
    }
    roots.check(Loader::Java, &mut jdks);

    let mut python = Command::new(runtimes.join("python"));
    python.arg(sources.join("load.py"));
    roots.check(Loader::OpenSsl, &mut [python]);

    // Node reads its file once, and warns if it has to stop half-way.
    let node_loads = |roots: &[&Authority]| {
        let file = scratch.path().join("ca.crt");
        fs::write(&file, roots.iter().map(|root| root.pem.as_str()).collect::<String>()).unwrap();
        let mut node = Command::new(runtimes.join("node"));
        let output = node.env("NODE_EXTRA_CA_CERTS", file).args(["-e", "tls.createSecureContext()"]).output().unwrap();
        output.status.success() && output.stderr.is_empty()
    };
    assert!(node_loads(&roots.given_to(Loader::OpenSsl)));
    assert!(roots.kept_from(Loader::Go).into_iter().all(|root| !node_loads(&[root])));

    let mut go = Command::new(runtimes.join("go"));
    go.env_remove("GOROOT").env("CGO_ENABLED", "0").arg("run").arg(sources.join("load.go"));
    let counts = roots.ask(&mut go, &roots.all().collect::<Vec<_>>());
    assert!(counts.iter().all(|count| count == "1" || count == "2"), "a root has cost Go another");
}
