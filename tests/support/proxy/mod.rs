//! A proxy between one operator and the API server that delays, drops or refuses on request.
//!
//! ```ignore
//! let proxy = operator.proxy();
//! let lost = proxy.add(Rule::new(Fault::DropEvents).on("certificates"));
//! proxy.add(Rule::new(Fault::status(409)).writes().on("deployments").times(3));
//! proxy.add(Rule::new(Fault::LoseReply).writes().probability(0.1));
//! proxy.strike_open_watches(Rule::new(Fault::Expire));
//! lost.lift();
//! ```

mod rules;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::{
    sync::{broadcast, mpsc},
    task::JoinSet,
    time::Instant,
};

pub use self::rules::{ActiveRule, Fault, Release, Rule};
use self::rules::{Call, Moment};
use super::{api::Api, process::Task};

type Body = UnsyncBoxBody<Bytes, io::Error>;

pub struct Proxy {
    address: SocketAddr,
    state: Arc<State>,
    _server: Task,
}

struct State {
    upstream: Api,
    rules: Mutex<Vec<Arc<ActiveRule>>>,
    new_rules: broadcast::Sender<Arc<ActiveRule>>,
    dice: Mutex<fastrand::Rng>,
}

impl Proxy {
    /// Listens for plain HTTP on loopback, and forwards as the user of `upstream`.
    pub fn start(upstream: Api) -> Self {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("listen on loopback");
        listener.set_nonblocking(true).expect("a non-blocking socket");
        let state = Arc::new(State {
            upstream,
            rules: Mutex::default(),
            new_rules: broadcast::channel(64).0,
            dice: Mutex::new(fastrand::Rng::with_seed(0)),
        });
        let address = listener.local_addr().expect("a bound socket has an address");
        Self { address, _server: Task::spawn(state.clone().serve(listener)), state }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn seed(&self, seed: u64) {
        self.state.dice.lock().unwrap().seed(seed);
    }

    /// Puts a rule in force, for open watches too. Where several strike, the oldest wins.
    pub fn add(&self, rule: Rule) -> Arc<ActiveRule> {
        let mut rules = self.state.rules.lock().unwrap();
        let active = self.strike_open_watches(rule);
        rules.push(active.clone());
        active
    }

    /// Applies `Expire`, `Swallow` or `Disconnect` to the watches that are open now, and to nothing later.
    pub fn strike_open_watches(&self, rule: Rule) -> Arc<ActiveRule> {
        let active = Arc::new(ActiveRule::new(rule));
        let _ = self.state.new_rules.send(active.clone());
        active
    }

    /// Closes every connection, now and until the rule is lifted.
    pub fn cut_off(&self) -> Arc<ActiveRule> {
        self.add(Rule::new(Fault::Disconnect))
    }

    /// Lifts every rule.
    pub fn heal(&self) {
        self.state.rules.lock().unwrap().clear();
    }
}

impl State {
    fn strike(&self, active: &ActiveRule, call: &Call, moment: Moment) -> Option<Fault> {
        active.strike(call, moment, &mut self.dice.lock().unwrap())
    }

    fn fault(&self, call: &Call, moment: Moment) -> Option<Fault> {
        self.rules.lock().unwrap().iter().find_map(|active| self.strike(active, call, moment))
    }

    async fn serve(self: Arc<Self>, listener: std::net::TcpListener) {
        let listener = tokio::net::TcpListener::from_std(listener).expect("register a socket");
        let mut connections = JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            let _ = stream.set_nodelay(true);
            let state = self.clone();
            let service = hyper::service::service_fn(move |request| state.clone().answer(request));
            connections
                .spawn(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            while connections.try_join_next().is_some() {}
        }
    }

    /// An error makes hyper close the connection.
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let call = Call { verb: verb_of(&request), path: request.uri().path().into() };
        let (mut head, body) = request.into_parts();
        head.headers.remove("host");
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        let new_rules = self.new_rules.subscribe();
        let fault = self.fault(&call, Moment::Request);
        match &fault {
            Some(Fault::Reply { code, message, retry_after }) => return reply(*code, message, *retry_after),
            Some(Fault::Delay(delay)) => tokio::time::sleep(*delay).await,
            Some(Fault::Hold(release)) => release.wait().await,
            Some(Fault::Disconnect) => return Err(io::ErrorKind::ConnectionReset.into()),
            Some(Fault::Swallow) => std::future::pending().await,
            _ => {}
        }
        let response =
            self.upstream.client.send(Request::from_parts(head, body.into())).await.map_err(io::Error::other)?;
        match &fault {
            Some(Fault::DelayReply(delay)) => tokio::time::sleep(*delay).await,
            Some(Fault::HoldReply(release)) => release.wait().await,
            _ => {}
        }
        match fault {
            Some(Fault::LoseReply) => Err(io::ErrorKind::ConnectionReset.into()),
            Some(Fault::WithholdReply) => std::future::pending().await,
            _ if call.verb == "watch" && response.status().is_success() => Ok(response.map(|events| {
                let (sender, receiver) = mpsc::unbounded_channel();
                tokio::spawn(async move {
                    tokio::select! {
                        () = self.relay(&call, events, new_rules, &sender) => {}
                        () = sender.closed() => {}
                    }
                });
                deliver_when_due(receiver)
            })),
            _ => Ok(response.map(|body| body.map_err(io::Error::other).boxed_unsync())),
        }
    }

    /// Passes a watch on, event by event, until it ends or a fault ends it.
    async fn relay(
        &self,
        call: &Call,
        mut events: kube::client::Body,
        mut new_rules: broadcast::Receiver<Arc<ActiveRule>>,
        sender: &mpsc::UnboundedSender<Delivery>,
    ) {
        let send = |delay, chunk| drop(sender.send((Instant::now() + delay, chunk)));
        let mut buffer = Vec::new();
        let mut ending = self.fault(call, Moment::OpenWatch);
        while ending.is_none() {
            if let Some(end) = buffer.iter().position(|&byte| byte == b'\n') {
                let event: Bytes = buffer.drain(..=end).collect();
                match self.fault(call, Moment::Event) {
                    None => send(Duration::ZERO, Ok(event)),
                    Some(Fault::DelayEvents(delay)) => send(delay, Ok(event)),
                    Some(Fault::DropEvents) => {}
                    fault => ending = fault,
                }
                continue;
            }
            tokio::select! {
                biased;
                Ok(rule) = new_rules.recv() => ending = self.strike(&rule, call, Moment::OpenWatch),
                frame = events.frame() => match frame {
                    Some(Ok(frame)) => buffer.extend(frame.into_data().unwrap_or_default()),
                    Some(Err(_)) => ending = Some(Fault::Disconnect),
                    None => return,
                },
            }
        }
        drop(events);
        match ending {
            Some(Fault::Swallow) => std::future::pending().await,
            Some(Fault::Expire) => {
                let event = json!({"type": "ERROR", "object": failure(410, "too old resource version")});
                send(Duration::ZERO, Ok(format!("{event}\n").into()));
            }
            _ => send(Duration::ZERO, Err(io::ErrorKind::ConnectionReset.into())),
        }
    }
}

type Delivery = (Instant, io::Result<Bytes>);

fn deliver_when_due(receiver: mpsc::UnboundedReceiver<Delivery>) -> Body {
    let frames = futures::stream::unfold(receiver, |mut receiver| async {
        let (due, chunk) = receiver.recv().await?;
        tokio::time::sleep_until(due).await;
        Some((chunk.map(Frame::data), receiver))
    });
    StreamBody::new(frames).boxed_unsync()
}

fn verb_of(request: &Request<Incoming>) -> &'static str {
    let mut query = request.uri().query().unwrap_or_default().split('&');
    match *request.method() {
        Method::POST => "create",
        Method::PUT => "update",
        Method::PATCH => "patch",
        Method::DELETE => "delete",
        _ if query.any(|pair| pair == "watch=true" || pair == "watch=1") => "watch",
        _ => "get",
    }
}

fn failure(code: u16, message: &str) -> Value {
    let reason = match code {
        410 => "Expired".into(),
        422 => "Invalid".into(),
        500 => "InternalError".into(),
        504 => "Timeout".into(),
        _ => StatusCode::from_u16(code)
            .ok()
            .and_then(|code| code.canonical_reason())
            .unwrap_or_default()
            .replace(' ', ""),
    };
    json!({"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure", "code": code, "reason": reason, "message": message})
}

fn reply(code: u16, message: &str, retry_after: Option<u32>) -> io::Result<Response<Body>> {
    let mut status = failure(code, message);
    let mut response = Response::builder().status(code).header("content-type", "application/json");
    if let Some(seconds) = retry_after {
        status["details"] = json!({"retryAfterSeconds": seconds});
        response = response.header("retry-after", seconds);
    }
    let body = Full::from(status.to_string()).map_err(|never| match never {});
    response.body(body.boxed_unsync()).map_err(io::Error::other)
}
