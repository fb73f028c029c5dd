//! Downloads from a Debian mirror. Each file is checked against a hash that Debian has signed.

use std::io::Read;

use pgp::composed::SignedPublicKey;
use sha2::{Digest, Sha256};

use super::signature;
use crate::error::{Context, Error, Result};

pub(super) struct Mirror<'a> {
    pub url: &'a str,
    pub keys: &'a [SignedPublicKey],
    /// Gives the content at a URL.
    pub download: &'a dyn Fn(&str) -> Result<Vec<u8>>,
}

impl Mirror<'_> {
    /// The list of the release's packages, which has the hash of each.
    pub fn package_list(&self, release: &str, architecture: &str) -> Result<String> {
        let url = format!("{}/dists/{release}/InRelease", self.url);
        let signed = signature::signed_text(&url, &(self.download)(&url)?, self.keys)?;
        // The same keys sign every release, so a good signature does not say which one this is.
        if !signed.lines().any(|line| line.strip_prefix("Codename: ") == Some(release)) {
            return Err(Error::Machine(format!("{url} describes another release than {release}")));
        }
        let name = format!("main/binary-{architecture}/Packages.gz");
        let sha256 = sha256_of(&name, &signed)
            .ok_or_else(|| Error::Machine(format!("{url} has no SHA-256 for {name}")))?;
        let packed = self.file(&format!("dists/{release}/{name}"), sha256)?;
        let mut list = String::new();
        flate2::read::GzDecoder::new(packed.as_slice())
            .read_to_string(&mut list)
            .machine("read Debian's package list")?;
        Ok(list)
    }

    pub fn file(&self, path: &str, sha256: &str) -> Result<Vec<u8>> {
        let url = format!("{}/{path}", self.url);
        let content = (self.download)(&url)?;
        if hex::encode(Sha256::digest(&content)) != sha256 {
            return Err(Error::Machine(format!(
                "{url} does not match its checksum; the mirror may be in the middle of an \
                 update, so try again, or set RESPRAY_DEBIAN_MIRROR to another"
            )));
        }
        Ok(content)
    }
}

/// A release's `SHA256` field has one indented line for each file: its hash, size and name.
fn sha256_of<'a>(name: &str, release: &'a str) -> Option<&'a str> {
    let field = release.lines().skip_while(|line| *line != "SHA256:").skip(1);
    field.take_while(|line| line.starts_with(' ')).find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|_| words.nth(1) == Some(name))
    })
}
