//! The values that stand in for secrets. None is computed from the secret, only from its form.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::regex;
use sha2::{Digest, Sha256};

pub(crate) const MARK: &str = "REDACTED";
/// kubeadm checks the form of these two.
pub(super) const TOKEN: &str = "abcdef.0123456789abcdef";
pub(super) const KEY: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
/// bcrypt checks the form of its salt.
pub(super) const SALT: &str = "REDACTEDREDACTED00000.";

/// The text that a value holds in base64, if it does.
pub(super) fn decoded(value: &str) -> Option<String> {
    let text = String::from_utf8(STANDARD.decode(value).ok()?).ok()?;
    let is_text = text.chars().all(|c| c.is_ascii_graphic() || c.is_ascii_whitespace());
    (is_text && text.len() >= 6).then_some(text)
}

/// `REDACTED`, unless a program will check the value's form.
pub(super) fn marked(secret: &str, seed: usize) -> String {
    match secret {
        _ if regex!(r"^[a-z0-9]{6}\.[a-z0-9]{16}$").is_match(secret) => TOKEN.into(),
        _ if regex!("^[0-9a-fA-F]{64}$").is_match(secret) => KEY.into(),
        // The key that encrypts a cluster's secrets has exactly 32 bytes.
        _ if secret.len() == 32 && secret.chars().all(|c| c.is_ascii_alphanumeric()) => {
            MARK.repeat(4)
        }
        _ if regex!("^[./A-Za-z0-9]{21}[.Oeu]$").is_match(secret) => SALT.into(),
        _ if decoded(secret).is_some() => same_shape(secret, seed),
        _ => MARK.into(),
    }
}

/// An address becomes another address. Any other value keeps its length and kinds of characters.
pub(super) fn same_shape(secret: &str, seed: usize) -> String {
    let (address, prefix) = secret.split_at(secret.find('/').unwrap_or(secret.len()));
    let [low, high] = [seed % 200, seed / 200 % 200].map(|part| part as u8 + 11);
    match address.parse() {
        Ok(IpAddr::V4(_)) if prefix.is_empty() => {
            return Ipv4Addr::new(10, 213, high, low).to_string();
        }
        Ok(IpAddr::V6(_)) if prefix.is_empty() => {
            return Ipv6Addr::new(0xfd00, 0x213, 0, 0, 0, 0, high.into(), low.into()).to_string();
        }
        Ok(IpAddr::V4(_)) if prefix[1..].parse::<u8>().is_ok() => {
            return format!("10.{low}.0.0{prefix}");
        }
        Ok(IpAddr::V6(_)) if prefix[1..].parse::<u8>().is_ok() => {
            return format!("fd00:{low}::{prefix}");
        }
        _ => {}
    }
    if let Some(text) = decoded(secret) {
        return STANDARD.encode(same_shape(&text, seed));
    }
    let scheme = regex!("^[a-z0-9]+://").find(secret).map_or("", |found| found.as_str());
    let letters = if regex!("^[0-9a-fA-F]{16,}$").is_match(secret) { 6 } else { 26 };
    let random = (0_usize..).flat_map(|block| Sha256::digest(format!("{seed} {block}")));
    let character = |(c, random): (char, u8)| match c {
        // With these digits a number has no leading zero, and a port stays in range.
        '0'..='9' => char::from(b'1' + random % 5),
        'A'..='Z' => char::from(b'A' + random % letters),
        _ if c.is_alphanumeric() => char::from(b'a' + random % letters),
        _ if c.is_whitespace() || ".:/@=,+-".contains(c) => c,
        _ => '_',
    };
    scheme.chars().chain(secret[scheme.len()..].chars().zip(random).map(character)).collect()
}
