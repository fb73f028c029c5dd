//! Toolchains live in one Docker volume. A builder with a network writes them; labs only read.

use bollard::models::{HostConfig, Mount, MountType};
use bollard::query_parameters::RemoveVolumeOptions;

use super::container::{Command, Container};
use super::engine::{Engine, LAB, unique};
use super::payload;
use crate::cache;
use crate::error::{Error, Result};
use crate::kubespray::Toolchain;
use crate::progress::Progress;
use crate::text;

const VOLUME: &str = "respray-toolchains";

pub(super) fn mount(read_only: bool) -> Mount {
    Mount {
        typ: Some(MountType::VOLUME),
        source: Some(VOLUME.into()),
        target: Some("/toolchains".into()),
        read_only: Some(read_only),
        ..Mount::default()
    }
}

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
        let config = HostConfig {
            mounts: Some(vec![mount(false)]),
            network_mode: Some("host".into()),
            ..HostConfig::default()
        };
        let labels = vec![(LAB, unique())];
        let builder = Container::start(
            self,
            "the toolchain's builder",
            image,
            labels,
            payload::network_settings(),
            config,
        )
        .await?;
        builder.upload(&payload::programs(&[("run/host-ca.pem", &payload::host_ca())])).await?;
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

    /// Returns whether they were there and not in use.
    pub async fn remove_toolchains(&self) -> bool {
        self.docker.remove_volume(VOLUME, None::<RemoveVolumeOptions>).await.is_ok()
    }
}
