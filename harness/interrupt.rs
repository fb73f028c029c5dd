//! Ctrl-C, SIGTERM and a closed terminal, as one request to clean up and end.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Must be called within the runtime.
pub(crate) fn on_signal() -> CancellationToken {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, token) =
            (signal(kind).expect("these signals can be caught"), token.clone());
        tokio::spawn(async move {
            signals.recv().await;
            token.cancel();
        });
    }
    token
}
