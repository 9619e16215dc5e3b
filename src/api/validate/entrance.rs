//! What the API server asks of a public host and its paths, which differs between the ways in.
//!
//! The operator leaves these to the server, so that a bad host holds up only its own child and never
//! a renewal. They are for checking a component without a cluster.

use std::net::IpAddr;

use super::report::Report;
use super::syntax::{self, Verdict, require};
use crate::api::Problem;
use crate::api::network::PATH_TYPES;
use crate::api::{Component, given};

#[derive(Clone, Copy, PartialEq)]
pub enum Entrance {
    Ingress,
    Route,
    HttpRoute,
}

impl Component {
    pub fn validate_entrance(&self, entrance: Entrance) -> Vec<Problem> {
        let mut report = Report { api: self.api, problems: Vec::new() };
        let Some(route) = &self.spec.route else { return Vec::new() };
        report.text("spec.route.host", &route.host, |text| host(text, entrance));
        if entrance == Entrance::Ingress {
            report.choice("spec.route.pathType", &route.path_type, PATH_TYPES);
        }
        let default_type = given(&route.path_type);
        if route.paths.is_empty() {
            report.check("spec.route.path", path(given(&route.path), default_type, entrance));
        }
        for (index, entry) in route.paths.iter().enumerate() {
            let verdict = path(Some(&entry.path), given(&entry.path_type).or(default_type), entrance);
            report.check(format_args!("spec.route.paths[{index}].path"), verdict);
        }
        if entrance == Entrance::Route {
            let termination = given(&route.termination);
            report.choice("spec.route.termination", &route.termination, &["edge", "reencrypt", "passthrough"]);
            if termination == Some("passthrough") && (given(&route.path).is_some() || !route.paths.is_empty()) {
                report.refuse("spec.route.path", "a passthrough Route cannot have a path");
            }
        }
        report.problems
    }
}

fn host(text: &str, entrance: Entrance) -> Verdict {
    let name = text.strip_prefix("*.").filter(|_| entrance != Entrance::Route).unwrap_or(text);
    let is_address = entrance == Entrance::Ingress && name.parse::<IpAddr>().is_ok();
    require(syntax::object_name(name).is_ok() && !is_address, || {
        format!("{text:?} must be a lower-case host name such as shop.example.com, with no scheme, port or path")
    })
}

fn path(text: Option<&str>, type_: Option<&str>, entrance: Entrance) -> Verdict {
    let is_literal = match entrance {
        Entrance::Ingress => matches!(type_, Some("Exact" | "Prefix")),
        Entrance::HttpRoute => true,
        Entrance::Route => false,
    };
    let Some(text) = text else {
        let is_needed = is_literal && entrance == Entrance::Ingress;
        return require(!is_needed, || format!("is needed with the pathType {}, such as /", type_.unwrap_or_default()));
    };
    syntax::absolute_path(text)?;
    let is_ambiguous = ["//", "/./", "/../", "%2f", "%2F"].iter().any(|part| text.contains(part))
        || text.ends_with("/.")
        || text.ends_with("/..");
    require(!(is_literal && is_ambiguous), || format!("{text:?} must not have '//', '%2F', or a step '.' or '..'"))
}
