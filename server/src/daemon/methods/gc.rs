use turnback_engine::error::Result;
use turnback_engine::retention::{self, Cleaned};
use turnback_engine::store::Store;
use turnback_engine::words::{bytes, count};
use turnback_protocol::{GcParams, Space, SpaceUse, methods};

use super::{Handler, Request};

impl Handler for methods::Gc {
    fn handle(request: &Request, params: GcParams) -> Result<Space> {
        let project = request.engine().recorded_place(&params.folder)?.project;
        let before = Store::file_bytes(&project.store);
        let Cleaned { lanes, garbage, limit, git: (git, git_freed) } =
            retention::clean_up(&project, params.dry_run)?;
        let (after, used) =
            (Store::file_bytes(&project.store), project.read_stored(Store::used_bytes)?);
        let part = |label: &str, bytes| SpaceUse { label: label.into(), bytes };
        let (unused, old) = (garbage.unused.bytes, garbage.old.bytes);
        let staying = if params.dry_run { used.saturating_sub(unused + old) } else { used };
        let mut uses = vec![
            part("Files as they are now", garbage.present_bytes),
            part("Earlier versions of files", garbage.version_bytes - old),
            part("Prompts, replies and output", garbage.text_bytes),
        ];
        let content: u64 = uses.iter().map(|part| part.bytes).sum();
        let rest = staying.saturating_sub(content);
        uses.push(part("Transcripts, timeline, search index and ledger", rest));
        uses.extend(
            (git > git_freed)
                .then(|| part("What git has deleted, beside the store", git - git_freed)),
        );
        let mut freed = vec![
            part("What git has deleted", git_freed),
            part("Content that nothing needs", unused),
            part(&format!("The oldest {} of files", count(garbage.old.ids.len(), "version")), old),
        ];
        freed.retain(|part| part.bytes > 0);

        let gain = bytes(before.saturating_sub(if params.dry_run { staying } else { after }));
        let mut message = if params.dry_run {
            format!("The store takes {}, of which about {gain} would be freed.", bytes(before))
        } else {
            format!("Freed {gain}. The store takes {}.", bytes(after))
        };
        if !lanes.is_empty() {
            let verb = if params.dry_run { "would go" } else { "has gone" };
            message +=
                &format!(" The history of these deleted lanes {verb}: {}.", lanes.join(", "));
        }
        message += &match staying > limit {
            true => format!(
                " It stays over its limit of {}, since the rest is conversation, recent work, named checkpoints or what a redo needs.",
                bytes(limit)
            ),
            false => format!(" Its limit is {}.", bytes(limit)),
        };
        Ok(Space { bytes: before, bytes_after: after, limit, uses, freed, message })
    }
}
