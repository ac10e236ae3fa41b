//! A new file has the owner and the access of its folder, so none are kept.

use std::fs::File;
use std::path::Path;

use crate::Attributes;

pub fn read(_path: &Path) -> Option<Attributes> {
    None
}

pub fn set(_file: &File, _attributes: Option<&Attributes>) {}

pub fn are_usual(_folder: &crate::folder::Folder, _name: &[u8]) -> bool {
    true
}
