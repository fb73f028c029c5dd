//! Where a step's variables say that its nodes download from. The survey finds these, and the
//! gateway serves them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Sources {
    pub files: Vec<NamedFile>,
    pub charts: Vec<NamedChart>,
    pub docker: Vec<DockerRepository>,
    pub mirrors: Vec<Mirror>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NamedFile {
    /// What a node asks for, with any user and password.
    pub url: String,
    /// The address upstream that this stands for.
    pub origin: String,
    /// `origin` is the commit's own. Otherwise only upstream can say whether there is such a file.
    pub is_the_commits: bool,
    pub checksum: String,
    pub enabled: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NamedChart {
    pub repository: String,
    pub name: String,
    /// Empty for the newest.
    pub version: String,
    /// The commit names this repository, so it is a public one and may be asked.
    pub is_the_commits: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct DockerRepository {
    pub url: String,
    pub key_url: String,
    /// Each package's name and version.
    pub packages: Vec<(String, String)>,
}

/// An entry of the scenario's `mirrors`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Mirror {
    pub url: String,
    pub lacks: Vec<String>,
}

impl Sources {
    pub fn urls(&self) -> impl Iterator<Item = &str> {
        let files = self.files.iter().map(|file| &file.url);
        let charts = self.charts.iter().map(|chart| &chart.repository);
        let docker = self.docker.iter().flat_map(|one| [&one.url, &one.key_url]);
        let mirrors = self.mirrors.iter().map(|mirror| &mirror.url);
        files.chain(charts).chain(docker).chain(mirrors).map(String::as_str)
    }
}
