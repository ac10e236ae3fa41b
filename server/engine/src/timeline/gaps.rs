//! What a call has done that cannot be undone, in words for the person.

use turnback_protocol::Gap;

use super::{CallStatus, Change, Checkpoint, Effect, Loss, Uncaptured};
use crate::error::Result;
use crate::store::Store;
use crate::workspace::LanePath;

impl Checkpoint {
    pub const UNSEEN: &str =
        "it ran without a snapshot, so what it did to files is unknown and stays";

    pub const UNKNOWN_PATHS: &str =
        "its line does not tell which paths it deletes. Any outside the project are not restored";

    pub fn deletes_unknown_paths(&self) -> bool {
        let footprint = self.call.as_ref().and_then(|call| call.footprint.as_ref());
        footprint.is_some_and(|it| it.deletes_unknown_paths)
            && self.status() != Some(CallStatus::Denied)
    }

    /// Why what it did to files cannot all be undone, apart from single paths.
    pub fn own_gap(&self, store: &Store) -> Result<Option<Gap>> {
        let Some(call) = self.call.as_ref().filter(|_| self.status() != Some(CallStatus::Denied))
        else {
            return Ok(None);
        };
        let unseen = !self.has_snapshot
            && match call.effect {
                Effect::Unknown => true,
                Effect::Writes(_) => {
                    self.status() == Some(CallStatus::Done)
                        && Change::lanes_of(store, &[self.id])?.is_empty()
                }
                Effect::Reads | Effect::Contains => false,
            };
        let reason = call.gap.as_deref().or(unseen.then_some(Self::UNSEEN));
        Ok(reason.map(|reason| self.gap_at(None, reason.into())))
    }

    /// The same for a list in which the calls are not shown.
    pub fn labelled_gaps<'a>(
        store: &Store,
        calls: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Vec<Gap>> {
        let mut gaps = Vec::new();
        for call in calls {
            gaps.extend(call.own_gap(store)?.map(|gap| call.labelled(gap)));
        }
        Ok(gaps)
    }

    pub fn labelled(&self, gap: Gap) -> Gap {
        Gap { reason: format!("{}: {}", self.label(), gap.reason), ..gap }
    }

    pub fn gap_at(&self, path: Option<&LanePath>, reason: String) -> Gap {
        let path = path.map(LanePath::to_string);
        Gap { path, checkpoint: Some(self.name.clone()), native_id: self.native_id.clone(), reason }
    }

    /// Each names its path.
    pub fn losses(&self) -> Vec<Gap> {
        let gap = |Uncaptured { path, loss, .. }: &Uncaptured| {
            let what = match (*loss)? {
                Loss::Deleted => "it was deleted or moved away",
                Loss::Thinned => "files in it were deleted or replaced",
                Loss::Changed => "it was changed",
                Loss::MayHaveChanged => "it may have been changed",
            };
            let path = LanePath::from_bytes(path.clone().into());
            let place = if path.is_outside() { "outside this folder" } else { "not captured" };
            let reason = format!(
                "{what} while the command ran. It is {place}, so Turnback has no copy. Move it back, fetch it from a backup or make it again. If it may stay so, pass --exclude PATH"
            );
            Some(self.gap_at(Some(&path), reason))
        };
        self.call.iter().flat_map(|call| &call.uncaptured).filter_map(gap).collect()
    }
}
