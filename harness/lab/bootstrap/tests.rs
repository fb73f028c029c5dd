//! The bootstrap against a mirror in memory, which a key of the test's own has signed.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use pgp::composed::{
    CleartextSignedMessage, KeyType, SecretKeyParamsBuilder, SignedPublicKey, SubkeyParamsBuilder,
};
use pgp::types::Password;
use rstest::rstest;
use sha2::{Digest, Sha256};

use super::*;

const RELEASE: &str = "mirror/dists/trixie/InRelease";
const LIST: &str = "mirror/dists/trixie/main/binary-amd64/Packages.gz";
const PACKAGE: &str = "mirror/pool/hello.deb";

fn sha256(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// A package whose member `member` holds /bin/hello with that content.
fn package(member: &str, content: &str) -> Vec<u8> {
    let tar = crate::archive::tar(&[("bin/hello".into(), content.into())].into());
    let mut data = Vec::new();
    match member {
        "data.tar.gz" => data = gzip(&tar),
        "data.tar.xz" => lzma_rs::xz_compress(&mut tar.as_slice(), &mut data).unwrap(),
        "data.tar.zst" => {
            let level = ruzstd::encoding::CompressionLevel::Fastest;
            ruzstd::encoding::compress(tar.as_slice(), &mut data, level);
        }
        _ => data = tar,
    }
    let mut deb = ar::Builder::new(Vec::new());
    for (name, bytes) in [("debian-binary", b"2.0\n".as_slice()), (member, &data)] {
        deb.append(&ar::Header::new(name.into(), bytes.len() as u64), bytes).unwrap();
    }
    deb.into_inner().unwrap()
}

struct Archive {
    files: BTreeMap<&'static str, Vec<u8>>,
    keys: Vec<SignedPublicKey>,
}

impl Archive {
    /// It is signed by a subkey, as Debian's is.
    fn new(codename: &str, deb: Vec<u8>) -> Self {
        let stanza = "Package: hello\nEssential: yes\nFilename: pool/hello.deb";
        let list = gzip(format!("{stanza}\nSHA256: {}\n", sha256(&deb)).as_bytes());
        let entry = format!("{} main/binary-amd64/Packages.gz", list.len());
        let release = format!(
            "Codename: {codename}\nMD5Sum:\n {:032} {entry}\nSHA256:\n {} {entry}\n",
            0,
            sha256(&list)
        );
        let mut subkey = SubkeyParamsBuilder::default();
        subkey.key_type(KeyType::Ed25519Legacy).can_sign(true);
        let mut key = SecretKeyParamsBuilder::default();
        key.key_type(KeyType::Ed25519Legacy).can_certify(true).primary_user_id("test".into());
        let key = key.subkey(subkey.build().unwrap()).build().unwrap();
        let key = key.generate(rand::thread_rng()).unwrap();
        let (signer, password) = (&key.secret_subkeys[0].key, Password::empty());
        let signed = CleartextSignedMessage::sign(rand::thread_rng(), &release, signer, &password);
        let signed = signed.unwrap().to_armored_bytes(Default::default()).unwrap();
        Self {
            files: [(RELEASE, signed), (LIST, list), (PACKAGE, deb)].into(),
            keys: vec![key.into()],
        }
    }

    fn good() -> Self {
        Self::new("trixie", package("data.tar.xz", "good"))
    }

    /// The content of /usr/bin/hello in the bootstrapped system.
    fn hello(&self) -> Result<String> {
        let download = |url: &str| Ok(self.files[url].clone());
        let mirror = Mirror { url: "mirror", keys: &self.keys, download: &download };
        let (mut root, mut content) = (Vec::new(), String::new());
        write_root(&mirror, "trixie", "amd64", &mut root, &Progress::silent())?;
        let mut root = tar::Archive::new(root.as_slice());
        let mut entries = root.entries().unwrap().map(Result::unwrap);
        let mut hello = entries.find(|entry| *entry.path_bytes() == *b"usr/bin/hello").unwrap();
        hello.read_to_string(&mut content).unwrap();
        Ok(content)
    }

    #[track_caller]
    fn is_refused(&self, saying: &str) {
        let said = self.hello().unwrap_err().to_string();
        assert!(said.contains(saying), "{said}");
    }
}

#[rstest]
fn a_signed_package_is_unpacked(
    #[values("data.tar", "data.tar.gz", "data.tar.xz", "data.tar.zst")] member: &str,
) {
    assert_eq!(Archive::new("trixie", package(member, "good")).hello().unwrap(), "good");
}

#[test]
fn a_package_in_another_format_is_refused() {
    Archive::new("trixie", package("data.tar.bz2", "good")).is_refused("cannot unpack hello");
}

#[test]
fn a_release_that_debian_has_not_signed_is_refused() {
    let archive = Archive { keys: signature::debian_keys(), ..Archive::good() };
    assert_eq!(archive.keys.len(), 6);
    archive.is_refused(&format!("{RELEASE} has no good signature"));
}

#[test]
fn a_release_that_was_changed_after_it_was_signed_is_refused() {
    let (mut archive, other) =
        (Archive::good(), Archive::new("trixie", package("data.tar", "bad")));
    let release = String::from_utf8_lossy(&archive.files[RELEASE])
        .replace(&sha256(&archive.files[LIST]), &sha256(&other.files[LIST]));
    archive.files = other.files;
    archive.files.insert(RELEASE, release.into());
    archive.is_refused(&format!("{RELEASE} has no good signature"));
}

#[test]
fn a_release_with_no_signature_is_refused() {
    let mut archive = Archive::good();
    archive.files.insert(RELEASE, "Codename: trixie\n".into());
    archive.is_refused("cannot read the signature");
}

#[test]
fn another_release_is_refused() {
    Archive::new("bullseye", package("data.tar", "old")).is_refused("another release than trixie");
}

#[rstest]
fn a_file_that_misses_its_signed_hash_is_refused(#[values(LIST, PACKAGE)] url: &'static str) {
    let (mut archive, other) =
        (Archive::good(), Archive::new("trixie", package("data.tar", "bad")));
    archive.files.insert(url, other.files[url].clone());
    archive.is_refused(&format!("{url} does not match its checksum"));
}

#[rstest]
#[ignore = "downloads a base system from Debian's mirror"]
fn debians_own_archive_is_accepted(#[values("bullseye", "bookworm", "trixie")] release: &str) {
    let (mirror, mut out) = (crate::lab::images::mirror(), Vec::new());
    root(&mirror, release, "amd64", &mut out, &Progress::silent()).unwrap();
    let mut out = tar::Archive::new(out.as_slice());
    assert!(out.entries().unwrap().any(|entry| *entry.unwrap().path_bytes() == *b"usr/bin/dpkg"));
}
