//! `plan`: what the operator would do with the components as they are now, or after a change. It only reads.

mod edits;
mod report;

use std::{collections::BTreeMap, path::PathBuf, process::ExitCode};

use self::{edits::Edits, report::Report};
use super::{
    selection::{Cluster, Selected, Selection},
    settings,
    terminal::{self, Format, Progress},
};
use crate::{cluster::Client, controller::forecast::forecast};

/// 1 is for a failure to plan, and 2 for bad arguments.
const EXIT_DISRUPTIVE: u8 = 3;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Try the components in this file, or - for standard input. Without -A or -l, only they are selected. May be repeated
    #[arg(short, long = "filename", value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Try this value of one of the operator's settings. An empty one gives the default. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = settings::assignment)]
    set: Vec<(String, String)>,

    /// Where the operator's ConfigMap is [default: the one namespace that has it]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    operator_namespace: Option<String>,

    /// How to print the result
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,

    #[command(flatten)]
    cluster: Cluster,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let edits = Edits::read(&args.files)?;
    let (client, progress) = (args.cluster.connect().await?, Progress::default());
    let nothing_found = args.selection.nothing_found(&client);
    let report = progress.during(make_report(client, &args, &edits, &progress)).await?;
    report.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
    match args.output {
        Format::Json => terminal::print((serde_json::to_string_pretty(&report)? + "\n").as_bytes())?,
        Format::Text if report.components.is_empty() => terminal::note(&nothing_found),
        Format::Text => terminal::print(report.to_string().as_bytes())?,
    }
    Ok(ExitCode::from(if report.disruptive { EXIT_DISRUPTIVE } else { 0 }))
}

async fn make_report(client: Client, args: &Args, edits: &Edits, progress: &Progress) -> anyhow::Result<Report> {
    progress.set("Listing the components");
    let mut components = Vec::new();
    if args.files.is_empty() || args.selection.is_explicit() {
        let Selected { components: listed, refusal } = args.selection.list(&client).await?;
        // An all-clear must not rest on part of the fleet.
        refusal.map_or(Ok(()), Err)?;
        components = listed;
    }
    edits.lay_over(&mut components, &client, &args.selection).await?;
    let set = BTreeMap::from_iter(args.set.clone());
    let found = settings::find(&client, args.operator_namespace.as_deref(), &set).await?;

    let total = components.len();
    progress.set(format!("Listing the children of {total} components"));
    let count = |done| progress.set(format!("Planning: {done} of {total} components"));
    let (forecasts, gaps) = forecast(client, found.settings, found.namespace, &components, &count).await?;
    Ok(Report {
        disruptive: forecasts.iter().any(|forecast| forecast.is_disruptive()),
        settings_from: found.source,
        set,
        warnings: [found.complaints, gaps].concat(),
        components: forecasts,
    })
}
