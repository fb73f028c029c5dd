//! Real programs and images, fetched before a lab starts so that its gateway can serve them.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use tokio::io::empty;

use super::container::{Command, Stream};
use super::engine::Engine;
use super::{Lab, images, payload, volumes};
use crate::error::{Context, Error, Result};
use crate::messages::{Delivery, DepotContents, Needs, Order, RealPrograms};
use crate::progress::Progress;
use crate::scenario::{Os, Source};
use crate::{cache, text};

impl Lab<'_> {
    /// Each program comes from the first of `sources` that has it.
    pub async fn supply(
        &self,
        sources: &[Source],
        programs: &BTreeSet<&(String, String, String)>,
        progress: &Progress,
    ) -> Result<RealPrograms> {
        // The name holds the day, so that upstream is tried again a day after packages stood in.
        let day = format!("{:.10}", humantime::format_rfc3339(SystemTime::now()).to_string());
        let code = ["common", "depot"].map(payload::files);
        let name = cache::key(&(sources, programs, code, day));
        let words = ["cat", &format!("/depot/orders/{name}")];
        let kept = self.controller.output(Command::root(&words), empty()).await?;
        if let Ok(supply) = serde_json::from_str(&kept.stdout) {
            return Ok(supply);
        }
        let order = Order::Simulated { name: &name, sources, programs };
        match self.engine.order("the real programs", &order, progress).await? {
            Delivery::Filled(supply) => Ok(supply),
            Delivery::Lacking(why) => Err(Error::Commit(why)),
            Delivery::OutOfReach(why) => {
                Err(Error::Machine(format!("cannot get the real programs: {why}")))
            }
        }
    }
}

impl Engine {
    pub(crate) async fn fill_depot(
        &self,
        source: Source,
        needs: &[&Needs],
        progress: &Progress,
    ) -> Result<Delivery<DepotContents>> {
        let order = Order::Real { source, needs };
        self.order(&format!("programs and images from {source}"), &order, progress).await
    }

    async fn order<T: DeserializeOwned>(
        &self,
        what: &str,
        order: &Order<'_>,
        progress: &Progress,
    ) -> Result<Delivery<T>> {
        // Assembled images take their libraries from this one.
        let image = self.controller_image(Os::Debian12, progress).await?;
        progress.stage(&format!("getting {what}, each once"));
        let builder = self.builder(volumes::DEPOT, &image).await?;
        let order = serde_json::json!(order).to_string();
        let words = ["/opt/respray/depot/start.sh", "__main__.py", &images::mirror()];
        let (mut answer, mut said) = (Vec::new(), String::new());
        let collect = |stream, bytes: &[u8]| {
            match stream {
                Stream::Out => answer.extend_from_slice(bytes),
                Stream::Err => {
                    said += &String::from_utf8_lossy(bytes);
                    progress.detail(&text::last_lines(&said, 1));
                }
            }
            Ok(())
        };
        match builder.stream(Command::root(&words), order.as_bytes(), collect).await? {
            0 => serde_json::from_slice(&answer).machine("read the depot's answer"),
            _ => Err(Error::Machine(format!("cannot get {what}: {}", text::last_lines(&said, 15)))),
        }
    }
}
