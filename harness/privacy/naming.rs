//! What a name says about its value: that of a variable, a flag, a header or a file.

use regex::regex;

/// `apiKey2` and `API-KEY` as `api_key`.
fn plain(name: &str) -> String {
    let split = regex!("([a-z])([A-Z])").replace_all(name, "${1}_$2").to_lowercase();
    let words = split.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// The name tells of something, such as where it is or how long it lasts, and does not hold it.
pub(super) fn only_describes(name: &str) -> bool {
    regex!(
        r"(?x)(^|_)(
            files?|paths?|dir|directory|name|namespace|url|uri|endpoint
            |ttl|timeout|size|length|enabled?|modes?|type|kind|method|ref|version|algorithm|query
            |policy|provider|stdin|prompt|ca|ca_data|ca_cert|checksums?|backend
        )$"
    )
    .is_match(&plain(name))
}

/// Whatever lies below this name is secret, as in `credentials: {db: …}`.
pub(super) fn holds_secrets(name: &str) -> bool {
    let secret = regex!(
        r"(?x)^vault(ed)?_|(^|_)(
            [a-z]*(pass(wd|word|phrase|code)?|secret|token|credential|pwd|psk)s?
            |creds?|pw|pin|salt|bearer|snmp_community|cookie|dockerconfigjson
            |(api|access|auth|activation|account|app|client|crypt|encrypt|encryption|ipsec
              |licen[cs]e|master|preshared|priv|private|shared|signing|ssh|tls)_?keys?
        )(_|$)"
    );
    let harmless = regex!(r"bypass|compass|nopasswd|pass_?through|host_key|public|_pub(_|$)");
    let words = plain(name);
    secret.is_match(&harmless.replace_all(&words, "_"))
        && !only_describes(name)
        && !regex!(r"(public|pub)_?keys?$").is_match(&words)
}

/// A text or a list of texts with this name is secret.
pub(super) fn is_secret(name: &str) -> bool {
    // A mapping named `registry_auth` also holds a registry's and a user's name, which may leave.
    let last = regex!(
        r"(^|_)(auth|authorization|licen[cs]e)$|_(keys?|key_(data|b|base|pem|content|value|hex))$"
    );
    let other_key = regex!(
        r"(public|pub|gpg|repo|authorized|unknown|topology|label|annotation|taint|host|sort)_key|ssl_keys$"
    );
    let words = plain(name);
    holds_secrets(name) || last.is_match(&words) && !other_key.is_match(&words)
}

/// Whether the value at this path of keys is secret.
pub(super) fn is_secret_path(path: &[&str]) -> bool {
    let Some((name, parents)) = path.split_last() else { return false };
    // Kubernetes also calls the name of a label a `key`.
    let of_a_label = regex!(r"(?i)toleration|taint|match|selector|affinity|label|ref$|items");
    let is_key =
        ["key", "keys"].contains(name) && !parents.iter().any(|key| of_a_label.is_match(key));
    // A server may take its token in a header of any name.
    let is_own_header = parents.last().is_some_and(|key| regex!("(?i)headers?$").is_match(key))
        && regex!("(?i)^x-").is_match(name)
        && !regex!("(?i)^x-(content|forwarded|frame|real|xss)-").is_match(name);
    is_key
        || is_own_header
        || is_secret(name)
        || !only_describes(name)
            && !regex!("^(host|server|registry|port)$").is_match(name)
            && parents.iter().any(|parent| holds_secrets(parent))
}

/// Whether the file's name or folder says that all of it is secret.
pub(super) fn is_secret_file(path: &str) -> bool {
    let is_secret_part = |part: &str| {
        holds_secrets(part.split('.').next().unwrap_or_default())
            || regex!(r"(?i)^(vault|keys?)\b|^id_[a-z0-9]+$|\.(creds|key|pass|pw|p12|pfx|jks)$|(pass|passwd|password).?file")
                .is_match(part)
    };
    path.split('/').any(is_secret_part)
}

/// Whether a comment speaks of a secret. It may give one in any words.
pub(super) fn speaks_of_secrets(comment: &str) -> bool {
    regex!(r"(?i)passw|passphrase|private key|\blogin\b|\b(pass|key|auth)\s*(is\b|was\b|[:=])")
        .is_match(comment)
        || regex!(r"[\w-]+")
            .find_iter(comment)
            .any(|word| !["pass", "pin"].contains(&word.as_str()) && is_secret(word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubesprays_secrets_are_known_by_name() {
        let names = "argocd_admin_password azure_csi_aad_client_secret cephfs_provisioner_secret \
            cilium_ipsec_key cinder_application_credential_id external_huaweicloud_access_key \
            external_oracle_auth_key external_oracle_auth_passphrase files_repo_pass hcloud_api_token \
            kube_encrypt_token kube_vip_bgp_peerpass kubeadm_certificate_key oci_private_key \
            rbd_provisioner_user_secret registry_htpasswd rh_subscription_activation_key auth \
            Authorization ansible_become_pass client-key-data PGPASSWORD apiKey db_password_2 key";
        let missed: Vec<_> =
            names.split_whitespace().filter(|name| !is_secret_path(&[name])).collect();
        assert_eq!(missed, [""; 0]);
    }

    #[test]
    fn its_other_variables_are_not() {
        let paths = "credentials_dir certificates_key_size cinder_auth_url dashboard_token_ttl \
            docker_debian_repo_gpgkey docker_repo_key_keyring kube_etcd_key_file token_secret_name \
            supplementary_addresses_in_ssl_keys ssh_authorized_keys ssh_public_key topologyKey \
            secrets_encryption_query authorization_modes kube_webhook_token_auth_ca_data \
            ansible_ssh_private_key_file containerd_registry_auth/registry crio_registry_auth/username \
            tolerations/key secrets/name bypassDnsResolution kube_encryption_algorithm";
        let is_taken = |path: &&str| is_secret_path(&path.split('/').collect::<Vec<_>>());
        assert_eq!(paths.split_whitespace().filter(is_taken).collect::<Vec<_>>(), [""; 0]);
    }
}
