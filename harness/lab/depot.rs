//! Real programs and images, fetched before a lab starts so that its gateway can serve them.

use serde::Deserialize;

use super::container::{Command, Stream};
use super::engine::Engine;
use super::{images, volumes};
use crate::ansible::request::Needs;
use crate::error::{Context, Error, Result};
use crate::progress::Progress;
use crate::scenario::{Os, Source};
use crate::text;

/// The answer of images/depot.
#[derive(Deserialize)]
pub(crate) enum Delivery {
    Filled(Stock),
    /// The source answers, and cannot give something.
    Lacking(String),
    OutOfReach(String),
}

#[derive(Deserialize)]
pub(crate) struct Stock {
    /// For the gateway: where in the volume each URL and image is.
    pub index: serde_json::Value,
    pub parts: Vec<String>,
    pub stand_ins: Vec<String>,
}

impl Engine {
    pub(crate) async fn fill_depot(
        &self,
        source: Source,
        needs: &[&Needs],
        progress: &Progress,
    ) -> Result<Delivery> {
        // Assembled images take their libraries from this one.
        let image = self.controller_image(Os::Debian12, progress).await?;
        progress.stage(&format!("getting programs and images from {source}, each once"));
        let builder = self.builder(volumes::DEPOT, &image).await?;
        let order = serde_json::json!({"source": source, "needs": needs}).to_string();
        let words = ["/opt/respray/depot/fill.sh", &images::mirror()];
        let (mut answer, mut said) = (Vec::new(), String::new());
        let hear = |stream, bytes: &[u8]| {
            match stream {
                Stream::Out => answer.extend_from_slice(bytes),
                Stream::Err => {
                    said += &String::from_utf8_lossy(bytes);
                    progress.detail(&text::last_lines(&said, 1));
                }
            }
            Ok(())
        };
        match builder.stream(Command::root(&words), order.as_bytes(), hear).await? {
            0 => serde_json::from_slice(&answer).machine("read the depot's answer"),
            _ => Err(Error::Machine(format!(
                "cannot get programs and images from {source}: {}",
                text::last_lines(&said, 15)
            ))),
        }
    }
}
