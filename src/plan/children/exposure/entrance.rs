//! What the three ways in have in common.

use crate::{
    json,
    plan::{
        app::{App, given},
        certificate::Order,
        draft::{Draft, child::Child},
        outcome::Write,
        world::{Need, Step},
    },
};

/// Where the app can be reached.
pub struct Entrance {
    /// With the port, if that is not the scheme's own.
    pub host: Option<String>,
    pub is_secure: bool,
    /// Nothing but its own write stands between it and its callers, so a former way in may go.
    pub may_take_calls: bool,
    /// Every router or gateway has turned it down, so its address leads nowhere, or to someone else.
    pub is_refused: bool,
}

/// Each path and its type. There is always one.
pub fn paths<'a>(app: App<'a>) -> Vec<(Option<&'a str>, Option<&'a str>)> {
    let default_type = given(&app.route.path_type);
    match app.route.paths.as_slice() {
        [] => vec![(given(&app.route.path), default_type)],
        paths => {
            paths.iter().map(|entry| (Some(entry.path.as_str()), given(&entry.path_type).or(default_type))).collect()
        }
    }
}

/// Asks for the child, with the annotations that `spec.route` gives to whichever kind is used.
pub fn write<'d, C: Child>(draft: &'d mut Draft, name: &str, mut child: C) -> Step<&'d mut Write> {
    let mut annotations = draft.metadata.annotations.clone();
    annotations.extend(child.metadata().annotations.take().into_iter().flatten());
    annotations.extend(draft.app.route.annotations.clone());
    child.metadata().annotations = Some(annotations);
    if let Some(order) = Order::of_annotated(&json::tree(&child))
        && let Some(refusal) = order.refusal(draft, C::KIND, name)?
    {
        return Err(Need::Unavailable(refusal));
    }
    draft.write(name, child)
}
