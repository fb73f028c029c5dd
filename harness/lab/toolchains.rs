//! Installing the Ansible that a commit pins, once for all labs.

use super::container::Command;
use super::engine::Engine;
use super::{payload, volumes};
use crate::cache;
use crate::error::{Error, Result};
use crate::kubespray::Toolchain;
use crate::progress::Progress;
use crate::text;

/// The toolchain's folder in the volume, for a controller that runs `image`.
pub(super) fn name(toolchain: &Toolchain, image: &str) -> String {
    let system = image.rsplit_once('-').map_or(image, |(system, _)| system);
    cache::key(&(toolchain, system, &payload::files("controller")["toolchain.sh"]))
}

impl Engine {
    pub(super) async fn build_toolchain(
        &self,
        toolchain: &Toolchain,
        image: &str,
        progress: &Progress,
    ) -> Result<()> {
        progress.stage(&format!(
            "installing the toolchain with ansible-core 2.{}, once",
            toolchain.core
        ));
        let builder = self.builder(volumes::TOOLCHAINS, image).await?;
        let words =
            ["/opt/respray/controller/toolchain.sh", &name(toolchain, image), &toolchain.date];
        let output =
            builder.output(Command::root(&words), toolchain.requirements.as_bytes()).await?;
        let message = format!(
            "cannot install the commit's requirements.txt: {}",
            text::last_lines(&output.stderr, 15)
        );
        match output.status {
            0 => Ok(()),
            // uv ends with 1 if the pins cannot be met, and with 2 for the network or the disk.
            1 if !output.stderr.contains("Failed to download") => Err(Error::Commit(message)),
            _ => Err(Error::Machine(message)),
        }
    }
}
