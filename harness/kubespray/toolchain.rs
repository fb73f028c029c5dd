//! The Ansible that a commit pins.

use serde::{Deserialize, Serialize};

use super::{Repository, Revision};
use crate::error::{Error, Result};
use crate::scenario::{Install, Os};
use crate::text;

/// The minor versions of ansible-core from kubespray v2.19.0 on, whose events respray reads.
const SUPPORTED: std::ops::RangeInclusive<u32> = 12..=20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolchain {
    /// One pin on each line.
    pub requirements: String,
    /// What the pins leave open is resolved as on this day.
    pub date: String,
    /// The minor version of ansible-core.
    pub core: u32,
}

impl Toolchain {
    /// The controller's system, which brings a Python that this Ansible runs on: 3.9, 3.11 or 3.13.
    pub(crate) fn os(&self) -> Os {
        match self.core {
            ..=13 => Os::Debian11,
            14..=19 => Os::Debian12,
            _ => Os::Debian13,
        }
    }

    /// If the installer's `complaint` is that a pinned release is gone, as ansible 9.6.0 is from
    /// PyPI: the same with a later patch release, as resolved a month on.
    pub(crate) fn past_withdrawal(&self, complaint: &str) -> Option<Self> {
        let complaint = text::fold(complaint);
        let gone =
            text::regex(r"there is no version of ([\w.-]+==\d+\.\d+\.\d+)").captures(&complaint)?;
        let requirements = self.requirements.replace(&gone[1], &gone[1].replace("==", "~="));
        let day = humantime::parse_rfc3339(&format!("{}T00:00:00Z", self.date)).ok()?;
        let later = humantime::format_rfc3339(day + std::time::Duration::from_secs(30 * 24 * 3600));
        Some(Self { requirements, date: format!("{:.10}", later.to_string()), core: self.core })
    }

    pub(crate) fn parse(requirements: &str, date: String) -> Result<Self, String> {
        // Anything else, such as a URL or an option, would have the builder run a stranger's code.
        let plain =
            text::regex(r"^[A-Za-z0-9][\w.\[\],-]*\s*([<>=!~]=?\s*[\w.*+]+\s*,?\s*)*(;[^@]*)?$");
        let lines: Vec<_> = requirements
            .lines()
            .filter_map(|line| line.split('#').next())
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        if let Some(line) = lines.iter().find(|line| !plain.is_match(line)) {
            return Err(format!(
                "its requirements.txt has `{line}`, and respray installs only packages by name and version"
            ));
        }
        let requirements = lines.join("\n") + "\n";
        let pin = |pattern: &str| {
            text::regex(pattern)
                .captures(&requirements)
                .and_then(|found| found[1].parse::<u32>().ok())
        };
        // Ansible 5 carries ansible-core 2.12, and each later one the next.
        let core = pin(r"(?m)^ansible[-_]core\s*[=>~]=\s*2\.(\d+)")
            .or(pin(r"(?m)^ansible\s*[=>~]=\s*(\d+)").map(|major| major + 7));
        match core {
            Some(core) if SUPPORTED.contains(&core) => Ok(Self { requirements, date, core }),
            Some(core) if core > *SUPPORTED.end() => Err(format!("it pins ansible-core 2.{core}, which needs a newer respray")),
            Some(_) => Err("it pins an Ansible before ansible-core 2.12; respray runs kubespray from v2.19.0 on".into()),
            None => Err("its requirements.txt pins no Ansible".into()),
        }
    }
}

impl Repository {
    /// Refuses a revision that respray cannot run.
    pub async fn toolchain(&self, revision: &Revision, install: Install) -> Result<Toolchain> {
        let refuse = |why: &str| Error::Commit(format!("cannot run {}: {why}", revision.reference));
        let requirements = self
            .file(revision, "requirements.txt")
            .await?
            .ok_or_else(|| refuse("it has no requirements.txt; is this kubespray?"))?;
        let mut date = self.last_change(&revision.commit, ":/requirements*.txt").await?;
        let committed = Revision { tree: revision.commit.clone(), ..revision.clone() };
        if self.file(&committed, "requirements.txt").await?.as_ref() != Some(&requirements) {
            date = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        }
        // As a bare day, uv includes all of it.
        date.truncate("2000-01-01".len());
        let toolchain = Toolchain::parse(&requirements, date).map_err(|why| refuse(&why))?;
        if install == Install::Collection && self.file(revision, "galaxy.yml").await?.is_none() {
            return Err(refuse("it has no galaxy.yml; kubespray is a collection from v2.22 on"));
        }
        Ok(toolchain)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn a_withdrawn_release_gives_way_to_a_patch_release() {
        let pinned =
            Toolchain::parse("ansible==9.6.0\nnetaddr==1.3.0", "2024-05-31".into()).unwrap();
        let next =
            pinned.past_withdrawal("Because there is no version of\n ansible==9.6.0 and").unwrap();
        assert_eq!(
            (next.requirements.as_str(), next.date.as_str()),
            ("ansible~=9.6.0\nnetaddr==1.3.0\n", "2024-06-30")
        );
        assert_eq!(pinned.past_withdrawal("Failed to build"), None);
    }

    #[rstest]
    #[case("ansible==5.7.1\nansible-core==2.12.5\n", Ok(12))]
    #[case("ansible==9.8.0\r\n# why\r\njmespath==1.0.1 # too\r\n", Ok(16))]
    #[case("ansible==3.4.0\nansible-base==2.10.15", Err("from v2.19.0 on"))]
    #[case("ansible==13.0.0", Ok(20))]
    #[case("ansible==14.0.0", Err("newer respray"))]
    #[case("netaddr", Err("pins no Ansible"))]
    #[case("ansible==9.8.0\nx @ https://example.org/x.tar.gz", Err("by name and version"))]
    #[case("--index-url https://example.org\nansible==9.8.0", Err("by name and version"))]
    fn requirements_give_the_core_version(#[case] text: &str, #[case] expected: Result<u32, &str>) {
        match (Toolchain::parse(text, String::new()), expected) {
            (Ok(found), Ok(core)) => assert_eq!(found.core, core),
            (Err(why), Err(part)) => assert!(why.contains(part), "{why}"),
            other => panic!("{other:?}"),
        }
    }
}
