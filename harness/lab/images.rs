//! The images, built on first use and tagged by their content.

use std::collections::HashMap;
use std::io::{Seek, SeekFrom};
use std::time::Duration;

use bollard::query_parameters::{
    BuildImageOptionsBuilder, CreateImageOptionsBuilder, ListImagesOptionsBuilder,
    RemoveImageOptionsBuilder,
};
use futures_util::{StreamExt, TryStreamExt};

use super::engine::Engine;
use super::{bootstrap, payload};
use crate::cache;
use crate::error::{Context, Error, Result};
use crate::progress::Progress;
use crate::scenario::{Files, Os};
use crate::text;

const DEBIAN: &str = "https://deb.debian.org/debian";

/// The public image, and the Debian release that can be bootstrapped in its place.
fn origin(os: Os) -> (&'static str, Option<&'static str>) {
    match os {
        Os::Debian11 => ("debian:11-slim", Some("bullseye")),
        Os::Debian12 => ("debian:12-slim", Some("bookworm")),
        Os::Debian13 => ("debian:13-slim", Some("trixie")),
        Os::Ubuntu2204 => ("ubuntu:22.04", None),
        Os::Ubuntu2404 => ("ubuntu:24.04", None),
        Os::Rocky9 => ("rockylinux/rockylinux:9", None),
        Os::AlmaLinux9 => ("almalinux:9", None),
    }
}

pub(super) fn mirror() -> String {
    std::env::var("RESPRAY_DEBIAN_MIRROR")
        .unwrap_or_else(|_| DEBIAN.into())
        .trim_end_matches('/')
        .to_owned()
}

fn node_context(os: Os) -> Files {
    let mut context = payload::image("node");
    if matches!(os, Os::Rocky9 | Os::AlmaLinux9) {
        context.extend(payload::image("node-el"));
    }
    context
}

fn node_tag(os: Os) -> String {
    format!("respray-node:{os}-{}", cache::key(&node_context(os)))
}

impl Engine {
    async fn has_image(&self, tag: &str) -> Result<bool> {
        match self.docker.inspect_image(tag).await {
            Err(bollard::errors::Error::DockerResponseServerError { status_code: 404, .. }) => {
                Ok(false)
            }
            other => other.map(|_| true).machine("look for an image"),
        }
    }

    pub(crate) async fn node_image(&self, os: Os, progress: &Progress) -> Result<String> {
        let tag = node_tag(os);
        if !self.has_image(&tag).await? {
            progress.stage(&format!("building the {os} node image, once"));
            let _lock = self.cache.lock(&tag).await?;
            if !self.has_image(&tag).await? {
                self.build(&tag, node_context(os), &self.base(os, progress).await?, progress)
                    .await?;
            }
        }
        Ok(tag)
    }

    /// The gateway runs this image too.
    pub(crate) async fn controller_image(&self, os: Os, progress: &Progress) -> Result<String> {
        let tag = format!(
            "respray-controller:{os}-{}",
            cache::key(&(node_tag(os), payload::image("controller")))
        );
        if !self.has_image(&tag).await? {
            let base = self.node_image(os, progress).await?;
            progress.stage(&format!("building the {os} controller image, once"));
            let _lock = self.cache.lock(&tag).await?;
            if !self.has_image(&tag).await? {
                self.build(&tag, payload::image("controller"), &base, progress).await?;
            }
        }
        Ok(tag)
    }

    async fn base(&self, os: Os, progress: &Progress) -> Result<String> {
        let (public, release) = origin(os);
        let bootstrapped = format!("respray-base:{os}");
        for tag in [public, &bootstrapped] {
            if self.has_image(tag).await? {
                return Ok(tag.to_owned());
            }
        }
        match (self.pull(public, progress).await, release) {
            (Ok(()), _) => Ok(public.to_owned()),
            (Err(_), Some(release)) => {
                self.import(os, release, progress).await.map(|()| bootstrapped)
            }
            (Err(error), None) => Err(Error::Machine(format!(
                "{error}\nOnly Debian nodes can be built with no image registry; try --os debian-12."
            ))),
        }
    }

    async fn pull(&self, image: &str, progress: &Progress) -> Result<()> {
        let doing = format!("pull {image}");
        progress.detail(&doing);
        let mut news = self.docker.create_image(
            Some(CreateImageOptionsBuilder::new().from_image(image).build()),
            None,
            None,
        );
        while let Some(item) =
            tokio::time::timeout(Duration::from_secs(60), news.next()).await.machine(&doing)?
        {
            item.machine(&doing)?;
        }
        Ok(())
    }

    async fn import(&self, os: Os, release: &'static str, progress: &Progress) -> Result<()> {
        let architecture = self
            .docker
            .version()
            .await
            .machine("ask Docker's architecture")?
            .arch
            .unwrap_or_default();
        let mut file = tempfile::tempfile_in(self.cache.root()).machine("make a scratch file")?;
        let shown = progress.clone();
        let unpack = move || {
            bootstrap::root(&mirror(), release, &architecture, &mut file, &shown)?;
            file.seek(SeekFrom::Start(0)).machine("read the base system").map(|_| file)
        };
        let file =
            tokio::task::spawn_blocking(unpack).await.machine("unpack the base system")??;
        let body = bollard::body_try_stream(tokio_util::io::ReaderStream::with_capacity(
            tokio::fs::File::from_std(file),
            1 << 20,
        ));
        let options = CreateImageOptionsBuilder::new()
            .from_src("-")
            .repo("respray-base")
            .tag(&os.to_string())
            .build();
        let import = self.docker.create_image(Some(options), Some(body), None);
        import.try_collect::<Vec<_>>().await.map(drop).machine("import the base system")
    }

    async fn build(
        &self,
        tag: &str,
        mut context: Files,
        base: &str,
        progress: &Progress,
    ) -> Result<()> {
        context.insert("host-ca.pem".into(), payload::host_ca());
        let mut args: HashMap<_, _> = payload::network_settings().into_iter().collect();
        args.extend([("BASE".into(), base.into()), ("MIRROR".into(), mirror())]);
        // The host's network is the one that its proxy settings and its resolver are meant for.
        let options = BuildImageOptionsBuilder::new()
            .t(tag)
            .buildargs(&args)
            .networkmode("host")
            .rm(true)
            .forcerm(true)
            .build();
        let mut news = self.docker.build_image(
            options,
            None,
            Some(bollard::body_full(crate::archive::tar(&context).into())),
        );
        let mut log = String::new();
        while let Some(item) = news.next().await {
            let item = item.machine(format_args!("build {tag}")).map_err(|error| {
                Error::Machine(format!("{error}\n{}", text::last_lines(&log, 15)))
            })?;
            let lines = item.stream.unwrap_or_default();
            progress.detail(&text::last_lines(&lines, 1));
            log += &lines;
        }
        Ok(())
    }

    /// Removes respray's images, and returns how many. One that a container uses stays.
    pub async fn remove_images(&self) -> Result<usize> {
        let mut removed = 0;
        for repository in ["respray-controller", "respray-node", "respray-base"] {
            let options = ListImagesOptionsBuilder::new()
                .filters(&HashMap::from([("reference", vec![repository])]))
                .build();
            for image in self.docker.list_images(Some(options)).await.machine("list images")? {
                for tag in image.repo_tags.iter().filter(|tag| tag.starts_with(repository)) {
                    let removal = self.docker.remove_image(
                        tag,
                        Some(RemoveImageOptionsBuilder::new().build()),
                        None,
                    );
                    removed += usize::from(removal.await.is_ok());
                }
            }
        }
        Ok(removed)
    }
}
