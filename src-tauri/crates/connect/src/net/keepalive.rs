//! TCP keepalive for a driver that cannot be given it, so that no firewall drops a long, silent statement.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};

use super::network::{CONNECT_TIMEOUT, KEEPALIVE};

const BUFFER_BYTES: usize = 256 << 10;

/// Connects to a server, and gives a port on loopback whose first client is joined to it. TLS passes through.
pub async fn relay(host: &str, port: u16) -> io::Result<SocketAddr> {
    let mut server = TcpStream::connect((host, port)).await?;
    let probes = TcpKeepalive::new().with_time(KEEPALIVE).with_interval(Duration::from_secs(15));
    SockRef::from(&server).set_tcp_keepalive(&probes)?;
    let listener = TcpListener::bind(SocketAddr::from(([127, 0, 0, 1], 0))).await?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        let (mut client, _) = tokio::time::timeout(CONNECT_TIMEOUT, listener.accept()).await??;
        drop(listener);
        client.set_nodelay(true).and(server.set_nodelay(true))?;
        tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER_BYTES, BUFFER_BYTES).await
    });
    Ok(address)
}
