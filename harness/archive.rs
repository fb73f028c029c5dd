//! Files as a tar.

use std::collections::BTreeMap;

pub(crate) fn tar(files: &BTreeMap<String, Vec<u8>>) -> Vec<u8> {
    builder(files).into_inner().expect("writing to memory succeeds")
}

/// A file that starts with `#!` can be run.
pub(crate) fn builder(files: &BTreeMap<String, Vec<u8>>) -> tar::Builder<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mode = if content.starts_with(b"#!") { 0o755 } else { 0o644 };
        archive
            .append_data(&mut header(content.len(), mode), name, content.as_slice())
            .expect("the names are relative");
    }
    archive
}

pub(crate) fn header(size: usize, mode: u32) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_size(size as u64);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    header
}
