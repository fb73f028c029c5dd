//! The store of checkpoints: for each key, one tar for each container.
//!
//! A checkpoint appears by a rename, once it is whole. Whoever holds a key's lock may build,
//! read or remove it.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::cache::{self, Cache};
use crate::error::{Context, Error, Result};
use crate::messages::ReadingAnswer;

const MANIFEST: &str = "manifest.json";
/// What each playbook that built the checkpoint has seen of its tree.
const READINGS: &str = "readings.json";
const DEFAULT_LIMIT_MB: u64 = 2048;

pub(crate) struct Store {
    cache: Cache,
    folder: PathBuf,
    limit: u64,
}

/// A whole checkpoint. Its files are open, so an eviction cannot pull them away.
pub(crate) struct Checkpoint {
    pub(super) parts: BTreeMap<String, File>,
    /// One for each playbook that has built it.
    pub readings: Vec<ReadingAnswer>,
}

/// A checkpoint that is being written. Dropping it discards it.
pub(crate) struct Draft {
    folder: tempfile::TempDir,
}

/// The sole right to one key.
pub(crate) struct Claim<'a> {
    store: &'a Store,
    path: PathBuf,
    _lock: File,
}

impl Store {
    /// `RESPRAY_CHECKPOINT_MB` sets the limit.
    pub fn open(cache: &Cache) -> Result<Self> {
        let megabytes = match std::env::var("RESPRAY_CHECKPOINT_MB") {
            Ok(text) => text.parse::<u32>().usage("read RESPRAY_CHECKPOINT_MB")?.into(),
            Err(_) => DEFAULT_LIMIT_MB,
        };
        Ok(Self {
            cache: cache.clone(),
            folder: cache.folder("checkpoints")?,
            limit: megabytes << 20,
        })
    }

    /// Waits while another trial builds or opens the same checkpoint.
    pub async fn claim(&self, key: &str) -> Result<Claim<'_>> {
        let _lock = self.cache.lock(&format!("checkpoint-{key}")).await?;
        Ok(Claim { store: self, path: self.folder.join(key), _lock })
    }

    /// The keys that start with `prefix`, the most recently used first.
    pub fn keys(&self, prefix: &str) -> Vec<String> {
        let used = |entry: std::fs::DirEntry| {
            let key = entry.file_name().into_string().ok()?;
            let used = entry.path().join(MANIFEST).metadata().ok()?.modified().ok()?;
            // A draft's name has a dot.
            (key.starts_with(prefix) && !key.contains('.')).then_some((used, key))
        };
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut keys = Vec::from_iter(entries.filter_map(used));
        keys.sort();
        keys.into_iter().rev().map(|(_, key)| key).collect()
    }

    /// Removes the least recently used past the limit, and the drafts of dead processes.
    fn evict(&self) -> Result<()> {
        let mut entries = Vec::new();
        for entry in self.folder.read_dir().machine("read the checkpoints")?.flatten() {
            let used = entry.path().join(MANIFEST).metadata().and_then(|file| file.modified()).ok();
            let sizes = entry
                .path()
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(|file| Some(file.metadata().ok()?.len()));
            entries.push((used, sizes.sum::<u64>(), entry));
        }
        entries.sort_by_key(|(used, ..)| std::cmp::Reverse(*used));
        let mut total = 0;
        for (used, size, entry) in entries {
            total += size;
            let name = entry.file_name().to_string_lossy().into_owned();
            let key = name.split('.').next().unwrap_or_default();
            if (total > self.limit || used.is_none())
                && let Some(_lock) = self.cache.try_lock(&format!("checkpoint-{key}"))?
            {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }
}

impl Claim<'_> {
    /// Much quicker than `open`, and does not count as a use.
    pub fn readings(&self) -> Option<Vec<ReadingAnswer>> {
        serde_json::from_slice(&std::fs::read(self.path.join(READINGS)).ok()?).ok()
    }

    /// `None` if there is none, or if it is damaged.
    pub fn open(&self) -> Option<Checkpoint> {
        let readings = self.readings()?;
        let manifest = self.path.join(MANIFEST);
        let digests: BTreeMap<String, String> =
            serde_json::from_slice(&std::fs::read(&manifest).ok()?).ok()?;
        let mut parts = BTreeMap::new();
        for (name, expected) in digests {
            let path = self.path.join(file_name(&name));
            (digest(&path).ok()? == expected).then_some(())?;
            parts.insert(name, File::open(path).ok()?);
        }
        File::options()
            .append(true)
            .open(manifest)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .ok()?;
        Some(Checkpoint { parts, readings })
    }

    pub fn draft(&self) -> Result<Draft> {
        let prefix = format!("{}.", self.path.file_name().unwrap_or_default().display());
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(&self.store.folder);
        Ok(Draft { folder: folder.machine("start a checkpoint")? })
    }

    /// `names` are the containers whose parts the draft holds.
    pub fn publish(
        self,
        draft: Draft,
        names: &[String],
        readings: &[ReadingAnswer],
    ) -> Result<Checkpoint> {
        let readings = serde_json::to_vec(readings).expect("they are plain data");
        cache::write_whole(&draft.folder.path().join(READINGS), &readings)?;
        let digests = names
            .iter()
            .map(|name| Ok((name, digest(&draft.part(name))?)))
            .collect::<std::io::Result<BTreeMap<_, _>>>();
        let manifest = serde_json::to_vec(&digests.machine("read the new checkpoint")?)
            .expect("a map of text");
        cache::write_whole(&draft.folder.path().join(MANIFEST), &manifest)?;
        let _ = std::fs::remove_dir_all(&self.path);
        std::fs::rename(draft.folder.path(), &self.path).machine("keep the checkpoint")?;
        let checkpoint = self
            .open()
            .ok_or_else(|| Error::Machine("the new checkpoint cannot be read back".into()))?;
        self.store.evict().map(|()| checkpoint)
    }
}

impl Draft {
    pub(super) fn part(&self, name: &str) -> PathBuf {
        self.folder.path().join(file_name(name))
    }
}

/// A host's name may hold anything.
fn file_name(container: &str) -> String {
    format!("{}.tar", cache::key(&container))
}

fn digest(path: &Path) -> std::io::Result<String> {
    let mut hasher = Sha256::new();
    std::io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(limit: u64) -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store { limit, ..Store::open(&Cache::at(folder.path()).unwrap()).unwrap() };
        (folder, store)
    }

    async fn save(store: &Store, key: &str) {
        let claim = store.claim(key).await.unwrap();
        let draft = claim.draft().unwrap();
        std::fs::write(draft.part("node"), [0; 1000]).unwrap();
        claim.publish(draft, &["node".into()], &[]).unwrap();
        // File times are as coarse as the kernel's tick.
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }

    async fn has(store: &Store, key: &str) -> bool {
        store.claim(key).await.unwrap().open().is_some()
    }

    #[tokio::test]
    async fn the_least_recently_used_is_evicted() {
        let (_folder, store) = store(2500);
        save(&store, "a").await;
        save(&store, "b").await;
        assert!(has(&store, "a").await);
        save(&store, "c").await;
        assert_eq!(
            [has(&store, "a").await, has(&store, "b").await, has(&store, "c").await],
            [true, false, true]
        );
    }

    #[tokio::test]
    async fn keys_come_by_their_last_use_and_without_drafts() {
        let (_folder, store) = store(u64::MAX);
        for key in ["x-a", "x-b", "y-c"] {
            save(&store, key).await;
        }
        let _draft = store.claim("x-d").await.unwrap().draft().unwrap();
        assert_eq!(store.keys("x-"), ["x-b", "x-a"]);
        assert!(has(&store, "x-a").await);
        assert_eq!(store.keys("x-"), ["x-a", "x-b"]);
    }

    #[tokio::test]
    async fn a_truncated_checkpoint_is_not_used() {
        let (_folder, store) = store(u64::MAX);
        save(&store, "a").await;
        std::fs::write(store.folder.join("a").join(file_name("node")), [0; 512]).unwrap();
        assert!(!has(&store, "a").await);
    }

    #[tokio::test]
    async fn a_dead_processs_draft_is_not_used_and_is_removed() {
        let (_folder, store) = store(u64::MAX);
        let left = store.claim("a").await.unwrap().draft().unwrap().folder.keep();
        assert!(!has(&store, "a").await);
        save(&store, "b").await;
        assert!(!left.exists());
    }
}
