//! A Debian root file system from Debian's packages, for where no image registry answers.
//!
//! The packages are only unpacked here. The image's build then installs them properly.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{Context, Error, Result};
use crate::progress::Progress;

/// Links into /usr.
const MERGED: [&str; 4] = ["bin", "sbin", "lib", "lib64"];
/// Beside the essential packages. Each settles a choice that dependencies leave open.
const WANTED: [&str; 3] = ["apt", "mawk", "usr-is-merged"];

/// One package's fields.
type Stanza<'a> = BTreeMap<&'a str, &'a str>;

/// Writes the file system as a tar.
pub(super) fn root(
    mirror: &str,
    release: &str,
    architecture: &str,
    out: impl Write,
    progress: &Progress,
) -> Result<()> {
    let agent = crate::http::agent();
    let get = |path: &str| {
        let url = format!("{mirror}/{path}");
        let fetch =
            || agent.get(&url).call()?.body_mut().with_config().limit(200 << 20).read_to_vec();
        fetch().or_else(|_| fetch()).machine(format_args!("download {url}"))
    };
    let mut index = String::new();
    let packed = get(&format!("dists/{release}/main/binary-{architecture}/Packages.gz"))?;
    flate2::read::GzDecoder::new(packed.as_slice())
        .read_to_string(&mut index)
        .machine("read Debian's package list")?;

    let mut archive = tar::Builder::new(out);
    skeleton(&mut archive).machine("write the base system")?;
    let mut written = MERGED.iter().map(|name| Path::new("usr").join(name)).collect();
    for package in closure(&index) {
        let field = |name| package.get(name).copied().unwrap_or_default();
        let name = field("Package");
        progress.detail(name);
        let deb = get(field("Filename"))?;
        if hex::encode(Sha256::digest(&deb)) != field("SHA256") {
            return Err(Error::Machine(format!(
                "{name} from {mirror} does not match its checksum"
            )));
        }
        unpack(name, &deb, &mut written, &mut archive).machine(format_args!("unpack {name}"))?;
    }
    archive.finish().machine("write the base system")
}

fn stanza(text: &str) -> Stanza<'_> {
    text.lines().filter_map(|line| line.split_once(": ")).collect()
}

fn closure(index: &str) -> Vec<Stanza<'_>> {
    let by_name: BTreeMap<_, _> = index
        .split("\n\n")
        .filter_map(|text| Some((text.lines().next()?.strip_prefix("Package: ")?, text)))
        .collect();
    let essential =
        by_name.iter().filter(|(_, text)| text.contains("\nEssential: yes")).map(|(name, _)| *name);
    let mut chosen: BTreeSet<_> =
        essential.chain(WANTED).filter(|name| by_name.contains_key(name)).collect();
    let mut pending: Vec<_> = chosen.iter().copied().collect();
    while let Some(name) = pending.pop() {
        let package = stanza(by_name[name]);
        for dependency in ["Pre-Depends", "Depends"]
            .iter()
            .filter_map(|field| package.get(field))
            .flat_map(|list| list.split(','))
        {
            let choices: Vec<_> = dependency
                .split('|')
                .filter_map(|choice| choice.trim().split([' ', ':']).next())
                .collect();
            if !choices.iter().any(|choice| chosen.contains(choice))
                && let Some(choice) =
                    choices.into_iter().find(|choice| by_name.contains_key(choice))
            {
                chosen.insert(choice);
                pending.push(choice);
            }
        }
    }
    chosen.into_iter().map(|name| stanza(by_name[name])).collect()
}

fn header(kind: tar::EntryType, size: usize) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size as u64);
    header.set_mode(0o755);
    header.set_uid(0);
    header.set_gid(0);
    header
}

fn skeleton(archive: &mut tar::Builder<impl Write>) -> io::Result<()> {
    for name in MERGED {
        let real = format!("usr/{name}");
        archive.append_data(&mut header(tar::EntryType::Directory, 0), &real, io::empty())?;
        archive.append_link(&mut header(tar::EntryType::Symlink, 0), name, real)?;
    }
    Ok(())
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

/// Docker refuses a tar that has a path twice, so `written` holds those that are in it.
fn unpack(
    name: &str,
    deb: &[u8],
    written: &mut BTreeSet<PathBuf>,
    archive: &mut tar::Builder<impl Write>,
) -> io::Result<()> {
    let mut data = Vec::new();
    let mut members = ar::Archive::new(deb);
    while let Some(member) = members.next_entry() {
        let member = member?;
        match member.header().identifier() {
            b"data.tar.xz" => lzma_rs::xz_decompress(&mut io::BufReader::new(member), &mut data)
                .map_err(io::Error::other)?,
            b"data.tar.gz" => drop(flate2::read::GzDecoder::new(member).read_to_end(&mut data)?),
            _ => {}
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closure_follows_dependencies_and_settles_choices() {
        let index = "Package: a\nEssential: yes\nPre-Depends: b:any (>= 1), gawk | mawk\n\n\
                     Package: b\nDepends: virtual | c\n\nPackage: c\n\nPackage: gawk\n\nPackage: mawk\n";
        let names: Vec<_> = closure(index).iter().map(|package| package["Package"]).collect();
        assert_eq!(names, ["a", "b", "c", "mawk"]);
    }
}
