//! SIGTERM asks for a drain, and SIGINT for an exit. Windows has a counterpart for each.

use std::io;

#[cfg(unix)]
pub fn terminate_and_interrupt() -> io::Result<(impl Future, impl Future)> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok((async move { terminate.recv().await }, async move { interrupt.recv().await }))
}

#[cfg(windows)]
pub fn terminate_and_interrupt() -> io::Result<(impl Future, impl Future)> {
    use tokio::signal::windows::{ctrl_c, ctrl_shutdown};
    let (mut terminate, mut interrupt) = (ctrl_shutdown()?, ctrl_c()?);
    Ok((async move { terminate.recv().await }, async move { interrupt.recv().await }))
}
