//! The files under images/, as they go into an image's build or a running container.

use include_dir::{Dir, DirEntry, include_dir};

use crate::scenario::Files;

static IMAGES: Dir = include_dir!("$CARGO_MANIFEST_DIR/images");

/// The files below a folder of images/, by their path within it.
pub(super) fn files(folder: &str) -> Files {
    fn collect(dir: &Dir, folder: &str, files: &mut Files) {
        for entry in dir.entries() {
            match entry {
                DirEntry::Dir(dir) if dir.path().ends_with("__pycache__") => {}
                DirEntry::Dir(dir) => collect(dir, folder, files),
                DirEntry::File(file) => {
                    if let Ok(path) = file.path().strip_prefix(folder) {
                        files.insert(path.to_string_lossy().into_owned(), file.contents().to_vec());
                    }
                }
            }
        }
    }
    let mut files = Files::new();
    collect(&IMAGES, folder, &mut files);
    files
}

/// respray's programs, which every container gets at boot, and some further files.
pub(super) fn programs(extra: &[(&str, &[u8])]) -> Vec<u8> {
    let mut all: Files = files("")
        .into_iter()
        .map(|(name, content)| (format!("opt/respray/{name}"), content))
        .collect();
    all.extend(extra.iter().map(|(name, content)| ((*name).to_owned(), content.to_vec())));
    tar(&all)
}

/// A name for the content of images/, for keys of what those programs have a part in.
pub(crate) fn version() -> &'static str {
    static VERSION: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| crate::cache::key(&files("")));
    &VERSION
}

pub(crate) fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(if content.starts_with(b"#!") { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, name, content.as_slice()).expect("the names are relative");
    }
    archive.into_inner().expect("writing to memory succeeds")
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
