//! A checkout as it stands, as a tree, with nothing written to its repository.

use std::sync::Arc;

use super::{Repository, Revision};
use crate::error::{Context, Error, Result};

impl Repository {
    pub(crate) async fn is_checkout(&self) -> Result<bool> {
        let answer = self.git.try_text(&["rev-parse", "--is-inside-work-tree"]).await?;
        Ok(answer.as_deref() == Ok("true"))
    }

    /// The checkout with its uncommitted edits and new files, but not those that git ignores.
    pub async fn worktree(&self) -> Result<Revision> {
        if !self.is_checkout().await? {
            return Err(Error::Usage(
                "--worktree needs a checkout: run in one, or name it with --kubespray PATH".into(),
            ));
        }
        let head = self.resolve("HEAD").await?;
        let objects =
            self.git.folder().join(self.git.text(&["rev-parse", "--git-path", "objects"]).await?);
        let prepare = || {
            let scratch = tempfile::tempdir()?;
            std::fs::create_dir(scratch.path().join("info"))?;
            let objects = objects.canonicalize()?;
            std::fs::write(
                scratch.path().join("info/alternates"),
                objects.as_os_str().as_encoded_bytes(),
            )?;
            std::io::Result::Ok(scratch)
        };
        let scratch = prepare().machine("make a scratch folder for the worktree")?;
        let git = self.git.with_scratch(scratch.path());
        git.text(&["read-tree", &head.tree]).await?;
        // git touches the file of an object that it would write and already has.
        let [linked, unlinked] =
            ["info/alternates", "info/unlinked"].map(|name| scratch.path().join(name));
        std::fs::rename(&linked, &unlinked).machine("use the scratch folder")?;
        git.text(&["add", "--all", ":/"]).await?;
        let tree = git.text(&["write-tree", "--missing-ok"]).await?;
        std::fs::rename(&unlinked, &linked).machine("use the scratch folder")?;
        let scratch = (tree != head.tree).then(|| Arc::new(scratch));
        Ok(Revision { reference: "worktree".into(), commit: head.commit, tree, scratch })
    }
}
