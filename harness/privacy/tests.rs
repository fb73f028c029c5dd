use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

use super::Secrets;

/// `clean` applied to `text` by secrets that have been gathered from it, and those secrets.
fn through(text: &str, clean: fn(&mut Secrets, &str) -> String) -> (String, Secrets) {
    let mut secrets = Secrets::gather(|secrets| drop(clean(secrets, text)));
    (clean(&mut secrets, text), secrets)
}

fn variables(text: &str) -> (String, Secrets) {
    through(text, |secrets, text| secrets.variables(text, None))
}

#[rstest]
#[case::plain("a_password: two words\nb: 1", "a_password: REDACTED\nb: 1")]
#[case::next_line("a_password:\n  two\n  words\nb: 1", "a_password:\n  REDACTED\nb: 1")]
#[case::single("a_password: 'it''s\n  long'", "a_password: 'REDACTED'")]
#[case::double(r#""a_password" : "\x41\"b""#, r#""a_password" : "REDACTED""#)]
#[case::literal("secret: |2-\n   one\n\n  two\n\nb: 1", "secret: |2-\n   REDACTED\n\nb: 1")]
#[case::folded("secret: >-\n  one\n  two\nb: 1", "secret: \"REDACTED\"\nb: 1")]
#[case::flow("a: {ip: 1, token: x1,\n}", "a: {ip: 1, token: REDACTED,\n}")]
#[case::explicit_key("? token\n: x1", "? token\n: REDACTED")]
#[case::tagged("token: &t !!str 12", "token: &t !!str REDACTED")]
#[case::unsafe_text("token: !unsafe '{{a}}b'", "token: !unsafe 'REDACTED'")]
#[case::like_a_path("a_password: /x/y.z", "a_password: REDACTED")]
#[case::alias("a: &x [é1]\ntokens: *x", "a: &x [REDACTED]\ntokens: *x")]
#[case::reference("c: x1\nb: '{{ c }}'\npw: '{{ b }}'", "c: REDACTED\nb: '{{ c }}'\npw: '{{ b }}'")]
#[case::default(
    r#"pw: "{{ lookup('env', 'A') | default('x}}1', true) }}""#,
    r#"pw: "{{ lookup('env', 'A') | default('REDACTED', true) }}""#
)]
#[case::default_elsewhere(
    r#"a: '{{ db_pass | d("x1") }}'"#,
    r#"a: '{{ db_pass | d("REDACTED") }}'"#
)]
#[case::default_of_get(r#"pw: "{{ a.get('b', 'x1') }}""#, r#"pw: "{{ a.get('b', 'REDACTED') }}""#)]
#[case::below("credentials: {url: a, db: [x1]}", "credentials: {url: a, db: [REDACTED]}")]
#[case::environment("e: [{value: x1, name: DB_PASS}]", "e: [{value: REDACTED, name: DB_PASS}]")]
#[case::registry("r_auth: [{registry: a, auth: x1}]", "r_auth: [{registry: a, auth: REDACTED}]")]
#[case::header("Authorization: [Basic x1]", "Authorization: [Basic REDACTED]")]
#[case::own_header(
    "header: {X-Art-Api: [x1], X-Frame-Options: DENY}",
    "header: {X-Art-Api: [REDACTED], X-Frame-Options: DENY}"
)]
#[case::hashed(
    r#"a: me:{{ 'x1' | password_hash('sha512', 'x2', rounds=5000) }}"#,
    r#"a: me:{{ 'REDACTED' | password_hash('sha512', 'REDACTED', rounds=5000) }}"#
)]
#[case::hashed_variable(
    "b: x1\na: me:{{ b | ansible.builtin.password_hash('bcrypt', salt='0123456789012345678abu') }}",
    "b: REDACTED\na: me:{{ b | ansible.builtin.password_hash('bcrypt', salt='REDACTEDREDACTED00000.') }}"
)]
#[case::peers(
    "kube_vip_bgppeers: ['10.0.0.1:65000:x:1:false', '10.0.0.2:65000::false']",
    "kube_vip_bgppeers: ['10.0.0.1:65000:REDACTED:false', '10.0.0.2:65000::false']"
)]
#[case::within(r#"a: '{"b": {"auth": "x1"}}'"#, r#"a: '{"b": {"auth": "REDACTED"}}'"#)]
#[case::random("odd: q7Rt2LmZ9xWb4KcV8n", "odd: REDACTED")]
#[case::comments(
    "# the password\n# is x1\na: 1 # why\npw: x2 # or x3",
    "# REDACTED\n# REDACTED\na: 1 # why\npw: REDACTED # REDACTED"
)]
#[case::no_password(
    "x: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132\nb: 1",
    "x: \"REDACTED\"\nb: 1"
)]
#[case::also_a_user(
    "user: admin\npw: admin\nc: use admin",
    "user: admin\npw: REDACTED\nc: use REDACTED"
)]
fn a_secret_goes_and_its_variable_stays(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(variables(text).0, expected);
    assert_eq!(variables(expected).0, expected);
}

#[rstest]
#[case("kube_token_auth: true\nkubeadm_token: '{{ x }}'\nweave_password: ''")]
#[case("kube_apiserver_client_key: '{{ kube_cert_dir }}/client.key'")]
#[case("pw: \"{{ lookup('password', credentials_dir + '/a.creds length=9') | lower }}\"")]
#[case("tolerations: [{key: a/b}]\nimage: a.io:5000/b:1@sha256:12ab\nurl: http://a.io:80/b@c")]
#[case(
    "kube_feature_gates: [RotateKubeletServerCertificate=true]\nciphers: [TLS_AES_128_GCM_SHA256]"
)]
#[case("contexts: [name: system:kube-scheduler@cluster.local, name: system:node:a@cluster.local]")]
fn other_values_stay(#[case] text: &str) {
    assert_eq!(variables(text).0, text);
}

#[rstest]
#[case("[cloud]\nsecret_key = x1\npw: x2", "[cloud]\nsecret_key = REDACTED\npw: REDACTED")]
#[case("a ansible_password=x1 ip=1", "a ansible_password=REDACTED ip=1")]
#[case("a ansible_become_pass='two words' # b", "a ansible_become_pass='REDACTED' # b")]
#[case("[g:vars]\nansible_password = two words", "[g:vars]\nansible_password = REDACTED")]
#[case("[g:vars]\npw='x #1'", "[g:vars]\npw='REDACTED'")]
#[case(r#"a r="[{'password': 'x1'}]""#, r#"a r="[{'password': 'REDACTED'}]""#)]
#[case(
    "vault: {hosts: {token1: {ip: a, pw: b}}}",
    "vault: {hosts: {token1: {ip: a, pw: REDACTED}}}"
)]
fn an_inventory_keeps_its_form(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(through(text, |secrets, text| secrets.inventory(text, None)).0, expected);
}

#[rstest]
#[case("a.yml -e pw=x1 -b", "a.yml -e pw=REDACTED -b")]
#[case(r#"a.yml --extra-vars='a=1 pw="x 1"'"#, r#"a.yml '--extra-vars=a=1 pw="REDACTED"'"#)]
#[case(
    r#"a.yml -e '{"pw": "x1"}' -etoken=x2"#,
    r#"a.yml -e '{"pw": "REDACTED"}' -etoken=REDACTED"#
)]
#[case("a.yml --vault-password-file p --vault-id=a@q -e @v.yml", "a.yml -e @v.yml")]
fn a_command_keeps_its_form(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(through(text, Secrets::command).0, expected);
}

#[rstest]
#[case("see http://<me:p@ss>@proxy:3128/a@b")]
#[case("see https://<me:a/b#c?d'e\"{f>@proxy.site.test/x")]
#[case("see https://<me:123/b>@proxy.site.test")]
#[case("http://<me:two words>@proxy:3128")]
#[case("proxy is me:<x1>@proxy:3128")]
#[case("curl -u me:<x1> a; curl --user 'me:<x 2>' b")]
#[case("sshpass -p '<x 1>' ssh; mysql -u me -p<x2>; docker login -u me -p <x3> a")]
#[case("echo <x1> | nerdctl login --password-stdin a; echo 'me:<x2>' | chpasswd")]
#[case("a --password <x1> --token=<x2> --activationkey \"<x 3>\" --password-file b")]
#[case("PGPASSWORD=<x1> psql; curl -H 'Authorization: Bearer <x2>' a?token=<x3>")]
#[case(r#"{"api_key": "<a\"b>", "x": "{\"auth\": \"<x1>\"}"}"#)]
#[case("  password: <two words>\n  secret: |\n    <one\n    two>\n  next: 1")]
#[case("<-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----> a")]
#[case("with <ghp_0123456789abcdefghijABCDEFGHIJ012345> and")]
#[case("kubectl create secret generic a --from-literal=b=<x1> --from-literal 'c=<x 2>'")]
#[case("cannot get token: connection refused")]
#[case("token: expired")]
#[case("docker login \\\n  -p <x1>; a")]
#[case("pw: !!str <x1>")]
#[case("login --password $PASSWORD")]
fn prose_loses_what_is_between_the_brackets(#[case] marked: &str) {
    let expected = regex::regex!("<[^>]*>").replace_all(marked, "REDACTED");
    assert_eq!(through(&marked.replace(['<', '>'], ""), Secrets::text).0, expected);
}

#[rstest]
#[case("ab", "with ab, not abc or ab_c", "with REDACTED, not abc or ab_c")]
#[case("sunshine", "a\\nsunshine.", "a\\nREDACTED.")]
#[case("Glued-12", "xGlued-12y", "xREDACTEDy")]
#[case("a long pass phrase", "is a long\n    pass phrase", "is REDACTED")]
#[case("Cut-off-in-two", "it was Cut-of…", "it was REDACTED…")]
#[case("pä\"ss/w0rd", r#"p\u00e4\\\"ss/w0rd p%C3%A4%22ss%2Fw0rd"#, "REDACTED REDACTED")]
#[case("Ym9iOkluc2lkZS0x", "said Inside-1", "said REDACTED")]
#[case("0o1ab2", "said MG8xYWIy", "said REDACTED")]
fn a_secret_is_followed_into_other_text(
    #[case] secret: &str,
    #[case] text: &str,
    #[case] expected: &str,
) {
    assert_eq!(variables(&format!("pw: '{secret}'")).1.text(text), expected);
}

#[test]
fn a_samples_comment_makes_no_word_a_secret() {
    let mut secrets = variables("# a_password: password\n# b_password: Old-52c").1;
    assert_eq!(secrets.text("Missing sudo password, Old-52c"), "Missing sudo password, REDACTED");
}

#[test]
fn a_stand_in_has_the_form_that_kubernetes_checks() {
    let (token, key) = ("9a08jv.c0izixklcxtmnze7", "k".repeat(31) + "1");
    let clean = variables(&format!("kubeadm_token: {token}\nkube_encrypt_token: {key}")).0;
    assert_eq!(
        clean,
        format!(
            "kubeadm_token: abcdef.0123456789abcdef\nkube_encrypt_token: {}",
            "REDACTED".repeat(4)
        )
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_password_goes_in_any_quoting(middle in "[ -z|~éß]{0,12}", style in 0..5_usize) {
        let secret = format!("Zq{middle}9Xw7");
        let json = serde_json::Value::from(secret.as_str()).to_string();
        let written = [
            json.clone(),
            format!("'{}'", secret.replace('\'', "''")),
            format!("|-\n  {secret}"),
            format!(">-\n  {secret}"),
            serde_yaml::to_string(&secret).unwrap(),
        ];
        let (clean, mut secrets) = variables(&format!("a: 1\ndb_password: {}\nb: 2\n", written[style]));
        let read: serde_json::Value = serde_yaml::from_str(&clean).unwrap();
        prop_assert_eq!(read, serde_json::json!({"a": 1, "db_password": "REDACTED", "b": 2}));
        let twice = serde_json::Value::from(json.as_str()).to_string();
        for shown in [&secret, &json, &twice, &shlex::try_quote(&secret).unwrap().into_owned()] {
            prop_assert!(secrets.check(shown).is_err());
            let clean = secrets.text(&format!("failed with {shown} again"));
            prop_assert!(!clean.contains("Zq") && !clean.contains("9Xw7"), "{}", clean);
        }
    }

    #[test]
    fn nothing_is_left_of_what_was_found_in_any_text(
        parts in prop::collection::vec(
            r#"pw: |token=|\n|\n  |- |[#'"|>\[\]{},@:=\\ é]|\{\{|\}\}|http://|&a |\*a|Xy[0-9]{5}|default\("#,
            0..16,
        ),
    ) {
        let text = parts.concat();
        let inventory = |secrets: &mut Secrets, text: &str| secrets.inventory(text, None);
for clean in [Secrets::text, inventory, Secrets::scenario, Secrets::command] {
            let (once, mut secrets) = through(&text, clean);
            let twice = secrets.text(&once);
            prop_assert!(secrets.check(&twice).is_ok(), "{:?} gives {:?}", text, twice);
        }
    }
}
