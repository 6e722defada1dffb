//! Does kube-proxy's part for a Service: new connections go to its endpoints in turn, and open ones stay where they are.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Endpoints {
    pub port: u16,
    backends: Arc<Mutex<Vec<u16>>>,
}

impl Endpoints {
    pub fn open() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoints = Self { port: listener.local_addr().unwrap().port(), backends: Arc::default() };
        let backends = endpoints.backends.clone();
        thread::spawn(move || {
            for (turn, client) in listener.incoming().flatten().enumerate() {
                let backends = backends.lock().unwrap();
                let backend =
                    backends.iter().cycle().nth(turn).and_then(|port| TcpStream::connect(("127.0.0.1", *port)).ok());
                if let Some(backend) = backend {
                    forward(client.try_clone().unwrap(), backend.try_clone().unwrap());
                    forward(backend, client);
                }
            }
        });
        endpoints
    }

    pub fn add(&self, port: u16) {
        self.backends.lock().unwrap().push(port);
    }

    pub fn remove(&self, port: u16) {
        self.backends.lock().unwrap().retain(|backend| *backend != port);
    }
}

fn forward(mut from: TcpStream, mut to: TcpStream) {
    to.set_nodelay(true).unwrap_or_default();
    thread::spawn(move || {
        io::copy(&mut from, &mut to).unwrap_or_default();
        to.shutdown(Shutdown::Both).unwrap_or_default();
    });
}
