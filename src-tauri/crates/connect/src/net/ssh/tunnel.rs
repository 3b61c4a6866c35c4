//! A way to a database through an SSH host.
//!
//! Its end is a socket in a private folder, so no other user of this machine can enter, and TLS still verifies
//! the database's own name. On Windows, and for a JDBC driver, it is a port on loopback.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use mio::event::Source;
use mio::{Events, Interest, Poll, Token};
use parking_lot::Mutex;
use ssh2::Channel;
use tutti_model::{Cancel, Problem};

use super::wire::{Wire, at_once};
use super::{Host, Ssh, unless_cancelled};
use crate::config::{Address, Tunnel, TunnelEnd};

/// One connection to the tunnel's near end.
trait Client: Read + Write + Source + Send + 'static {}

impl<S: Read + Write + Source + Send + 'static> Client for S {}

struct Route {
    host: Host,
    target: (String, u16),
    /// The first passage, until it is used. Others are opened under this lock, since sshd drops a crowd of newcomers.
    spare: Mutex<Option<(Ssh, Channel)>>,
}

#[cfg(unix)]
fn on_socket(route: Arc<Route>) -> io::Result<Arc<Tunnel>> {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::Builder::new().prefix("tutti-").tempdir()?;
    std::fs::set_permissions(folder.path(), std::fs::Permissions::from_mode(0o700))?;
    let path = folder.path().join(format!(".s.PGSQL.{}", route.target.1));
    let listener = mio::net::UnixListener::bind(&path)?;
    let tunnel = Tunnel { end: TunnelEnd::Socket(path), _folder: Some(folder) };
    listen(listener, |listener| Ok(listener.accept()?.0), route, tunnel)
}

fn on_port(route: Arc<Route>) -> io::Result<Arc<Tunnel>> {
    let listener = mio::net::TcpListener::bind(([127, 0, 0, 1], 0).into())?;
    let tunnel = Tunnel { end: TunnelEnd::Port(listener.local_addr()?.port()), _folder: None };
    let accept = |listener: &mio::net::TcpListener| {
        let (client, _) = listener.accept()?;
        drop(client.set_nodelay(true));
        Ok(client)
    };
    listen(listener, accept, route, tunnel)
}

impl Route {
    fn passage(&self) -> Result<(Ssh, Channel), Problem> {
        let (ssh, (target, port)) = (self.host.open()?, &self.target);
        match ssh.session.channel_direct_tcpip(target, *port, None) {
            Ok(channel) => Ok((ssh, channel)),
            Err(error) => Err(Problem::error(format!(
                "The SSH host {} cannot reach {target}:{port}: {}.",
                ssh.title,
                error.message()
            ))
            .cure("Give the host and the port as that machine sees them, and check that it allows forwarding.")
            .outage()),
        }
    }

    fn serve(&self, client: impl Client) {
        let passage = {
            let mut spare = self.spare.lock();
            spare.take().map_or_else(|| self.passage(), Ok)
        };
        match passage {
            // The driver notices a broken connection, and says so.
            Ok((ssh, channel)) => drop(carry(&ssh, channel, client)),
            Err(problem) => tracing::warn!("{problem}"),
        }
    }
}

/// Moves what it can without waiting. Gives whether that was anything, or `None` at the end.
fn shift(
    from: &mut impl Read,
    to: &mut impl Write,
    buffer: &mut [u8],
    held: &mut std::ops::Range<usize>,
) -> io::Result<Option<bool>> {
    if held.start == held.end {
        match at_once(from.read(buffer))? {
            Some(0) => return Ok(None),
            Some(length) => *held = 0..length,
            None => return Ok(Some(false)),
        }
    }
    let written = at_once(to.write(&buffer[held.clone()]))?.unwrap_or(0);
    held.start += written;
    Ok(Some(written > 0))
}

fn carry(ssh: &Ssh, mut channel: Channel, mut client: impl Client) -> io::Result<()> {
    let mut wire = Wire::new(ssh)?;
    wire.watch(&mut client)?;
    let (mut up, mut down) = ((vec![0; 32_000], 0..0), (vec![0; 128 << 10], 0..0));
    loop {
        let Some(has_sent) = shift(&mut client, &mut channel, &mut up.0, &mut up.1)? else { return Ok(()) };
        let has_received = match shift(&mut channel, &mut client, &mut down.0, &mut down.1)? {
            None if channel.eof() => return Ok(()),
            moved => moved.unwrap_or(false),
        };
        if !has_sent && !has_received {
            wire.wait(ssh)?;
        }
    }
}

/// Serves the listener's clients until the tunnel is dropped.
fn listen<L: Source + Send + 'static, C: Client>(
    mut listener: L,
    accept: fn(&L) -> io::Result<C>,
    route: Arc<Route>,
    tunnel: Tunnel,
) -> io::Result<Arc<Tunnel>> {
    let (mut poll, mut events, tunnel) = (Poll::new()?, Events::with_capacity(1), Arc::new(tunnel));
    poll.registry().register(&mut listener, Token(0), Interest::READABLE)?;
    let alive = Arc::downgrade(&tunnel);
    let serve = move || -> io::Result<()> {
        while alive.strong_count() > 0 {
            while let Some(client) = at_once(accept(&listener))? {
                let route = route.clone();
                std::thread::Builder::new().spawn(move || route.serve(client))?;
            }
            let _ = poll.poll(&mut events, Some(Duration::from_millis(250)));
        }
        Ok(())
    };
    std::thread::Builder::new().spawn(serve).map(|_| tunnel)
}

/// Makes a database's address lead through the host. It is tried at once, so that a failure says which part failed.
pub fn open_tunnel(address: &mut Address, port: u16, host: Host, cancel: &Cancel) -> Result<(), Problem> {
    let target = (address.host.trim_matches(['[', ']']).to_owned(), port);
    let route = unless_cancelled(cancel, move || {
        let route = Route { host, target, spare: Mutex::default() };
        *route.spare.lock() = Some(route.passage()?);
        Ok(Arc::new(route))
    })?;
    #[cfg(unix)]
    let tunnel = if address.is_bridged() { on_port(route) } else { on_socket(route) };
    #[cfg(windows)]
    let tunnel = on_port(route);
    address.tunnel =
        Some(tunnel.map_err(|error| Problem::error(format!("The tunnel cannot be opened: {error}.")).outside())?);
    Ok(())
}
