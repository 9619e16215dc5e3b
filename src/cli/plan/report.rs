//! The result, which is printed as text or as JSON.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::Serialize;
use serde_json::Value;

use crate::{
    api::Api,
    cli::terminal::one_line,
    controller::forecast::{Change, Consequence, FieldChange, Forecast, Verb},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Pods would restart, a certificate would be reissued, or something would be refused.
    pub disruptive: bool,
    pub settings_from: Option<String>,
    /// The settings that were tried in place of the operator's.
    pub set: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    pub components: Vec<Forecast>,
}

/// Components with nothing to report are only counted. The disruptive ones come last, beside the summary.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut forecasts: Vec<_> = self.components.iter().collect();
        forecasts.sort_by_key(|forecast| forecast.is_disruptive());
        for (forecast, lines) in forecasts.into_iter().map(|it| (it, lines(it))).filter(|(_, it)| !it.is_empty()) {
            let is_legacy = forecast.api_version == Api::Legacy.api_version();
            writeln!(f, "{}/{}{}", forecast.namespace, forecast.name, if is_legacy { " (legacy)" } else { "" })?;
            lines.iter().try_for_each(|(mark, text)| writeln!(f, "  {mark:<10} {}", one_line(text)))?;
            writeln!(f)?;
        }
        self.write_holdups(f)?;
        let tried: String = self.set.iter().map(|(key, value)| one_line(&format!(", and {key}={value}"))).collect();
        match &self.settings_from {
            Some(config_map) => writeln!(f, "Planned with the settings in ConfigMap {config_map}{tried}.")?,
            None => writeln!(f, "Planned with the default settings{tried}.")?,
        }
        let count = |test: fn(&Forecast) -> bool| self.components.iter().filter(|it| test(it)).count();
        writeln!(
            f,
            "Components: {} in all, {} with changes, {} with a restart, {} with a reissue, {} refused.",
            self.components.len(),
            count(|it| !it.changes.is_empty()),
            count(|it| !it.restarts.is_empty()),
            count(|it| !it.reissues.is_empty()),
            count(|it| !it.refusals.is_empty()),
        )
    }
}

impl Report {
    fn write_holdups(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: BTreeSet<_> = self.components.iter().flat_map(|it| it.held_up_by.clone()).collect();
        let awaited = self.components.iter().flat_map(|it| &it.awaited_certificates);
        let certificates: BTreeSet<_> = awaited.map(|it| format!("{}: {}", it.name, it.way_out)).collect();
        for (heading, lines) in [("these members", members), ("these Certificates of others", certificates)] {
            if !lines.is_empty() {
                writeln!(f, "The change of root would wait for {heading}:")?;
                lines.iter().try_for_each(|line| writeln!(f, "  {}", one_line(line)))?;
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

/// Each with its mark.
fn lines(forecast: &Forecast) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    for Change { action, kind, namespace, name, fields, deferred, .. } in &forecast.changes {
        let place = if *namespace == forecast.namespace { String::new() } else { format!("{namespace}/") };
        let (mark, detail) = match action {
            Verb::Create => ("create", ""),
            Verb::Update if fields.is_empty() => ("update", ": only the operator's own annotations"),
            Verb::Update => ("update", ""),
            Verb::Delete => ("delete", ""),
        };
        lines.push((mark, format!("{kind} {place}{name}{}{detail}", timing(*deferred))));
        lines.extend(fields.iter().map(|field| ("", describe(field))));
    }
    let Forecast { restarts, reissues, autoscalers, refusals, waits, warnings, remarks, .. } = forecast;
    for (mark, consequences) in [("REISSUE", reissues), ("RESTART", restarts), ("autoscaler", autoscalers)] {
        for Consequence { kind, name, message, deferred, times } in consequences {
            let times = if *times > 1 { format!(", up to {times} times") } else { String::new() };
            lines.push((mark, format!("{kind} {name}{times}{}: {message}", timing(*deferred))));
        }
    }
    for (mark, messages) in [("REFUSED", refusals), ("waits", waits), ("warning", warnings)] {
        lines.extend(messages.iter().map(|it| (mark, format!("{}: {}", it.reason, it.message))));
    }
    lines.extend(remarks.iter().map(|remark| ("note", remark.clone())));
    lines
}

fn timing(is_deferred: bool) -> &'static str {
    if is_deferred { ", after a wait" } else { "" }
}

fn describe(FieldChange { path, from, to, withheld }: &FieldChange) -> String {
    match (from, to) {
        _ if *withheld => format!("~ {path}: (withheld)"),
        (Value::Null, _) => format!("+ {path}: {to}"),
        (_, Value::Null) => format!("- {path}: {from}"),
        _ => format!("~ {path}: {from} -> {to}"),
    }
}
