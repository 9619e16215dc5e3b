//! `render`: prints the children that components would get, with no cluster.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use serde_json::Value;

use super::manifest::{self, Admitted, Fault, Manifest};
use crate::api::Component;
use crate::certs::Version;
use crate::sandbox::preview::{Peers, Preview, PreviewOptions, preview_among};

const MOST_ERRORS_SHOWN: usize = 50;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A YAML or JSON file, or - for standard input. May be repeated
    #[arg(short, long = "filename", value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Namespace of components that name none [default: default]
    #[arg(short, long)]
    namespace: Option<String>,

    /// The cert-manager API version that the cluster serves
    #[arg(long, value_name = "VERSION", default_value = "v1")]
    #[arg(value_parser = ["v1alpha2", "v1alpha3", "v1beta1", "v1", "none"])]
    cert_manager_version: String,

    /// Render for OpenShift, which has Routes and a service CA
    #[arg(long)]
    openshift: bool,
}

/// Prints nothing on standard output unless every component is valid, so that a pipeline never
/// acts on half of its input.
pub fn run(args: Args) -> anyhow::Result<()> {
    // A callee may come after its caller, or in another file.
    let manifests: Vec<_> = args.files.iter().map(|path| (path, Manifest::open(path))).collect();
    let mut rendering = Rendering::default();
    for admitted in manifests.iter().flat_map(|(_, manifest)| &manifest.components) {
        placed(admitted, &args).iter().for_each(|component| rendering.peers.add(component));
    }
    for (path, manifest) in manifests {
        rendering.add_file(path, manifest, &args);
    }

    let Rendering { errors, .. } = &rendering;
    let shown = errors.iter().take(MOST_ERRORS_SHOWN);
    for line in rendering.warnings.iter().chain(shown) {
        // There is nowhere left to report that standard error is closed.
        let _ = writeln!(io::stderr(), "{line}");
    }
    match errors.len() {
        0 if rendering.objects_read == 0 => bail!("the input holds no RuntimeComponent"),
        0 => rendering.documents.iter().try_for_each(|document| super::print(document.as_bytes())),
        1 => bail!("nothing was rendered, because of 1 error"),
        count => bail!("nothing was rendered, because of {count} errors"),
    }
}

#[derive(Default)]
struct Rendering {
    peers: Peers,
    objects_read: usize,
    /// The children as YAML, which takes a fraction of the memory of their trees.
    documents: Vec<Box<str>>,
    seen: HashSet<blake3::Hash>,
    warnings: Vec<String>,
    errors: Vec<String>,
}

impl Rendering {
    fn add_file(&mut self, path: &Path, mut manifest: Manifest, args: &Args) {
        let name = manifest::name_of(path);
        let options =
            PreviewOptions { cert_manager: Version::named(&args.cert_manager_version), openshift: args.openshift };
        for admitted in manifest.components {
            let line = admitted.line;
            let mut add = || {
                let Preview { children, warnings } = preview_among(&self.peers, &placed(&admitted, args)?, &options)?;
                self.warnings.extend(warnings.iter().map(|warning| format!("{name}:{line}: warning: {warning}")));
                children.iter().try_for_each(|child| self.add_child(child))
            };
            manifest.faults.extend(add().err().map(|why| Fault::on_line(line, why)));
        }

        self.objects_read += manifest.valid_objects;
        manifest.faults.sort_by_key(|fault| fault.line);
        self.errors.extend(manifest.faults.iter().map(|fault| fault.in_file_named(&name)));
    }

    /// What a namespace shares, such as its CA, is printed once.
    fn add_child(&mut self, child: &Value) -> Result<(), String> {
        let text = serde_saphyr::to_string(child).map_err(|error| format!("cannot be printed: {error}"))?;
        if self.seen.insert(blake3::hash(text.as_bytes())) {
            self.documents.push(format!("---\n{text}").into());
        }
        Ok(())
    }
}

fn placed(admitted: &Admitted, args: &Args) -> Result<Component, String> {
    admitted.placed(args.namespace.as_deref(), "default")
}
