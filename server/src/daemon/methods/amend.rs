use std::path::Path;

use turnback_protocol::methods::Amend;
use turnback_protocol::{AmendParams, FileChoice, GoBack};

use super::{Handler, Request};
use crate::error::Result;

impl Handler for Amend {
    fn handle(_: &Request, params: AmendParams) -> Result<GoBack> {
        let AmendParams { mut request, path, choice } = params;
        let is_it = |other: &str| other == path;
        match choice {
            FileChoice::Tick => {
                // Unticking a folder took its files with it.
                if !remove(&mut request.exclude, |other| Path::new(&path).starts_with(other)) {
                    request.include.push(path);
                }
            }
            // It takes back the last choice that made the file be written.
            FileChoice::Untick => {
                if !remove(&mut request.overwrite, is_it) && !remove(&mut request.include, is_it) {
                    request.exclude.push(path);
                }
            }
            FileChoice::Overwrite => request.overwrite.push(path),
        }
        Ok(request)
    }
}

/// Returns whether there was any.
fn remove(paths: &mut Vec<String>, matches: impl Fn(&str) -> bool) -> bool {
    paths.extract_if(.., |path| matches(path)).count() > 0
}
