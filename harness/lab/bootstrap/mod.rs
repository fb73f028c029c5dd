//! A Debian root file system from Debian's packages, for where no image registry answers.
//!
//! The packages are only unpacked here. The image's build then installs them properly.

mod mirror;
mod packages;
mod signature;
#[cfg(test)]
mod tests;
mod unpack;

use std::io::Write;

use crate::error::{Context, Result};
use crate::progress::Progress;
use mirror::Mirror;

/// Writes the file system as a tar.
pub(super) fn root(
    mirror: &str,
    release: &str,
    architecture: &str,
    out: impl Write,
    progress: &Progress,
) -> Result<()> {
    let agent = crate::http::agent();
    let download = |url: &str| {
        let fetch =
            || agent.get(url).call()?.body_mut().with_config().limit(200 << 20).read_to_vec();
        fetch().or_else(|_| fetch()).machine(format_args!("download {url}"))
    };
    let mirror = Mirror { url: mirror, keys: &signature::debian_keys(), download: &download };
    write_root(&mirror, release, architecture, out, progress)
}

fn write_root(
    mirror: &Mirror,
    release: &str,
    architecture: &str,
    out: impl Write,
    progress: &Progress,
) -> Result<()> {
    let list = mirror.package_list(release, architecture)?;
    let mut archive = tar::Builder::new(out);
    let mut written = unpack::skeleton(&mut archive).machine("write the base system")?;
    for package in packages::closure(&list) {
        let field = |name| package.get(name).copied().unwrap_or_default();
        let name = field("Package");
        progress.detail(name);
        let deb = mirror.file(field("Filename"), field("SHA256"))?;
        unpack::unpack(name, &deb, &mut written, &mut archive)
            .machine(format_args!("unpack {name}"))?;
    }
    archive.finish().machine("write the base system")
}
