//! Runs each `sh` block of the tutorial, and expects the `text` block that follows it.

use std::{os::unix::fs::symlink, time::Instant};

use tokio::process::Command;

use super::{
    site::{POD_PATIENCE, Site},
    transcript::Transcript,
};
use crate::{
    manual::page::{CodeBlock, Page},
    support::{
        helm::{OPERATOR, output_of},
        operator::PROGRAM,
        process::Scratch,
        *,
    },
};

const PAGE: &str = "docs/tutorial.md";
/// The page has its reader wait before these, so the test repeats them until the time has come. They change nothing.
const LOOKS: [&str; 2] = ["kubectl rco status ", "kubectl logs "];

#[tokio::test]
#[ignore = "needs a cluster that runs pods: see tests/node/README.md"]
async fn every_command_prints_what_the_page_shows() {
    // The page makes its own namespace, so the operator needs cluster-wide rights. It leaves the other tests' alone.
    let site =
        Site::open("tutorial", json!({"watchNamespaces": [], "extraArgs": ["--watch-namespace=tutorial"]})).await;
    let (page, shell, start) = (Page::read(PAGE), Shell::open(&site), Instant::now());
    let mut transcript = Transcript::default();
    for (command, shown) in steps(&page) {
        let step = format!("{}: {}", page.place(command.line), command.text.trim());
        let is_look = LOOKS.iter().any(|look| command.text.starts_with(look));
        let deadline = Instant::now() + if is_look { POD_PATIENCE } else { Duration::ZERO };
        let printed = loop {
            let outcome = shell.run(&command.text).await;
            match outcome.and_then(|printed| transcript.accept(&shown.text, &printed).map(|()| printed)) {
                Ok(printed) => break printed,
                Err(fault) => assert!(Instant::now() < deadline, "{step}\n{fault}\n{}", site.situation().await),
            }
            // The tests beside this one need the CPU.
            tokio::time::sleep(secs(4)).await;
        };
        eprintln!("After {} s, {step}\n{printed}", start.elapsed().as_secs());
    }
    let (cluster, role) = (site.cluster, format!("{OPERATOR}:{}", site.namespace));
    site.close().await;
    for kind in ["ClusterRoleBinding", "ClusterRole"] {
        cluster.delete(Kind::new("rbac.authorization.k8s.io/v1", kind), &role).await;
    }
}

#[test]
fn the_page_quotes_the_sample_as_it_is() {
    let (page, apps) = (Page::read(PAGE), yaml_file("samples/tutorial/apps.yaml"));
    let blocks = page.blocks.iter().filter(|block| block.language == "yaml");
    let quotes: Vec<_> = blocks.flat_map(|block| yaml_documents(&block.text)).collect();
    assert_eq!(quotes.len(), apps.len());
    for (quote, app) in quotes.into_iter().zip(apps) {
        assert_eq!(merged(app.clone(), quote), app);
    }
}

/// Each command, and its output.
fn steps(page: &Page) -> Vec<(&CodeBlock, &CodeBlock)> {
    let blocks: Vec<_> = page.blocks.iter().filter(|block| block.language != "yaml").collect();
    assert!(!blocks.is_empty(), "{PAGE} has no commands");
    let steps = blocks.chunks(2).map(|pair| match *pair {
        [command, output] if command.language == "sh" && output.language == "text" => (command, output),
        _ => panic!("{}: expected an sh block, and then a text block", page.place(pair[0].line)),
    });
    steps.collect()
}

/// The reader's terminal, at the root of the repository. It has no program but kubectl and the plugin.
struct Shell<'a> {
    site: &'a Site,
    home: Scratch,
}

impl<'a> Shell<'a> {
    fn open(site: &'a Site) -> Self {
        let home = Scratch::create();
        symlink(Kubernetes::Current.program("kubectl"), home.path("kubectl")).unwrap();
        symlink(PROGRAM, home.path("kubectl-rco")).unwrap();
        Self { site, home }
    }

    /// What a command prints, warnings included.
    async fn run(&self, command: &str) -> Result<String, String> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &format!("exec 2>&1\n{command}")]).current_dir(repo_path(""));
        shell.env_clear().env("KUBECONFIG", &self.site.kubeconfig);
        shell.env("HOME", self.home.path("")).env("PATH", self.home.path(""));
        let ended = tokio::time::timeout(2 * POD_PATIENCE, output_of(&mut shell)).await;
        ended.map_err(|_| "It did not end")?.map_err(|printed| format!("It failed:\n{printed}"))
    }
}
