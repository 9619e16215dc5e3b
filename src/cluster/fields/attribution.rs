//! Which fields are ours to remove, by `managedFields` and by our note together.
//!
//! A field that nothing shows to be ours is never claimed.

use foldhash::HashSet;
use serde_json::Value;

use super::{
    ManagedFields, Takeover,
    managed::Writer,
    node::{self, FieldId, Node, TEMPLATE},
    note::Note,
};

pub struct Attribution {
    pub ours: HashSet<FieldId>,
    /// Those of ours that the server would keep if an apply left them out.
    pub stranded: HashSet<FieldId>,
}

impl Attribution {
    pub fn of(object: &Value, managed: &ManagedFields, note: Option<&Note>, takeover: Takeover) -> Self {
        let held_by = |writer| managed.part_held_by(writer, object, takeover);
        let edited = held_by(Writer::Editor);
        let [tracked, copiers, appliers] =
            [Writer::Us, Writer::Copier, Writer::Applier].map(|writer| node::leaves_of(&held_by(writer)));
        let editors = node::leaves_of(&edited);

        let mut ours = match note {
            Some(note) => note.sent.clone(),
            None => {
                let mut presumed = HashSet::default();
                Node::at(&managed.presumed_template(object), TEMPLATE).collect_leaves(&mut presumed);
                presumed
            }
        };
        ours.retain(|leaf| !editors.contains(leaf));
        // An editor shares a field with us only if we later sent the very value that it had set.
        ours.extend(&tracked);
        ours.extend(
            note.into_iter().flat_map(|note| note.revived_in(if managed.are_kept() { &edited } else { object })),
        );
        ours.retain(|leaf| !appliers.contains(leaf));

        let is_ours_alone = |leaf| tracked.contains(leaf) && !copiers.contains(leaf) && !editors.contains(leaf);
        Self { stranded: ours.iter().filter(|leaf| !is_ours_alone(leaf)).copied().collect(), ours }
    }
}

impl ManagedFields<'_> {
    /// The part of an object that we wrote, to read or to send back.
    pub fn owned(&self, object: Value, takeover: Takeover) -> Value {
        let may_mislead = !self.include_ours(&object, takeover) || self.show_rollback();
        match may_mislead.then(|| Note::of(&object)).flatten() {
            Some(note) => node::with_only(&object, &Attribution::of(&object, self, Some(&note), takeover).ours),
            None => self.tracked_part(object, takeover),
        }
    }
}

/// Whether someone has brought back a part that we took out of the pod template.
pub fn has_revived_fields(object: &Value, managed: &ManagedFields) -> bool {
    let is_possible = Note::lists_dropped(object) && (!managed.are_kept() || managed.show_edited_template());
    let Some(note) = is_possible.then(|| Note::of(object)).flatten() else {
        return false;
    };
    let revived = match managed.are_kept() {
        true => note.revived_in(&managed.part_held_by(Writer::Editor, object, Takeover::FromCreator)),
        false => note.revived_in(object),
    };
    !revived.is_empty()
}
