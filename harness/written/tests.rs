use rstest::rstest;

use super::*;

fn written(files: &[(&str, &[u8])]) -> Written {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(if content.starts_with(b"#!") { 0o755 } else { 0o644 });
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, path, *content).unwrap();
    }
    Written::from_tar(archive.into_inner().unwrap().as_slice()).unwrap()
}

fn differences(one: &[(&str, &[u8])], other: &[(&str, &[u8])]) -> Vec<String> {
    written(one).differences(&written(other), ["a", "b"])
}

#[rstest]
#[case("-----BEGIN CERTIFICATE-----\nMII#\nx\n-----END CERTIFICATE-----\n")]
#[case("token: abcde#.0123456789abcdef")]
#[case("token: eyJhbGciOiJSUzI1NiJ9.eyJpYXQiOj#9.c2ln_#-bmF0dXJl#")]
#[case("since 2026-01-0#T10:00:0#.#Z")]
#[case("secret: QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVowMTIzNDU#=")]
#[case("/etc/kubernetes/tmp/kubeadm-kubelet-config67153139#/config.yaml")]
#[case("modifiedAt: '179858959#'")]
#[case("uid: 0000000#-aaaa-bbbb-cccc-0123456789ab")]
fn keys_and_times_are_no_difference(#[case] text: &str) {
    let [one, other] = ["1", "2"].map(|digit| text.replace('#', digit));
    assert_eq!(differences(&[("f", one.as_bytes())], &[("f", other.as_bytes())]), [""; 0]);
}

#[rstest]
#[case(b"x\nip: 10.0.0.1\n", b"x\nip: 10.0.0.2\n", r#"a: "ip: 10.0.0.1"; b: "ip: 10.0.0.2""#)]
#[case(b"tag: v1-1762597008", b"tag: v1-1778236003", "v1-1778236003")]
#[case(b"x\n", b"x", r#"a: ""; b: no more"#)]
#[case(b"#!", b"", r#"a: "Regular 0755 0:0"; b: "Regular 0644 0:0""#)]
#[case(b"\xff1", b"\xff2", "bytes with SHA-256")]
#[case(b"/etc/kubernetes/ssl/apiserver/kubelet/client/one", b"/etc/kubernetes/ssl/x", "client/one")]
fn anything_else_is(#[case] one: &[u8], #[case] other: &[u8], #[case] saying: &str) {
    let found = differences(&[("f", one)], &[("f", other)]);
    assert!(found.len() == 1 && found[0].contains(saying), "{found:?}");
}

#[test]
fn backups_are_matched_whenever_they_were_made_and_a_missing_one_counts() {
    let early = [("f.7.2026-01-01@10:00:00~", &b"1"[..]), ("f.8.2026-01-01@10:00:01~", b"2")];
    let late = [("f.10.2026-01-02@09:00:01~", &b"2"[..]), ("f.9.2026-01-02@09:00:00~", b"1")];
    assert_eq!(differences(&early, &late), [""; 0]);
    assert_eq!(differences(&early, &late[1..]).len(), 1);
    assert_eq!(
        differences(&[], &late[..1]),
        [r#"/f<time>~: a: not written; b: "Regular 0644 0:0""#]
    );
}
