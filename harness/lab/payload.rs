//! The embedded files: images/ for an image's build, and respray_lab/ for a running container.

use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use crate::archive;
use crate::scenario::Files;

static IMAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/images");
static PACKAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/respray_lab");

/// Starts the Python program whose path within respray_lab/ follows it.
pub(super) const RUN: &str = "/opt/respray/run.py";

/// The files below `folder`, by their path within it.
fn below(dir: &Dir, folder: &str) -> Files {
    let mut files = Files::new();
    for entry in dir.entries() {
        match entry {
            DirEntry::Dir(dir) if dir.path().ends_with("__pycache__") => {}
            DirEntry::Dir(dir) => files.extend(below(dir, folder)),
            DirEntry::File(file) => {
                if let Ok(path) = file.path().strip_prefix(folder) {
                    files.insert(path.to_string_lossy().into_owned(), file.contents().to_vec());
                }
            }
        }
    }
    files
}

/// The build context that is a folder of images/.
pub(super) fn image(folder: &str) -> Files {
    below(&IMAGES, folder)
}

/// The files below a folder of respray_lab/.
pub(super) fn files(folder: &str) -> Files {
    below(&PACKAGE, folder)
}

/// respray's programs, which every container gets at boot, and some further files.
///
/// The package is alone in /opt/respray/lib, so that Python finds no other name there. Links give
/// its files their short paths, such as /opt/respray/controller/again.sh.
pub(super) fn programs(extra: &[(&str, &[u8])]) -> Vec<u8> {
    let mut all: Files = files("")
        .into_iter()
        .map(|(name, content)| (format!("opt/respray/lib/respray_lab/{name}"), content))
        .collect();
    all.extend(extra.iter().map(|(name, content)| ((*name).to_owned(), content.to_vec())));
    let mut archive = archive::builder(&all);
    let names = PACKAGE.entries().iter().map(DirEntry::path);
    for name in names.filter(|name| !name.to_string_lossy().starts_with("__")) {
        let mut header = archive::header(0, 0o777);
        header.set_entry_type(tar::EntryType::Symlink);
        let (link, target) = (Path::new("opt/respray"), Path::new("lib/respray_lab"));
        archive
            .append_link(&mut header, link.join(name), target.join(name))
            .expect("the names are relative");
    }
    archive.into_inner().expect("writing to memory succeeds")
}

/// A name for the content of every embedded file, for keys of what those have a part in.
pub(crate) fn version() -> &'static str {
    static VERSION: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| crate::cache::key(&(image(""), files(""))));
    &VERSION
}

/// The certificates that this machine trusts, so that a build behind a TLS proxy works.
pub(super) fn host_ca() -> Vec<u8> {
    use base64::Engine;
    let mut pem = Vec::new();
    for certificate in rustls_native_certs::load_native_certs().certs {
        pem.extend(b"-----BEGIN CERTIFICATE-----\n");
        for line in
            base64::engine::general_purpose::STANDARD.encode(certificate).as_bytes().chunks(64)
        {
            pem.extend(line.iter().chain(b"\n"));
        }
        pem.extend(b"-----END CERTIFICATE-----\n");
    }
    pem
}

/// This machine's settings for reaching packages. Only builds get them, never a lab.
pub(super) fn network_settings() -> Vec<(String, String)> {
    let names = [
        "http_proxy",
        "https_proxy",
        "no_proxy",
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "NO_PROXY",
        "PIP_INDEX_URL",
        "RESPRAY_ARCHIVE_MIRROR",
        "RESPRAY_CONDA_MIRROR",
        "RESPRAY_UPSTREAM_MIRROR",
    ];
    let mut settings: Vec<_> = names
        .iter()
        .filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?)))
        .collect();
    settings.extend(std::env::var("PIP_INDEX_URL").map(|url| ("UV_DEFAULT_INDEX".to_owned(), url)));
    settings
}
