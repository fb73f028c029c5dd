//! One archive that replays a trial elsewhere, at the same commits with the same packages.

use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::public::Public;
use crate::error::{Context, Error, Result};
use crate::kubespray::Toolchain;
use crate::scenario::{Definition, Expected, Files, Scenario, Tier};
use crate::text;
use crate::trial::Saved;
use crate::verdict::Outcome;

const FORMAT: u32 = 1;
const MANIFEST: &str = "bundle.json";
const SCENARIO: &str = "scenario.yml";
const FILES: &str = "scenario/";
const MAX_BYTES: u64 = 32 << 20;

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    pub format: u32,
    pub scenario: String,
    pub commit: String,
    /// What the bundled trial gave, or else what it should have.
    pub expected: Expected,
    pub ansible_args: Vec<String>,
    /// The commit and the toolchain of each `run` step.
    pub pins: Vec<(String, Toolchain)>,
    /// The tier that it ran in. Without one, the scenario's.
    pub kubernetes: Option<Tier>,
    #[serde(default)]
    pub kube_versions: Vec<String>,
}

/// Returns the archive, and what was replaced in it.
pub fn pack(saved: &Saved) -> Result<(Vec<u8>, Vec<String>)> {
    let (record, details) = (&saved.record, &saved.details);
    let pins: Vec<_> = details
        .steps
        .iter()
        .filter_map(|step| step.commit.clone().zip(step.toolchain.clone()))
        .collect();
    if details.worktree || pins.is_empty() {
        let why = if details.worktree {
            "ran uncommitted edits; commit them and run it again"
        } else {
            "ended before it had a toolchain"
        };
        return Err(Error::Usage(format!("{} cannot be replayed: it {why}", record.name())));
    }
    let Public { saved: clean, scenario, secrets } = Public::new(saved, &[])?;
    let manifest = Manifest {
        format: FORMAT,
        scenario: clean.record.scenario,
        commit: record.commit.clone(),
        expected: match (&record.error, record.outcome) {
            (Some(name), _) => Expected::Error(name.clone()),
            (_, Outcome::Success) => Expected::Success,
            _ => record.expected.clone(),
        },
        ansible_args: clean.details.ansible_args,
        pins,
        kubernetes: Some(record.kubernetes),
        kube_versions: details.kube_versions.clone(),
    };
    let mut files = Files::from([(
        MANIFEST.into(),
        format!("{:#}\n", serde_json::json!(manifest)).into_bytes(),
    )]);
    let definition = scenario.definition()?;
    files.insert(SCENARIO.into(), definition.to_yaml().into_bytes());
    files.extend(
        definition.files.into_iter().map(|(name, content)| (format!("{FILES}{name}"), content)),
    );
    for (name, content) in &files {
        secrets.check(&format!("{name}\n{}", String::from_utf8_lossy(content)))?;
    }
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    let archive = packed
        .write_all(&crate::archive::tar(&files))
        .and_then(|()| packed.finish())
        .machine("pack the bundle")?;
    Ok((archive, secrets.replaced()))
}

/// `None` if the path is no archive, and so may be a scenario.
pub fn open(path: &Path) -> Result<Option<(Scenario, Manifest)>> {
    let mut magic = [0; 2];
    if std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_err()
        || magic != [0x1f, 0x8b]
    {
        return Ok(None);
    }
    let doing = format!("open the bundle {}", path.display());
    let refuse = |why: &str| Error::Usage(format!("cannot {doing}: {why}"));
    let mut files = Files::new();
    let packed = text::read_limited(path, MAX_BYTES)?;
    let mut unpacked = Vec::new();
    flate2::read::GzDecoder::new(packed.as_slice())
        .take(MAX_BYTES + 1)
        .read_to_end(&mut unpacked)
        .usage(&doing)?;
    if unpacked.len() as u64 > MAX_BYTES {
        return Err(refuse(&format!("it is larger than {} MiB unpacked", MAX_BYTES >> 20)));
    }
    for entry in tar::Archive::new(unpacked.as_slice()).entries().usage(&doing)? {
        let (mut entry, mut content) = (entry.usage(&doing)?, Vec::new());
        if !entry.header().entry_type().is_file() && !entry.header().entry_type().is_dir() {
            return Err(refuse("it holds a link or a device"));
        }
        entry.read_to_end(&mut content).usage(&doing)?;
        files.extend(
            entry
                .header()
                .entry_type()
                .is_file()
                .then(|| (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), content)),
        );
    }
    let [manifest, source] = [MANIFEST, SCENARIO]
        .map(|name| files.remove(name).ok_or_else(|| refuse(&format!("it has no {name}"))));
    let manifest: serde_json::Value = serde_json::from_slice(&manifest?).usage(&doing)?;
    if manifest["format"] != FORMAT {
        return Err(refuse(&format!(
            "its format is {}, and this respray reads {FORMAT}; upgrade it",
            manifest["format"]
        )));
    }
    let mut manifest: Manifest = serde_json::from_value(manifest).usage(&doing)?;
    for (_, toolchain) in &mut manifest.pins {
        // These requirements will be installed, so they are checked as a commit's are.
        *toolchain = Toolchain::parse(&toolchain.requirements, toolchain.date.clone())
            .map_err(|why| refuse(&why))?;
    }
    let own: Files = files
        .into_iter()
        .map(|(name, content)| (name.strip_prefix(FILES).unwrap_or(&name).to_owned(), content))
        .collect();
    let definition =
        Definition::parse(&manifest.scenario, &text::decode(&source?, SCENARIO)?, own)?;
    Ok(Some((definition.check()?.in_tier(manifest.kubernetes), manifest)))
}
