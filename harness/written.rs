//! The files that a trial wrote on its nodes, in a form that two runs of one commit share.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::text;

/// Logs, caches, databases and the lab's own files, as patterns for `find -path`.
pub(crate) const LEFT_OUT: &[&str] = &[
    "*/.ansible",
    "*/.ansible_async",
    "*/.cache",
    "*/.gnupg",
    "*/.kube/cache",
    "*/__pycache__",
    // The real kubelet is ended as it starts, at times halfway through making its socket here.
    "*/pod-resources",
    // The runtime's stand-in lists pods by their names, which Kubernetes makes up.
    "*/standin.json",
    "/.dockerenv",
    // It holds the key of the lab's repositories, which each lab makes anew.
    "/etc/apt/trusted.gpg",
    "/etc/apt/trusted.gpg~",
    "/etc/machine-id",
    "/etc/ssh/lab_keys",
    "/opt/respray",
    // A module that a task's `timeout` has given up on may still be running.
    "/tmp/ansible_*_payload_*",
    "/tmp/systemd-private-*",
    "/var/backups/etcd-*",
    "/var/cache",
    "/var/lib/apt",
    "/var/lib/etcd*/member",
    "/var/lib/respray",
    "/var/lib/sudo",
    "/var/lib/systemd",
    "/var/log",
    "/var/tmp/systemd-private-*",
];

/// What is made anew in each run, and the word that takes its place. The order matters.
static UNREPEATABLE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        (r"(?s)-----BEGIN ([A-Z0-9 ]+)-----.*?-----END [A-Z0-9 ]+-----", "<$1>"),
        (r"\beyJ[\w-]+\.[\w-]+\.[\w-]+", "<token>"),
        (r"(\.\d+\.)?\d{4}-\d\d-\d\d[T@_ -]\d\d[:-]\d\d[:-]\d\d([.,]\d+)?", "<time>"),
        (r#"((?:At|[Tt]ime(?:stamp)?)"?: ["']?)\d{10}\b"#, "$1<time>"),
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<id>"),
        (r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b", "<token>"),
        (r"(bootstrap-token-|jws-kubeconfig-)[a-z0-9]{6}\b", "$1<id>"),
        (r"(/tmp/kubeadm-[a-z-]+)\d+\b", "$1<id>"),
        (r"\beyJ[\w-]+\.\.[\w-]+", "<signature>"),
        (r"\$(y|6)\$[\w./$]{40,}", "<hash>"),
        (r"[A-Za-z0-9+/]{43,}={1,2}|[A-Za-z0-9+/]{64,}|[0-9A-Fa-f]{32,}", "<key>"),
    ];
    patterns.map(|(pattern, word)| (text::regex(pattern), word)).into()
});

pub(crate) fn fold(text: &str) -> String {
    UNREPEATABLE.iter().fold(text.to_owned(), |text, (pattern, word)| {
        pattern.replace_all(&text, *word).into_owned()
    })
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct File {
    /// The type, mode and owner, such as `Regular 0644 0:0`.
    kind: String,
    /// Text with keys and times folded, a link's target, or the digest of other bytes.
    content: String,
}

/// One node's files by path. Backups that differ only in their time share a path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Written(BTreeMap<String, Vec<File>>);

impl Written {
    pub fn from_tar(tar: impl Read) -> std::io::Result<Self> {
        let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in tar::Archive::new(tar).entries()? {
            let mut entry = entry?;
            let header = entry.header();
            let (mode, owner, group) = (header.mode()?, header.uid()?, header.gid()?);
            let kind = format!("{:?} {mode:04o} {owner}:{group}", header.entry_type());
            let path = format!("/{}", entry.path()?.display());
            let mut bytes = entry.link_name_bytes().unwrap_or_default().into_owned();
            entry.read_to_end(&mut bytes)?;
            let content = match std::str::from_utf8(&bytes) {
                Ok(text) => fold(text),
                Err(_) => format!("bytes with SHA-256 {}", hex::encode(Sha256::digest(&bytes))),
            };
            files.entry(fold(&path)).or_default().push(File { kind, content });
        }
        files.values_mut().for_each(|same_path| same_path.sort());
        Ok(Self(files))
    }

    pub fn len(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    /// One line for each path that differs, with the first thing that does on each side.
    pub fn differences(&self, other: &Self, names: [&str; 2]) -> Vec<String> {
        let paths: BTreeSet<_> = self.0.keys().chain(other.0.keys()).collect();
        let describe = |path: &String| {
            let [one, other] = [self, other].map(|side| side.lines(path));
            let at = (0..one.len().max(other.len())).find(|&at| one.get(at) != other.get(at))?;
            let [one, other] = [one, other].map(|lines| match lines.get(at) {
                Some(line) => format!("{:?}", text::shorten(line, 200)),
                None if at == 0 => "not written".to_owned(),
                None => "no more".to_owned(),
            });
            Some(format!("{path}: {}: {one}; {}: {other}", names[0], names[1]))
        };
        paths.into_iter().filter_map(describe).collect()
    }

    fn lines(&self, path: &str) -> Vec<&str> {
        let files = self.0.get(path).into_iter().flatten();
        files.flat_map(|file| [&*file.kind].into_iter().chain(file.content.split('\n'))).collect()
    }
}

#[cfg(test)]
mod tests;
