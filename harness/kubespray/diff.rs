//! What a revision changes, and what it is to be compared with.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;

use super::{Repository, Revision};
use crate::error::{Error, Result};

/// Where a repository may have kubespray's main line. A fork's own master may be long out of date.
const MASTERS: [&str; 4] = ["upstream/master", "origin/master", "master", "refs/respray/default"];

/// The lines of each changed file as it is now. Where lines only went, they are those on both sides.
pub(crate) type Diff = BTreeMap<String, BTreeSet<usize>>;

fn lines_of(patch: &str) -> BTreeSet<usize> {
    let hunks = regex!(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@").captures_iter(patch);
    let lines = |hunk: regex::Captures| {
        let number =
            |at, default| hunk.get(at).and_then(|n| n.as_str().parse().ok()).unwrap_or(default);
        let (first, count): (usize, usize) = (number(1, 0), number(2, 1));
        if count == 0 { first.max(1)..first + 2 } else { first..first + count }
    };
    hunks.flat_map(lines).collect()
}

impl Repository {
    /// The merge base with master. For a commit that master has, its first parent.
    pub(crate) async fn base_of(&self, revision: &Revision) -> Result<Revision> {
        self.update().await?;
        for name in MASTERS {
            let Some(master) = self.commit(name).await? else { continue };
            let Some(mut base) = self.merge_bases(&master, &revision.commit).await?.pop() else {
                break;
            };
            if base == revision.commit && revision.reference != "worktree" {
                base.push('^');
            }
            let base = self.resolve(&base).await?;
            let name = format!("{:.9}", base.commit);
            return Ok(base.named(&name));
        }
        Err(Error::Usage(format!(
            "{} has no merge base with master; name the base with --base, or fetch the whole history",
            revision.reference
        )))
    }

    pub(crate) async fn diff(&self, base: &Revision, revision: &Revision) -> Result<Diff> {
        let git = self.git_for(revision);
        let trees = ["diff-tree", "-r", "--no-renames", &base.tree, &revision.tree];
        let names = git.bytes(&[&trees[..], &["--name-only", "-z"]].concat(), b"").await?;
        let mut diff = Diff::new();
        for path in String::from_utf8_lossy(&names).split_terminator('\0') {
            let only = ["--patch", "--unified=0", "--", &format!(":(top,literal){path}")];
            diff.insert(path.to_owned(), lines_of(&git.text(&[&trees[..], &only].concat()).await?));
        }
        Ok(diff)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removal_marks_the_lines_on_both_sides() {
        let patch = "@@ -1 +1 @@\n-a\n+@@ -7 +7 @@\n@@ -4,0 +5,2 @@ x\n@@ -20,3 +21,0 @@\n";
        assert_eq!(Vec::from_iter(lines_of(patch)), [1, 5, 6, 21, 22]);
    }
}
