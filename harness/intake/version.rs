//! Which commits of kubespray a report speaks of.

use regex::regex;

/// The ref in the form's own field.
pub(super) fn stated(field: &str) -> Option<String> {
    let commit = regex!(r"\b[0-9a-f]{7,40}\b|\brelease-2\.\d+").find(field);
    let release = || {
        let exact = regex!(r"\bv?(2\.\d+)(\.\d+)").captures(field);
        let found = exact.or_else(|| regex!(r"\bv?(2\.\d+)").captures(field))?;
        Some(format!("v{}{}", &found[1], found.get(2).map_or(".0", |patch| patch.as_str())))
    };
    let master = || regex!(r"\bmaster\b").is_match(field).then(|| "master".to_owned());
    commit.map(|found| found.as_str().to_owned()).or_else(release).or_else(master)
}

/// The ref that the sentences give: the last release that they name, or else a link's commit.
pub(super) fn told(sentences: &str) -> Option<String> {
    let link = regex!(r"github\.com/kubernetes-sigs/kubespray/(?:blob|tree)/([0-9a-f]{7,40})\b");
    let linked = || Some(link.captures(sentences)?[1].to_owned());
    releases(sentences).into_iter().max().map(tag).or_else(linked)
}

/// The release that an upgrade started from: the first, if the sentences name more than one.
pub(super) fn upgraded_from(sentences: &str) -> Option<String> {
    let all = releases(sentences);
    let first = *all.iter().min()?;
    all.iter().any(|other| *other != first).then(|| tag(first))
}

fn tag((minor, patch): (u32, u32)) -> String {
    format!("v2.{minor}.{patch}")
}

/// The minor and the patch of each. Ansible's and other programs' versions look the same.
fn releases(text: &str) -> Vec<(u32, u32)> {
    let release =
        regex!(r"(?i)(?:([a-z][\w-]*)[\s:`*(\[=]+|[\s:`*(/-]|^)v?2\.(19|[2-9]\d)(?:\.(\d+))?\b");
    let is_another = regex!("(?i)ansible|core|git|argo|helm|ceph|prometheus|libc");
    let without_cures =
        regex!(r"(?i)\b(works?|worked|fine|fixed) (\w+ )?(in|on|with) \S+( \S*2\.\S+)?");
    let text = without_cures.replace_all(text, "");
    let own = |found: regex::Captures| {
        let patch = found.get(3).map_or(Some(0), |patch| patch.as_str().parse().ok())?;
        let is_own = !found.get(1).is_some_and(|word| is_another.is_match(word.as_str()));
        Some((found[2].parse().ok()?, patch)).filter(|_| is_own)
    };
    release.captures_iter(&text).filter_map(own).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("It breaks in Kubespray v2.25.1.", Some("v2.25.1"), None)]
    #[case("We went from `2.26` to release-2.27", Some("v2.27.0"), Some("v2.26.0"))]
    #[case("Build with v2.28.1, then upgrade to v2.29.1", Some("v2.29.1"), Some("v2.28.1"))]
    #[case("See /opt/kubespray-2.25.0/roles, with ansible 2.30.1", Some("v2.25.0"), None)]
    #[case("v2.26.0 fails. It works fine with kubespray v2.27.0", Some("v2.26.0"), None)]
    #[case("https://github.com/kubernetes-sigs/kubespray/blob/abc1234/x", Some("abc1234"), None)]
    #[case("It has 10.2.24.1, ansible-core 2.19.1 and 1.2.30", None, None)]
    fn sentences_give_the_releases(
        #[case] text: &str,
        #[case] broken: Option<&str>,
        #[case] from: Option<&str>,
    ) {
        assert_eq!((told(text).as_deref(), upgraded_from(text).as_deref()), (broken, from));
    }
}
