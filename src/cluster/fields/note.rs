//! The note in which an object says which of its fields we sent.
//!
//! `managedFields` say the same, but they can be cleared, and a copy or a rollback gives our fields
//! to whoever made it. An annotation lives through all that. It is no part of the stamp, so it is
//! never the reason for a write. Later releases must keep reading this format.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use foldhash::HashSet;
use serde_json::Value;

use super::node::{self, FieldId, Node, TEMPLATE};
use crate::json::{self, Json};

pub const NOTE: &str = "rc.app.stacks/fields";

/// About 5 kB. A larger object gets no note, and is treated like one from before there were notes.
const MOST_SENT: usize = 1024;
const MOST_DROPPED: usize = 32;

/// A part that we took out of a pod template, and the digest of what it held.
pub type Dropped = [u32; 2];

#[derive(Debug, Default, PartialEq)]
pub struct Note {
    /// The leaves of our last write.
    pub sent: HashSet<FieldId>,
    /// Latest first. A StatefulSet's rollback brings back no earlier note, so this must remember.
    pub dropped: Vec<Dropped>,
}

/// An object that is about to be created, with its note.
pub fn noted(mut object: Value) -> Value {
    Note { sent: node::leaves_of(&object), dropped: Vec::new() }.attach(&mut object);
    object
}

impl Note {
    pub fn of(object: &Value) -> Option<Self> {
        let text = object.annotation(NOTE)?;
        let (sent, dropped) = text.split_once('.').unwrap_or((text, ""));
        let dropped = decode(dropped, 2 * MOST_DROPPED)?.as_chunks().0.to_vec();
        Some(Self { sent: decode(sent, MOST_SENT)?.into_iter().collect(), dropped })
    }

    /// Much cheaper than reading the note.
    pub fn lists_dropped(object: &Value) -> bool {
        object.annotation(NOTE).is_some_and(|text| text.contains('.'))
    }

    pub fn attach(&self, object: &mut Value) {
        if self.sent.len() > MOST_SENT {
            return;
        }
        let mut sent: Vec<_> = self.sent.iter().collect();
        sent.sort_unstable();
        let mut text = encode(sent);
        let mut seen = HashSet::default();
        if !self.dropped.is_empty() {
            text.push('.');
            text += &encode(self.dropped.iter().filter(|it| seen.insert(**it)).take(MOST_DROPPED).flatten());
        }
        json::set_below(object, ["metadata", "annotations", NOTE], text.into());
    }

    /// The leaves of the dropped parts that are back in this object's template, just as they were.
    pub fn revived_in(&self, object: &Value) -> HashSet<FieldId> {
        let (mut revived, mut pending) = (HashSet::default(), vec![Node::at(object, TEMPLATE)]);
        while let Some(node) = pending.pop() {
            let was_dropped = self.dropped.iter().any(|&[id, value]| id == node.id() && value == node.value_digest());
            if was_dropped && !node.has_leaf(&mut |leaf| self.sent.contains(&leaf)) {
                node.collect_leaves(&mut revived);
            } else {
                pending.extend(node.children());
            }
        }
        revived
    }
}

fn encode<'a>(numbers: impl IntoIterator<Item = &'a u32>) -> String {
    STANDARD_NO_PAD.encode(numbers.into_iter().flat_map(|number| number.to_be_bytes()).collect::<Vec<_>>())
}

fn decode(text: &str, limit: usize) -> Option<Vec<u32>> {
    let bytes = STANDARD_NO_PAD.decode(text).ok()?;
    let (numbers, rest) = bytes.as_chunks();
    (rest.is_empty() && numbers.len() <= limit).then(|| numbers.iter().copied().map(u32::from_be_bytes).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn annotated(text: &str) -> Value {
        json!({"metadata": {"annotations": {NOTE: text}}})
    }

    #[test]
    fn the_stored_form_never_changes() {
        let object = json!({"spec": {"ports": [{"port": 80}], "template": {"command": ["a"]}}});
        let command = Node::at(&object, "/spec/template/command");
        let note = Note { sent: node::leaves_of(&object), dropped: vec![[command.id(), command.value_digest()]] };
        let mut stored = json!({});
        note.attach(&mut stored);
        assert_eq!(stored, annotated("dI35xt0XCC0.3RcILeop1Vo"));
        assert_eq!(Note::of(&stored), Some(note));
    }

    #[test]
    fn a_damaged_note_is_no_note() {
        for text in ["not base64!", "AAAA", "AAAAAA.A", &"A".repeat(16 * MOST_SENT)] {
            assert_eq!(Note::of(&annotated(text)), None, "{text}");
        }
    }

    #[test]
    fn a_note_stays_small() {
        let data: Value = (0..=MOST_SENT).map(|key| (key.to_string(), "")).collect();
        assert_eq!(noted(json!({"data": data})).annotation(NOTE), None);

        let mut object = json!({});
        Note { dropped: (0..99).map(|id| [id / 2, 0]).collect(), ..Note::default() }.attach(&mut object);
        let latest: Vec<_> = (0..).map(|id| [id, 0]).take(MOST_DROPPED).collect();
        assert_eq!(Note::of(&object).unwrap().dropped, latest);
    }
}
