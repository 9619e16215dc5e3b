//! The field that a decoding error is about.
//!
//! serde_path_to_error would compile every type's decoder a second time, which adds over a megabyte to the
//! operator's memory. The tests hold this to its answers.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// A path such as `spec.env[0].name`, or `.` for the whole text.
pub(super) fn field_of(error: &serde_json::Error, json: &str) -> String {
    let earlier_lines: usize = json.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    // Each raw value is a slice of the text, so addresses tell which one the decoder had reached.
    let reached = json.as_ptr().addr() + earlier_lines + error.column();
    // An unwanted list may be refused after its bracket, where its first item begins.
    let is_about_list = error.to_string().starts_with("invalid type: sequence");
    let is_reached = |part: &str| match reached.checked_sub(part.as_ptr().addr()) {
        Some(0) if is_about_list => part.starts_with('['),
        into => into.is_some_and(|into| into <= part.len()),
    };

    let (mut path, mut value) = (String::new(), json);
    while let Some((step, part)) = parts(value).into_iter().find(|(_, part)| is_reached(part)) {
        path += &step;
        value = part;
    }
    path.strip_prefix('.').unwrap_or(".").to_owned()
}

/// The members of an object or the items of a list, each with the step that leads to it.
fn parts(json: &str) -> Vec<(String, &str)> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
    let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
    let members = members.into_iter().map(|(name, member)| (format!(".{name}"), member.get()));
    members.chain(items.into_iter().enumerate().map(|(index, item)| (format!("[{index}]"), item.get()))).collect()
}
