//! Takes out of an event what its reader should not get.

use std::collections::HashSet;
use std::path::Path;

use turnback_engine::error::Result;
use turnback_engine::ledger::{Event, Source};
use turnback_engine::store::Store;
use turnback_engine::timeline::{Change, Checkpoint, Effect};
use turnback_engine::workspace::LanePath;
use turnback_feed::masking::{Ignored, Masker, Origin};
use turnback_protocol::{EventDetail, EventType, ExportParams, Fact, HistoryEvent, Section};

use crate::daemon::views::{detail, words};

pub struct Redaction<'a> {
    store: &'a Store,
    ignored: Option<Ignored>,
    masks_secrets: bool,
    masker: Masker,
    left_out: HashSet<String>,
}

/// A call that names an ignored file.
struct Handling {
    file: String,
    /// Its arguments may be that file's content, as in `echo KEY=1 > .env`.
    writes: bool,
}

impl<'a> Redaction<'a> {
    pub fn new(store: &'a Store, project: &Path, params: &ExportParams) -> Result<Self> {
        let ignored = (params.keep_ignored != Some(true)).then(|| Ignored::new(store, project));
        Self::with(store, ignored.transpose()?, params.keep_secrets != Some(true))
    }

    pub fn of_all_that_is_private(store: &'a Store, project: &Path) -> Result<Self> {
        Self::with(store, Some(Ignored::new(store, project)?), true)
    }

    fn with(store: &'a Store, ignored: Option<Ignored>, masks_secrets: bool) -> Result<Self> {
        let contents = ignored.as_ref().map(|ignored| ignored.contents(store)).transpose()?;
        let masker = Masker::new(masks_secrets, contents);
        Ok(Self { store, ignored, masks_secrets, masker, left_out: HashSet::new() })
    }

    pub fn apply(&mut self, event: &Event, detail: &mut EventDetail) -> Result<()> {
        let call = self.call(event)?;
        let handling = self.row(call.as_ref(), &mut detail.event)?;
        let origin = match call.as_ref().and_then(Checkpoint::effect) {
            Some(Effect::Writes(_)) => Origin::FileThatIsNotIgnored,
            _ => Origin::Anywhere,
        };
        self.facts(&mut detail.facts);
        for section in &mut detail.sections {
            if let Some(Handling { file, writes }) = &handling
                && (*writes || section.title != "Input")
                && let Some(text) = &mut section.text
            {
                *text = format!("[left out: this call names {file}]");
            }
            self.leave_out_files(event, section);
            // It may have copied the file.
            if let Some(patch) = section.patch.as_mut().filter(|_| handling.is_some()) {
                self.masker.mask(patch, Origin::Anywhere);
            }
            self.section(section, origin)?;
        }
        Ok(())
    }

    pub fn headline(&mut self, text: &mut String) {
        self.masker.mask_headline(text);
    }

    pub fn summary(&self) -> String {
        let ignored = match (&self.ignored, self.left_out.len()) {
            (None, _) => "Ignored files' content is included.".into(),
            (_, 0) => "No ignored file was shown.".into(),
            (_, files) => {
                format!("The content of {} is left out.", words::count(files, "ignored file"))
            }
        };
        let masked = words::count(self.masker.count, "place");
        match self.masks_secrets {
            true if self.masker.count == 0 => format!("{ignored} No likely secret was found."),
            true => format!("{ignored} Likely secrets are masked in {masked}."),
            false => format!("{ignored} Likely secrets are not masked."),
        }
    }

    fn call(&self, event: &Event) -> Result<Option<Checkpoint>> {
        // These notes quote their call.
        let is_its_own = matches!(event.source, Source::Checkpoint(_))
            || matches!(event.kind, EventType::Check | EventType::Refusal);
        let Some(id) = event.checkpoint.filter(|_| is_its_own) else { return Ok(None) };
        Ok(Some(Checkpoint::get(self.store, id)?).filter(|found| found.call.is_some()))
    }

    fn row(
        &mut self,
        call: Option<&Checkpoint>,
        row: &mut HistoryEvent,
    ) -> Result<Option<Handling>> {
        let handling = call.map(|call| self.handling(call)).transpose()?.flatten();
        if let Some((Handling { file, writes }, call)) = handling.as_ref().zip(call) {
            self.left_out.insert(file.clone());
            if let Some(state) = call.call.as_ref().filter(|_| *writes) {
                row.label = format!("{} {file}", state.tool);
            }
        }
        self.headline(&mut row.label);
        self.headline(&mut row.description);
        Ok(handling)
    }

    fn handling(&self, call: &Checkpoint) -> Result<Option<Handling>> {
        let Some(ignored) = &self.ignored else { return Ok(None) };
        let changes = Change::of_checkpoints(self.store, &[call.id])?;
        let input = call.input_text(self.store)?.unwrap_or_default();
        // After a `cd`, only the file's own name is in the command.
        let is_named = |path: &LanePath| input.contains(&*String::from_utf8_lossy(path.name()));
        let written = changes.iter().find(|it| {
            it.after.content().is_some() && ignored.has(it.lane, &it.path) && is_named(&it.path)
        });
        if let Some(change) = written {
            return Ok(Some(Handling { file: change.path.to_string(), writes: true }));
        }
        Ok(ignored.named_by(self.store, call)?.map(|file| {
            let writes = match call.effect() {
                Some(Effect::Writes(_)) => true,
                Some(Effect::Unknown) => input.contains(['>', '<']) || input.contains("tee "),
                _ => false,
            };
            Handling { file, writes }
        }))
    }

    /// The files stay listed.
    fn leave_out_files(&mut self, event: &Event, section: &mut Section) {
        let Some(ignored) = &self.ignored else { return };
        let (hidden, shown): (Vec<_>, Vec<_>) = (section.files.iter().cloned())
            .partition(|file| ignored.has(event.lane, &LanePath::new(file.path.as_ref())));
        if hidden.is_empty() {
            return;
        }
        let had_patch = section.patch.take().is_some();
        if let Source::Note(_) = event.source {
            (section.text, section.rows) = (Some("[left out]".into()), Vec::new());
        } else if had_patch {
            let mut patch = detail::changes(self.store, shown).patch.unwrap_or_default();
            patch.extend(
                hidden.iter().map(|it| format!("# {}: left out\n", it.path.escape_debug())),
            );
            section.patch = Some(patch);
        }
        self.left_out.extend(hidden.into_iter().map(|file| file.path));
    }

    fn section(&mut self, section: &mut Section, origin: Origin) -> Result<()> {
        self.headline(&mut section.title);
        self.facts(&mut section.facts);
        section.text.iter_mut().for_each(|text| self.masker.mask(text, origin));
        section.patch.iter_mut().for_each(|it| self.masker.mask(it, Origin::FileThatIsNotIgnored));
        let sides = section.rows.iter_mut().flat_map(|row| [&mut row.left, &mut row.right]);
        sides.flatten().for_each(|line| self.headline(line));
        // A hash would give a short secret away, and leads nowhere outside the store.
        let versions =
            section.files.iter_mut().flat_map(|file| [&mut file.before, &mut file.after]);
        versions.flatten().for_each(|version| version.content = None);
        for row in &mut section.events {
            let call = self.call(&Event::find(self.store, &row.id)?)?;
            self.row(call.as_ref(), row)?;
            row.age.clear();
        }
        Ok(())
    }

    fn facts(&mut self, facts: &mut [Fact]) {
        for fact in facts {
            self.masker.mask_value(&fact.label, &mut fact.value);
            self.headline(&mut fact.label);
        }
    }
}
