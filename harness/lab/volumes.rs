//! The Docker volumes that outlive a lab. A builder with a network writes them; labs only read.

use bollard::models::{HostConfig, Mount, MountType};
use bollard::query_parameters::RemoveVolumeOptions;

use super::container::Container;
use super::engine::{Engine, LAB, unique};
use super::payload;
use crate::error::Result;

/// A volume's name, which is also its folder at a container's root.
#[derive(Clone, Copy)]
pub(super) struct Volume(&'static str);

pub(super) const TOOLCHAINS: Volume = Volume("toolchains");
pub(super) const DEPOT: Volume = Volume("depot");

impl Volume {
    fn name(self) -> String {
        format!("respray-{}", self.0)
    }

    pub fn mount(self, read_only: bool) -> Mount {
        Mount {
            typ: Some(MountType::VOLUME),
            source: Some(self.name()),
            target: Some(format!("/{}", self.0)),
            read_only: Some(read_only),
            ..Mount::default()
        }
    }
}

impl Engine {
    /// Starts a container on the host's network, with its proxy settings and its CAs in /run/host-ca.pem.
    pub(super) async fn builder(&self, volume: Volume, image: &str) -> Result<Container> {
        let config = HostConfig {
            mounts: Some(vec![volume.mount(false)]),
            network_mode: Some("host".into()),
            ..HostConfig::default()
        };
        let (name, labels) = (format!("the builder of the {}", volume.0), vec![(LAB, unique())]);
        let builder =
            Container::start(self, &name, image, labels, payload::network_settings(), config)
                .await?;
        builder
            .upload(&payload::programs(&[("run/host-ca.pem", &payload::host_ca())]), &[])
            .await?;
        Ok(builder)
    }

    async fn remove_volume(&self, volume: Volume) -> bool {
        self.docker.remove_volume(&volume.name(), None::<RemoveVolumeOptions>).await.is_ok()
    }

    /// Returns whether they were there and not in use.
    pub async fn remove_toolchains(&self) -> bool {
        self.remove_volume(TOOLCHAINS).await
    }

    /// The real programs and images. Returns whether they were there and not in use.
    pub async fn remove_depot(&self) -> bool {
        self.remove_volume(DEPOT).await
    }
}
