//! The folder where respray keeps clones, checkpoints and evidence, shared between processes.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::error::{Context, Error, Result};

#[derive(Debug, Clone)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `RESPRAY_CACHE`, or `respray` in the user's cache folder.
    pub fn from_env() -> Result<Self> {
        let root = std::env::var_os("RESPRAY_CACHE")
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("respray")))
            .ok_or_else(|| Error::Machine("there is no cache folder: set RESPRAY_CACHE".into()))?;
        Self::at(&root)
    }

    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self { root: std::path::absolute(root).machine("find the cache")? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.root.join(name);
        std::fs::create_dir_all(&path).machine(format_args!("create {}", path.display()))?;
        Ok(path)
    }

    /// Takes a lock that ends with the returned file, or with the process.
    pub(crate) fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let path = self.folder("locks")?.join(name);
        let file = File::create(&path).machine(format_args!("create {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error).machine(format_args!("lock {}", path.display())),
        }
    }

    /// Polls, so that Ctrl-C can end the wait.
    pub(crate) async fn lock(&self, name: &str) -> Result<File> {
        loop {
            match self.try_lock(name)? {
                Some(file) => return Ok(file),
                None => tokio::time::sleep(Duration::from_millis(200)).await,
            }
        }
    }
}

/// Writes all of a file or none of it.
pub(crate) fn write_whole(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().machine(format_args!("write {}", path.display()))
}

/// A short name for some content.
pub(crate) fn key(content: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(content).expect("a key is plain data");
    hex::encode(&Sha256::digest(json)[..12])
}
