//! Opens Ansible Vault's ciphertext, to learn which values to remove and what form they have.

use std::num::NonZeroU32;

use aes::cipher::{KeyIvInit, StreamCipher};
use ring::{hmac, pbkdf2};

const ROUNDS: NonZeroU32 = NonZeroU32::new(10_000).unwrap();

/// `None` if the password is wrong or the text is damaged.
pub(crate) fn decrypt(vault: &str, password: &[u8]) -> Option<String> {
    let body = hex::decode(vault.split_whitespace().skip(1).collect::<String>()).ok()?;
    let mut fields = body.split(|&byte| byte == b'\n').map(|field| hex::decode(field).ok());
    let (salt, signature, mut data) = (fields.next()??, fields.next()??, fields.next()??);
    let mut keys = [0; 80];
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, &salt, password, &mut keys);
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, &keys[32..64]), &data, &signature).ok()?;
    ctr::Ctr128BE::<aes::Aes256>::new_from_slices(&keys[..32], &keys[64..])
        .ok()?
        .apply_keystream(&mut data);
    data.truncate(data.len().checked_sub(usize::from(*data.last()?))?);
    Some(String::from_utf8_lossy(&data).into_owned())
}
