//! Gives a JVM our options, so that those of its image stay and those of the component win.

use k8s_openapi::api::core::v1::EnvVar;

use super::imports::Imports;
use crate::{
    api::runtime::{JAVA_TOOL_OPTIONS, LAST_JAVA_OPTIONS},
    plan::{
        app::is_on,
        draft::Draft,
        edition::{Correction, Edition},
        reason::Reason,
    },
};

pub fn add(
    draft: &mut Draft,
    variables: &mut Vec<EnvVar>,
    mut options: Vec<String>,
    imports: &Imports,
    edition: Edition,
) {
    let spec = draft.app.spec;
    let users = variables.iter().rfind(|it| it.name == JAVA_TOOL_OPTIONS);
    // Then the image's are gone anyway, and ours can go first.
    let replaces_images = users.map_or(imports.names.contains(JAVA_TOOL_OPTIONS), |it| !is_optional(it));
    let (name, texts): (_, Vec<_>) = if replaces_images || !edition.has(Correction::ImagesJavaOptions) {
        (JAVA_TOOL_OPTIONS, users.iter().flat_map(|it| &it.value).collect())
    } else {
        let values = variables.iter().flat_map(|it| &it.value);
        (LAST_JAVA_OPTIONS, values.chain(&spec.command).chain(&spec.args).chain(&imports.java_options).collect())
    };
    // Our password must not be left beside the user's own store.
    options.retain(|option| {
        let property = option.split_inclusive('=').next().unwrap_or(option);
        !texts.iter().any(|text| text.contains(property))
    });
    if !options.is_empty() {
        prepend(draft, variables, name, &options.join(" "), imports.names.contains(name));
    }
}

/// Of a repeated option Java takes the last, so the user's come after ours.
fn prepend(draft: &mut Draft, variables: &mut Vec<EnvVar>, name: &str, ours: &str, is_imported: bool) {
    let with = |rest: &str| {
        let value = format!("{ours} {rest}").trim().to_owned();
        EnvVar { name: name.to_owned(), value: Some(value), value_from: None }
    };
    match variables.iter_mut().enumerate().rfind(|(_, it)| it.name == name) {
        None if is_imported => variables.insert(0, with(&format!("$({name})"))),
        None => variables.insert(0, with("")),
        Some((_, users)) if users.value_from.is_none() => *users = with(users.value.as_deref().unwrap_or_default()),
        Some((_, users)) if is_optional(users) => {
            let message =
                format!("spec.trust.runtime cannot add to a {name} whose source is optional; remove `optional`");
            draft.warn(Reason::FieldIgnored, message);
        }
        // A name may appear only once.
        Some((position, users)) => {
            users.name = format!("RCO_USER_{name}");
            let both = with(&format!("$({})", users.name));
            variables.insert(position + 1, both);
        }
    }
}

/// If its source were missing, Java would get the reference as an option, and refuse to start.
fn is_optional(variable: &EnvVar) -> bool {
    let source = variable.value_from.clone().unwrap_or_default();
    source.config_map_key_ref.is_some_and(|it| is_on(it.optional))
        || source.secret_key_ref.is_some_and(|it| is_on(it.optional))
}
