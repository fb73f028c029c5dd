//! A report's text from its address on GitHub. Nothing is ever posted.

use regex::regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Context, Error, Result};

const MAX_PAGES: usize = 20;

#[derive(Deserialize)]
struct Post {
    title: Option<String>,
    body: Option<String>,
}

pub(crate) struct Issue {
    pub title: Option<String>,
    pub body: String,
    pub comments: Vec<String>,
}

/// `GITHUB_API_URL` names another server, and `GITHUB_TOKEN` raises the rate limit.
pub(crate) fn fetch(url: &str) -> Result<Issue> {
    let Some(found) =
        regex!(r"^https://(?:www\.)?github\.com/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)")
            .captures(url)
    else {
        return Err(Error::Usage(format!(
            "{url} is not a GitHub issue's address; save the report's text and name that file"
        )));
    };
    let api = std::env::var("GITHUB_API_URL").unwrap_or_else(|_| "https://api.github.com".into());
    let issue = format!("{api}/repos/{}/issues/{}", &found[1], &found[2]);
    let (post, _): (Post, _) = get(&issue, url)?;
    let (mut comments, mut next) = (Vec::new(), Some(format!("{issue}/comments?per_page=100")));
    for _ in 0..MAX_PAGES {
        // The token goes to no other server.
        let Some(page) = next.filter(|page| page.starts_with(&format!("{api}/"))) else { break };
        let posts: Vec<Post>;
        (posts, next) = get(&page, url)?;
        comments.extend(posts.into_iter().filter_map(|post| post.body));
    }
    Ok(Issue { title: post.title, body: post.body.unwrap_or_default(), comments })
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
