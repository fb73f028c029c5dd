//! Checks that Debian has signed a release's `InRelease` file.

use include_dir::{Dir, include_dir};
use pgp::composed::{CleartextSignedMessage, Deserializable, SignedPublicKey};

use crate::error::{Context, Error, Result};

/// The archive's and the release team's key of each release, from `debian-archive-keyring`.
/// They are embedded because the machine that runs respray need not be a Debian.
static KEYS: Dir = include_dir!("$CARGO_MANIFEST_DIR/harness/lab/bootstrap/keys");

pub(super) fn debian_keys() -> Vec<SignedPublicKey> {
    let read = |key: &[u8]| SignedPublicKey::from_armor_single(key).expect("a test reads each").0;
    KEYS.files().map(|file| read(file.contents())).collect()
}

/// The text of the file from `url`, if one of `keys` has signed it.
///
/// As with apt, one good signature is enough, since Debian adds those of newer keys over time.
pub(super) fn signed_text(url: &str, file: &[u8], keys: &[SignedPublicKey]) -> Result<String> {
    let (message, _) = CleartextSignedMessage::from_armor(file)
        .machine(format_args!("read the signature of {url}"))?;
    let has_signed = |key: &SignedPublicKey| {
        message.verify(key).is_ok()
            || key.public_subkeys.iter().any(|subkey| message.verify(subkey).is_ok())
    };
    if keys.iter().any(has_signed) {
        return Ok(message.signed_text());
    }
    Err(Error::Machine(format!(
        "{url} has no good signature by Debian's archive keys; \
         set RESPRAY_DEBIAN_MIRROR to a mirror that serves Debian's own files"
    )))
}
