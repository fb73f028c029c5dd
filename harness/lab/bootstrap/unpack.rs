//! Writes the files of packages into one tar, with /usr merged.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

/// These folders are links into /usr.
const MERGED: [&str; 4] = ["bin", "sbin", "lib", "lib64"];

fn header(kind: tar::EntryType, size: usize) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size as u64);
    header.set_mode(0o755);
    header.set_uid(0);
    header.set_gid(0);
    header
}

/// Writes the links into /usr, and returns the folders that it has made for them.
pub(super) fn skeleton(archive: &mut tar::Builder<impl Write>) -> io::Result<BTreeSet<PathBuf>> {
    for name in MERGED {
        let real = format!("usr/{name}");
        archive.append_data(&mut header(tar::EntryType::Directory, 0), &real, io::empty())?;
        archive.append_link(&mut header(tar::EntryType::Symlink, 0), name, real)?;
    }
    Ok(MERGED.iter().map(|name| Path::new("usr").join(name)).collect())
}

fn merged(path: &Path) -> PathBuf {
    let path: PathBuf =
        path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    if MERGED.iter().any(|name| path.starts_with(name)) {
        Path::new("usr").join(path)
    } else {
        path
    }
}

/// The package's files, as a tar.
fn data_tar(deb: &[u8]) -> io::Result<Vec<u8>> {
    let mut members = ar::Archive::new(deb);
    while let Some(member) = members.next_entry() {
        let mut member = member?;
        let mut data = Vec::new();
        match member.header().identifier() {
            b"data.tar" => _ = member.read_to_end(&mut data)?,
            b"data.tar.gz" => _ = flate2::read::GzDecoder::new(member).read_to_end(&mut data)?,
            b"data.tar.xz" => lzma_rs::xz_decompress(&mut io::BufReader::new(member), &mut data)
                .map_err(io::Error::other)?,
            b"data.tar.zst" => {
                ruzstd::decoding::StreamingDecoder::new(member)
                    .map_err(io::Error::other)?
                    .read_to_end(&mut data)?;
            }
            _ => continue,
        }
        return Ok(data);
    }
    Err(io::Error::other("it has no data.tar that is plain or packed with gzip, xz or zstd"))
}

/// Docker refuses a tar that has a path twice, so `written` holds those that are in it.
pub(super) fn unpack(
    name: &str,
    deb: &[u8],
    written: &mut BTreeSet<PathBuf>,
    archive: &mut tar::Builder<impl Write>,
) -> io::Result<()> {
    let data = data_tar(deb)?;
    for entry in tar::Archive::new(data.as_slice()).entries()? {
        let entry = entry?;
        let (path, mut header) = (merged(&entry.path()?), entry.header().clone());
        let is_documentation = ["doc", "man", "locale"]
            .iter()
            .any(|name| path.starts_with(format!("usr/share/{name}")));
        let target = entry.link_name()?.map(|target| target.into_owned());
        // Before the merge, a package could link /usr/bin/x to /bin/x, which is now itself.
        let is_loop =
            target.as_ref().is_some_and(|target| target.is_absolute() && merged(target) == path);
        if path.as_os_str().is_empty()
            || is_documentation
            || is_loop
            || !written.insert(path.clone())
        {
            continue;
        }
        match target {
            Some(target) if header.entry_type().is_hard_link() => {
                archive.append_link(&mut header, path, merged(&target))?
            }
            Some(target) => archive.append_link(&mut header, path, target)?,
            None => archive.append_data(&mut header, path, entry)?,
        }
    }
    archive.append_data(
        &mut header(tar::EntryType::Regular, deb.len()),
        format!("var/cache/bootstrap/{name}.deb"),
        deb,
    )
}
