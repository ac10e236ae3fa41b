use turnback_engine::error::{ErrorCode, Result};
use turnback_engine::ledger::{self, Verified};
use turnback_engine::store::Store;
use turnback_engine::words::count;
use turnback_feed::index::Index;
use turnback_protocol::{Verification, VerifyParams, methods};

use super::{Handler, Request};

impl Handler for methods::Verify {
    fn handle(request: &Request, params: VerifyParams) -> Result<Verification> {
        let project = request.engine().recorded_place(&params.folder)?.project;
        let key = ledger::public_key(&request.engine().home)?;
        // A store that has been altered may fail this, and is then all the more worth checking.
        let sealing = project.update_history(|| !request.is_cancelled());
        let Verified { entries, contents, fault, seal, amended } =
            // It opens connections of its own. This read keeps the file from being replaced.
            project.read_stored(|_| ledger::verify(&project.store, &key, params.seal.as_deref()))?;
        // Damage, as opposed to an alteration, has the store salvaged.
        let check = |_: &Store| Store::check(&project.store, project.duties.unreadable_rows);
        let damage = match &sealing {
            Err(error) if error.code == ErrorCode::StoreDamaged => Some(error.message.clone()),
            _ if fault.is_some() => project.read_stored(check).err().map(|error| error.message),
            _ => None,
        };
        let fault = match (fault, damage) {
            (Some(fault), Some(damage)) if !fault.starts_with("The store is damaged") => {
                Some(format!("{fault}. {damage}"))
            }
            (fault, damage) => damage.or(fault),
        };
        if project.has_history() {
            let checked = Index::of(&project).check(&project);
            checked.unwrap_or_else(|error| project.problems.report(error));
        }
        let mut message = match &fault {
            Some(fault) => format!("{fault}."),
            None => {
                sealing?;
                let (signed, stored) = (count(entries, "signature"), count(contents, "piece"));
                format!("The ledger is whole. Checked {signed} and {stored} of stored content.")
            }
        };
        if fault.is_none() && params.seal.is_some() {
            let amended = count(amended, "earlier event");
            message += &format!(" It leads through the seal. Amended or removed since: {amended}.");
        }
        let public_key = key.as_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Verification { entries, contents, fault, public_key, seal, message })
    }
}
