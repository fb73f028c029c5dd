//! Ending a command soon after a signal, whatever it is doing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::report::meter::Meter;

/// The time that a command gets to end by itself.
const GRACE: Duration = Duration::from_secs(1);
/// The time that Docker gets on top of that, to remove the labs.
const GRACE_FOR_LABS: Duration = Duration::from_secs(20);

/// Ends the process after a signal, though the command is busy or blocked and never looks for one.
pub(super) async fn enforce(signalled: CancellationToken, has_labs: Arc<AtomicBool>, status: u8) {
    signalled.cancelled().await;
    tokio::time::sleep(GRACE).await;
    let mut message = "error: interrupted";
    if has_labs.load(Ordering::Relaxed) {
        tokio::time::sleep(GRACE_FOR_LABS).await;
        message =
            "error: interrupted before every lab was removed; the next respray removes the rest";
    }
    // A pipe that nobody reads would block the message, and must not block the exit.
    let say = tokio::task::spawn_blocking(move || Meter::default().err(message));
    tokio::time::timeout(GRACE, say).await.ok();
    std::process::exit(status.into());
}
