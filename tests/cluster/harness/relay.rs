//! Stands between the binary and the API server: as a network that can fail, or as an HTTP proxy.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub struct Relay {
    pub url: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    /// The head of each CONNECT request.
    tunnels: Mutex<Vec<String>>,
    /// For each connection, whether it has died.
    connections: Mutex<Vec<Arc<AtomicBool>>>,
    is_stalled: AtomicBool,
    /// How many more writes of clients may pass.
    allowance: AtomicUsize,
}

impl Relay {
    pub fn to(server: &str) -> Self {
        Self::open(server, "https")
    }

    /// Leads to `server`, whatever host a client asks for.
    pub fn proxy_to(server: &str) -> Self {
        Self::open(server, "http")
    }

    fn open(server: &str, scheme: &'static str) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.replace("https://", ""));
        let state = Arc::new(State { allowance: usize::MAX.into(), ..State::default() });
        let relay = Self { url: format!("{scheme}://{}", listener.local_addr().unwrap()), state: state.clone() };
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                if scheme == "http" {
                    let head =
                        BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                    state.tunnels.lock().unwrap().push(Vec::from_iter(head).join("\n"));
                    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap_or_default();
                }
                if let Ok(server) = TcpStream::connect(&server) {
                    state.clone().join(client, server);
                }
            }
        });
        relay
    }

    /// The CONNECT requests since the last call.
    pub fn tunnels(&self) -> Vec<String> {
        std::mem::take(&mut self.state.tunnels.lock().unwrap())
    }

    /// Open connections go silent for good, without closing. New ones do so after their TLS handshake, until `heal`.
    pub fn stall(&self) {
        self.state.is_stalled.store(true, SeqCst);
        self.state.connections.lock().unwrap().iter().for_each(|is_dead| is_dead.store(true, SeqCst));
    }

    pub fn heal(&self) {
        self.state.is_stalled.store(false, SeqCst);
    }

    pub fn dead_connections(&self) -> usize {
        self.state.connections.lock().unwrap().iter().filter(|is_dead| is_dead.load(SeqCst)).count()
    }

    /// Further writes of clients wait.
    pub fn allow_only(&self, writes: usize) {
        self.state.allowance.store(writes, SeqCst);
    }
}

impl State {
    fn join(self: Arc<Self>, client: TcpStream, server: TcpStream) {
        let is_dead = Arc::new(AtomicBool::new(false));
        self.connections.lock().unwrap().push(is_dead.clone());
        forward(server.try_clone().unwrap(), client.try_clone().unwrap(), is_dead.clone(), || ());
        let mut is_past_hello = false;
        forward(client, server, is_dead.clone(), move || {
            is_dead.fetch_or(std::mem::replace(&mut is_past_hello, true) && self.is_stalled.load(SeqCst), SeqCst);
            while self.allowance.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
                thread::sleep(Duration::from_millis(5));
            }
        });
    }
}

fn forward(
    mut from: TcpStream,
    mut to: TcpStream,
    is_dead: Arc<AtomicBool>,
    mut on_read: impl FnMut() + Send + 'static,
) {
    to.set_nodelay(true).unwrap_or_default();
    thread::spawn(move || {
        let mut buffer = [0; 16 * 1024];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            on_read();
            if !is_dead.load(SeqCst) {
                to.write_all(&buffer[..length]).unwrap_or_default();
            }
        }
        if !is_dead.load(SeqCst) {
            to.shutdown(Shutdown::Both).unwrap_or_default();
        }
    });
}
