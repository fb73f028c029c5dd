//! The connection to Docker, and who owns what on it.
//!
//! Every container is labelled with its process's token. That process holds a lock of the same
//! name in the cache, so any respray can tell when the owner has died.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use bollard::Docker;
use bollard::models::ContainerSummary;
use bollard::query_parameters::{ListContainersOptionsBuilder, RemoveContainerOptionsBuilder};

use super::endpoint;
use crate::cache::{self, Cache};
use crate::error::{Context, Error, Result};

pub(super) const OWNER: &str = "respray.owner";
pub(super) const CACHE: &str = "respray.cache";
pub(super) const LAB: &str = "respray.lab";
pub(super) const HOST: &str = "respray.host";
pub(super) const TRIAL: &str = "respray.trial";
pub(super) const KEPT: &str = "respray.kept";

pub struct Engine {
    pub(super) docker: Docker,
    pub(super) cache: Cache,
    /// Tells this cache from those of other users and machines on the same Docker.
    cache_id: String,
    owner: String,
    _alive: File,
}

/// A name that no other process makes.
pub(crate) fn unique() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one((std::process::id(), SystemTime::now())))
}

impl Engine {
    /// Connects as the `docker` command would, and removes what dead owners left.
    pub async fn connect(cache: &Cache) -> Result<Self> {
        endpoint::require_adopted()?;
        let connect = async {
            let docker = testcontainers::core::client::docker_client_instance()
                .await
                .machine("reach Docker")?;
            docker.negotiate_version().await.machine("reach Docker")
        };
        let docker = tokio::time::timeout(Duration::from_secs(30), connect)
            .await
            .machine("reach Docker")
            .flatten();
        let docker = docker
            .map_err(|error| Error::Machine(format!("{error}\n{}", advice(&error.to_string()))))?;

        endpoint::require_fit(&docker.version().await.machine("reach Docker")?)?;
        // An older engine would ignore the request for a private cgroup namespace.
        let api = docker.client_version();
        if (api.major_version, api.minor_version) < (1, 41) {
            return Err(Error::Machine(format!(
                "Docker's API is {api}, and a lab needs 1.41; upgrade to Docker 20.10 or later"
            )));
        }

        let id_file = cache.folder("locks")?.join("cache-id");
        let guard = cache.lock("cache-id.lock").await?;
        let cache_id = std::fs::read_to_string(&id_file).unwrap_or_else(|_| unique());
        // On a full disk, `clean` must still get past this.
        if !id_file.exists() {
            cache::write_whole(&id_file, cache_id.as_bytes())?;
        }
        drop(guard);

        let owner = format!("owner-{}", unique());
        let _alive = cache.lock(&owner).await?;
        let engine = Self {
            docker: docker.with_timeout(Duration::from_secs(900)),
            cache: cache.clone(),
            cache_id,
            owner,
            _alive,
        };
        // A container that Docker cannot remove must not stop every later trial, so this only warns.
        if let Err(error) = engine.sweep(false).await {
            let _ = writeln!(
                std::io::stderr(),
                "warning: labs that an ended respray left may still run: {error}\n\
                 Remove them with `respray clean`, after a restart of Docker if that fails too."
            );
        }
        Ok(engine)
    }

    pub(super) fn labels(&self) -> [(&'static str, String); 2] {
        [(OWNER, self.owner.clone()), (CACHE, self.cache_id.clone())]
    }

    /// This cache's containers, newest first, with the further label if one is given.
    pub(super) async fn containers(&self, label: Option<String>) -> Result<Vec<ContainerSummary>> {
        let labels = label.into_iter().chain([format!("{CACHE}={}", self.cache_id)]).collect();
        let filters: HashMap<&str, Vec<String>> = HashMap::from([("label", labels)]);
        let options = ListContainersOptionsBuilder::new().all(true).filters(&filters).build();
        self.docker.list_containers(Some(options)).await.machine("list containers")
    }

    pub(super) async fn remove(&self, containers: &[ContainerSummary]) -> Result<()> {
        use bollard::errors::Error::DockerResponseServerError as Refusal;
        let remove = async |id| {
            let deadline = Instant::now() + Duration::from_secs(30);
            loop {
                let options = RemoveContainerOptionsBuilder::new().force(true).v(true).build();
                match self.docker.remove_container(id, Some(options)).await {
                    Err(Refusal { status_code: 404, .. }) => return Ok(()),
                    // Docker is still removing it for another caller.
                    Err(Refusal { status_code: 409, .. }) if Instant::now() < deadline => {
                        tokio::time::sleep(Duration::from_millis(100)).await
                    }
                    other => return other.machine("remove a container"),
                }
            }
        };
        let ids = containers.iter().filter_map(|container| container.id.as_deref());
        futures_util::future::join_all(ids.map(remove)).await.into_iter().collect()
    }

    /// Removes the containers whose owner has ended, and returns how many.
    pub async fn sweep(&self, kept_too: bool) -> Result<usize> {
        let mut dead = Vec::new();
        for container in self.containers(None).await? {
            let labels = container.labels.clone().unwrap_or_default();
            let Some(owner) = labels.get(OWNER).filter(|owner| !owner.contains('/')) else {
                continue;
            };
            if (kept_too || !labels.contains_key(KEPT)) && self.cache.try_lock(owner)?.is_some() {
                dead.push(container);
            }
        }
        self.remove(&dead).await.map(|()| dead.len())
    }

    /// Whether another respray that shares the cache is running.
    pub fn has_company(&self) -> Result<bool> {
        for entry in self.cache.folder("locks")?.read_dir().machine("read the cache")?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("owner-")
                && name != self.owner
                && self.cache.try_lock(&name)?.is_none()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub async fn info(&self) -> Result<bollard::models::SystemInfo> {
        self.docker.info().await.machine("ask Docker about itself")
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.cache.root().join("locks").join(&self.owner));
    }
}

fn advice(error: &str) -> &'static str {
    if error.contains("ermission denied") {
        "Add your user to the `docker` group, and log in again."
    } else {
        "Install and start Docker, or point DOCKER_HOST at an engine that runs."
    }
}
