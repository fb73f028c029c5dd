//! Fetching into the depot what a sealed lab asks for as it runs, such as a package.
//!
//! The gateway and the courier share no network. Each errand is one line of the gateway's, which
//! respray carries to a builder, and so is the answer.

use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

use super::container::{Command, Stream};
use super::{Lab, images, volumes};
use crate::error::{Context, Error, Result};

/// The gateway takes the newest connection to this socket.
const RELAY: [&str; 3] = ["socat", "STDIO", "UNIX-CONNECT:/run/respray/courier"];

impl Lab<'_> {
    /// Returns a line for each errand.
    pub(super) async fn send_courier(&self, errands: &str) -> Result<String> {
        let start = || self.engine.builder(volumes::DEPOT, &self.blueprint.controller_image);
        let words = ["/opt/respray/depot/start.sh", "courier.py", &images::mirror()];
        let courier = self.courier.get_or_try_init(start).await?;
        courier.must(Command::root(&words), errands.as_bytes()).await
    }

    /// Runs the gateway's errands, and returns only if that can no longer be done.
    pub async fn run_errands(&self) -> Error {
        let (mut answers, input) = tokio::io::duplex(1 << 16);
        let (sender, mut errands) = mpsc::unbounded_channel();
        let mut line = Vec::new();
        // The gateway waits for each answer, so no two errands come together.
        let hear = move |stream, bytes: &[u8]| {
            line.extend(bytes.iter().filter(|_| stream == Stream::Out));
            if line.ends_with(b"\n") {
                sender.send(std::mem::take(&mut line)).ok();
            }
            Ok(())
        };
        let run = async {
            while let Some(errand) = errands.recv().await {
                let answer = self.send_courier(&String::from_utf8_lossy(&errand)).await?;
                answers.write_all(answer.as_bytes()).await.machine("answer the gateway")?;
            }
            Ok(0)
        };
        let ended = tokio::select! {
            biased;
            ended = self.gateway.stream(Command::root(&RELAY), input, hear) => ended,
            ended = run => ended,
        };
        ended.err().unwrap_or_else(|| Error::Machine("the gateway's servers have ended".into()))
    }
}
