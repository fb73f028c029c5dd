//! kubespray's repository: refs, trees and what each commit needs. The only code that runs git.

mod diff;
mod git;
mod history;
mod toolchain;
mod worktree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::OnceCell;

use crate::cache::{self, Cache};
use crate::error::{Context, Error, Result};
use crate::progress::Progress;
use crate::scenario::tree::Tree;
use git::Git;

pub(crate) use diff::Diff;
pub(crate) use git::version as git_version;
pub use history::Summary;
pub use toolchain::Toolchain;

pub const UPSTREAM: &str = "https://github.com/kubernetes-sigs/kubespray.git";
/// The ref of a step that starts an upgrade.
pub const PREVIOUS: &str = "previous";

pub struct Repository {
    git: Git,
    /// For respray's own clone. A repository that the user names has none, and is only read.
    url: Option<String>,
    cache: Cache,
    fetched: OnceCell<()>,
}

/// A tree to run, and where it stands in the history.
#[derive(Debug, Clone)]
pub struct Revision {
    /// What the user called it.
    pub reference: String,
    pub commit: String,
    pub tree: String,
    /// Holds the objects of a worktree's uncommitted edits.
    scratch: Option<Arc<tempfile::TempDir>>,
}

impl Revision {
    pub(crate) fn named(self, reference: &str) -> Self {
        Self { reference: reference.to_owned(), ..self }
    }

    /// The tree is a worktree's, and not the commit's.
    pub fn is_edited(&self) -> bool {
        self.scratch.is_some()
    }
}

impl Repository {
    /// `location` is a path or a URL. A URL is cloned into the cache on first use.
    pub async fn open(location: &str, cache: &Cache, progress: &Progress) -> Result<Self> {
        let at = |folder: PathBuf, url| Self {
            git: Git::new(folder),
            url,
            cache: cache.clone(),
            fetched: OnceCell::new(),
        };
        if Path::new(location).is_dir() {
            let repository = at(location.into(), None);
            return match repository.git.try_text(&["rev-parse", "--git-dir"]).await? {
                Ok(_) => Ok(repository),
                Err(said) => {
                    Err(Error::Usage(format!("{location} is not a git repository: {said}")))
                }
            };
        }
        if location.starts_with('-') || !location.contains(':') {
            return Err(Error::Usage(format!("{location} is neither a folder nor a git URL")));
        }
        let name = cache::key(&location);
        let folder = cache.folder("repositories")?.join(&name);
        let repository = at(folder.clone(), Some(location.to_owned()));
        let cloned = folder.join("respray-cloned");
        if !cloned.exists() {
            progress.stage(&format!("cloning {location}"));
            let _lock = cache.lock(&format!("clone-{name}")).await?;
            if !cloned.exists() {
                std::fs::create_dir_all(&folder).machine("create the clone's folder")?;
                repository.git.text(&["init", "--quiet", "--bare"]).await?;
                repository.update().await?;
                cache::write_whole(&cloned, b"")?;
            }
        }
        Ok(repository)
    }

    async fn fetch(&self, url: &str, refspecs: &[&str]) -> Result<Result<String, String>> {
        let _lock = self.cache.lock(&format!("fetch-{}", cache::key(&url))).await?;
        self.git
            .try_text(
                &[&["fetch", "--quiet", "--no-tags", "--prune", "--", url], refspecs].concat(),
            )
            .await
    }

    /// Fetches branches and tags, once in a process.
    async fn update(&self) -> Result<()> {
        let Some(url) = &self.url else { return Ok(()) };
        let update = async || {
            let refspecs = [
                "+refs/heads/*:refs/heads/*",
                "+refs/tags/*:refs/tags/*",
                "+HEAD:refs/respray/default",
            ];
            self.fetch(url, &refspecs).await?.map_err(|said| {
                Error::Machine(format!(
                    "cannot fetch {url}: {said}\nName a local clone with --kubespray PATH."
                ))
            })?;
            self.git.text(&["symbolic-ref", "HEAD", "refs/respray/default"]).await.map(drop)
        };
        self.fetched.get_or_try_init(update).await.copied()
    }

    async fn commit(&self, name: &str) -> Result<Option<String>> {
        let query = format!("{name}^{{commit}}");
        Ok(self
            .git
            .try_text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &query])
            .await?
            .ok())
    }

    /// Anything that git resolves, or `pull/123`.
    pub async fn resolve(&self, reference: &str) -> Result<Revision> {
        let unknown =
            |hint: &str| Error::Usage(format!("kubespray has no ref `{reference}`{hint}"));
        let mut name = reference.to_owned();
        if reference.strip_prefix("pull/").is_some_and(|number| number.parse::<u32>().is_ok()) {
            name = format!("refs/{reference}/head");
            if let Some(url) = &self.url {
                self.fetch(url, &[&format!("+{name}:{name}")])
                    .await?
                    .map_err(|said| unknown(&format!(": {said}")))?;
            }
        }
        let mut commit = self.commit(&name).await?;
        // Only a tag or a hash means the same today as it did when it was fetched.
        let base = name.split(['^', '~']).next().unwrap_or_default();
        let fixed = base.starts_with("refs/pull/")
            || (base.len() >= 7 && base.chars().all(|c| c.is_ascii_hexdigit()))
            || self.commit(&format!("refs/tags/{base}")).await?.is_some();
        if self.url.is_some() && (commit.is_none() || !fixed) {
            self.update().await?;
            commit = self.commit(&name).await?;
        }
        let Some(commit) = commit else {
            let names = self
                .git
                .text(&["for-each-ref", "--format=%(refname:short)", "refs/tags", "refs/heads"])
                .await?;
            return Err(unknown(&crate::text::suggestion(reference, names.lines())));
        };
        let tree = self.git.text(&["rev-parse", &format!("{commit}^{{tree}}")]).await?;
        Ok(Revision { reference: reference.to_owned(), commit, tree, scratch: None })
    }

    /// The revision of a step's `ref`, when `tested` is the one under test.
    pub(crate) async fn resolve_step(
        &self,
        reference: Option<&str>,
        tested: &Revision,
    ) -> Result<Revision> {
        match reference {
            None => Ok(tested.clone()),
            Some(PREVIOUS) => {
                let parent = format!("{}^", tested.commit);
                match self
                    .git
                    .try_text(&["describe", "--tags", "--abbrev=0", "--match", "v*", &parent])
                    .await?
                {
                    Ok(tag) => self.resolve(&tag).await,
                    Err(_) => Err(Error::Commit(format!(
                        "no release tag comes before {}; a shallow clone needs its history and tags",
                        tested.reference
                    ))),
                }
            }
            Some(other) => self.resolve(other).await,
        }
    }

    fn git_for(&self, revision: &Revision) -> Git {
        match &revision.scratch {
            Some(scratch) => self.git.with_scratch(scratch.path()),
            None => self.git.clone(),
        }
    }

    /// The tree as a tar.
    pub(crate) async fn archive(&self, revision: &Revision) -> Result<Vec<u8>> {
        self.git_for(revision).bytes(&["archive", "--format=tar", &revision.tree], b"").await
    }

    pub(crate) async fn tree(&self, revision: &Revision) -> Result<Tree> {
        Tree::read(&self.archive(revision).await?)
    }

    /// A file of the tree, through any symbolic link within it.
    pub(crate) async fn file(&self, revision: &Revision, path: &str) -> Result<Option<String>> {
        let query = format!("{}:{path}\n", revision.tree);
        let answer = self
            .git_for(revision)
            .bytes(&["cat-file", "--batch", "--follow-symlinks"], query.as_bytes())
            .await?;
        let answer = String::from_utf8_lossy(&answer);
        Ok(answer
            .split_once('\n')
            .filter(|(header, _)| header.contains(" blob "))
            .map(|(_, text)| text.to_owned()))
    }

    /// The text of the task at `source`, which is `path:line`.
    pub(crate) async fn task_at(
        &self,
        revision: &Revision,
        source: &str,
    ) -> Result<Option<String>> {
        let Some((path, Ok(line @ 1..))) =
            source.rsplit_once(':').map(|(path, line)| (path, line.parse::<usize>()))
        else {
            return Ok(None);
        };
        let text = self.file(revision, path).await?.unwrap_or_default();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut lines = text.lines().skip(line - 1);
        Ok(lines.next().map(|first| {
            let rest =
                lines.take_while(|line| line.trim().is_empty() || indent(line) > indent(first));
            std::iter::once(first).chain(rest).collect::<Vec<_>>().join("\n").trim_end().to_owned()
        }))
    }
}
