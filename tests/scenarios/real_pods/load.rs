//! Steady POSTs to Traefik, with no retries.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use k8s_openapi::jiff::Timestamp;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::{MissedTickBehavior, interval, timeout},
};

use super::site::POD_PATIENCE;
use crate::support::{process::Task, *};

const CLIENTS: u32 = 4;
const MOST_FAILURES_SHOWN: usize = 10;

#[derive(Default)]
struct Tally {
    begun: usize,
    succeeded: usize,
    failures: Vec<String>,
    is_stopped: bool,
}

pub struct Load {
    tally: Arc<Mutex<Tally>>,
    _clients: Vec<Task>,
}

impl Load {
    /// Begins once a first request has been answered. Each is for `/orders/load-N`, with an N of its own.
    pub async fn start(traefik: SocketAddr, host: &str, per_second: u32) -> Self {
        let first = || async { post(traefik, host, &format!("first-{}", fastrand::u64(..))).await };
        eventually_within(POD_PATIENCE, &format!("an answer from {host}"), first).await;
        let tally = Arc::<Mutex<Tally>>::default();
        let client =
            |_| Task::spawn(keep_posting(traefik, host.to_owned(), secs(CLIENTS.into()) / per_second, tally.clone()));
        Self { _clients: (0..CLIENTS).map(client).collect(), tally }
    }

    /// How many have succeeded, unless any has failed.
    pub fn count(&self) -> Result<usize, String> {
        let Tally { succeeded, failures, .. } = &*self.tally.lock().unwrap();
        let first = failures[..failures.len().min(MOST_FAILURES_SHOWN)].join("\n");
        if failures.is_empty() {
            Ok(*succeeded)
        } else {
            Err(format!("{} failed after {succeeded}:\n{first}", failures.len()))
        }
    }

    /// Waits for the requests under way.
    pub async fn stop(self) -> Result<usize, String> {
        self.tally.lock().unwrap().is_stopped = true;
        eventually_within(POD_PATIENCE, "the last requests to end", || async {
            let Tally { begun, succeeded, failures, .. } = &*self.tally.lock().unwrap();
            (*begun == succeeded + failures.len()).then_some(()).ok_or(format!("{begun} have begun"))
        })
        .await;
        self.count()
    }
}

async fn keep_posting(traefik: SocketAddr, host: String, pause: Duration, tally: Arc<Mutex<Tally>>) {
    let mut ticks = interval(pause);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let number = match &mut *tally.lock().unwrap() {
            Tally { is_stopped: true, .. } => return,
            Tally { begun, .. } => std::mem::replace(begun, *begun + 1),
        };
        let began = Timestamp::now();
        match post(traefik, &host, &format!("load-{number}")).await {
            Ok(()) => tally.lock().unwrap().succeeded += 1,
            Err(why) => tally.lock().unwrap().failures.push(format!("from {began} to {}: {why}", Timestamp::now())),
        }
    }
}

async fn post(traefik: SocketAddr, host: &str, order: &str) -> Result<(), String> {
    let request =
        format!("POST /orders/{order} HTTP/1.1\r\nHost: {host}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    let exchange = async {
        let (mut stream, mut reply) = (TcpStream::connect(traefik).await?, String::new());
        stream.write_all(request.as_bytes()).await?;
        stream.read_to_string(&mut reply).await.map(|_| reply)
    };
    match timeout(secs(60), exchange).await {
        Ok(Ok(reply)) if reply.starts_with("HTTP/1.1 200") => Ok(()),
        other => Err(format!("{other:?}")),
    }
}
