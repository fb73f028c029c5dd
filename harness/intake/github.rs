//! A report's text from its address on GitHub, and the gists that it links to. Nothing is ever posted.

use indexmap::IndexMap;
use regex::regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::error::{Context, Error, Result};

const MAX_PAGES: usize = 20;

#[derive(Deserialize)]
struct Post {
    title: Option<String>,
    body: Option<String>,
}

#[derive(Deserialize)]
struct Gist {
    files: IndexMap<String, GistFile>,
}

#[derive(Deserialize)]
struct GistFile {
    content: String,
    #[serde(default)]
    truncated: bool,
    raw_url: Option<String>,
}

pub(crate) struct Issue {
    pub title: Option<String>,
    pub body: String,
    pub comments: Vec<String>,
}

/// `GITHUB_API_URL` names another server, and `GITHUB_TOKEN` raises the rate limit.
pub(crate) fn fetch(url: &str) -> Result<Issue> {
    let Some(path) = api_path(url) else {
        return Err(Error::Usage(format!(
            "{url} is not a GitHub issue's address; save the report's text and name that file"
        )));
    };
    let api = api();
    let server = Url::parse(&api).usage("read GITHUB_API_URL")?.origin();
    let issue = format!("{api}/{path}");
    let (post, _): (Post, _) = get(&issue, url)?;
    let (mut comments, mut next) = (Vec::new(), Some(format!("{issue}/comments?per_page=100")));
    for _ in 0..MAX_PAGES {
        // The token goes to no other server.
        let is_same_server =
            |page: &String| Url::parse(page).is_ok_and(|page| page.origin() == server);
        let Some(page) = next.filter(is_same_server) else { break };
        let posts: Vec<Post>;
        (posts, next) = get(&page, url)?;
        comments.extend(posts.into_iter().filter_map(|post| post.body));
    }
    Ok(Issue { title: post.title, body: post.body.unwrap_or_default(), comments })
}

fn api() -> String {
    let api = std::env::var("GITHUB_API_URL");
    api.as_deref().unwrap_or("https://api.github.com").trim_end_matches('/').to_owned()
}

/// The id of each gist that the text links to.
pub(super) fn gists_in(text: &str) -> impl Iterator<Item = &str> {
    let link = regex!(r"https://gist\.github(?:usercontent)?\.com/(?:[\w-]+/)?([0-9a-f]{20,40})\b");
    link.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The text of each of a gist's files.
pub(super) fn gist(id: &str) -> Result<Vec<String>> {
    let (api, name) = (api(), format!("gist {id}"));
    let (gist, _): (Gist, _) = get(&format!("{api}/gists/{id}"), &name)?;
    let servers = [api.as_str(), "https://gist.githubusercontent.com"];
    let origin = |address: &str| Url::parse(address).map(|url| url.origin()).ok();
    // The API gives only the start of a long file, and a log has its failure at the end.
    let whole = |file: GistFile| match file.raw_url.filter(|_| file.truncated) {
        Some(raw) if servers.iter().any(|server| origin(server) == origin(&raw)) => {
            let doing = format!("fetch {name}");
            let mut reply = crate::http::agent().get(&raw).call().machine(&doing)?;
            reply.body_mut().with_config().limit(super::MAX_BYTES).read_to_string().machine(&doing)
        }
        _ => Ok(file.content),
    };
    gist.files.into_values().map(whole).collect()
}

/// The API's path for the issue or the pull request at this address.
fn api_path(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let is_github =
        url.scheme() == "https" && matches!(url.authority(), "github.com" | "www.github.com");
    match url.path_segments()?.collect::<Vec<_>>()[..] {
        [owner, name, "issues" | "pull", number, ..] if is_github => {
            Some(format!("repos/{owner}/{name}/issues/{}", number.parse::<u64>().ok()?))
        }
        _ => None,
    }
}

/// The reply, and the address of its next page.
fn get<T: DeserializeOwned>(address: &str, issue: &str) -> Result<(T, Option<String>)> {
    let mut request =
        crate::http::agent().get(address).header("Accept", "application/vnd.github+json");
    if let Some(token) = std::env::var("GITHUB_TOKEN").ok().filter(|token| !token.is_empty()) {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let doing = format!("fetch {issue}");
    let mut reply = request.config().http_status_as_error(false).build().call().machine(&doing)?;
    let header =
        |name| reply.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let limited = header("x-ratelimit-remaining") == "0" || !header("retry-after").is_empty();
    let next = regex!(r#"<([^>]+)>; *rel="next""#)
        .captures(header("link"))
        .map(|found| found[1].to_owned());
    match reply.status().as_u16() {
        200 => Ok((
            serde_json::from_slice(&reply.body_mut().read_to_vec().machine(&doing)?)
                .machine(&doing)?,
            next,
        )),
        404 | 410 => {
            Err(Error::Usage(format!("GitHub has no {issue}; a private one needs GITHUB_TOKEN")))
        }
        403 | 429 if limited => Err(Error::Machine(
            "GitHub's rate limit is used up; set GITHUB_TOKEN, or try again later".into(),
        )),
        status => {
            Err(Error::Machine(format!("cannot {doing}: GitHub answered with status {status}")))
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("https://github.com/o/r/issues/7#issuecomment-1", true)]
    #[case("https://WWW.github.com/o/r/pull/7/files?w=1", true)]
    #[case("https://github.com.example.org/o/r/issues/7", false)]
    #[case("https://me:token@github.com/o/r/issues/7", false)]
    #[case("https://github.com/o/r/issues/new", false)]
    fn only_an_issues_address_is_taken(#[case] address: &str, #[case] is_issue: bool) {
        assert_eq!(api_path(address).as_deref(), is_issue.then_some("repos/o/r/issues/7"));
    }
}
