//! Reads the API server's audit log, which holds every request of every user but the administrator.

use std::{
    collections::HashSet,
    fmt,
    fs::File,
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::PathBuf,
    sync::Mutex,
};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::objects::text;

pub const POLICY: &str = "
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, userGroups: ['system:masters']}
- {level: Metadata}
";

/// A moment, to ask for the requests that arrived after it.
#[derive(Clone, Copy, Debug)]
pub struct Mark(Timestamp);

impl Mark {
    pub const START: Self = Self(Timestamp::UNIX_EPOCH);

    pub fn now() -> Self {
        Self(Timestamp::now())
    }
}

#[derive(Clone)]
pub struct Request {
    pub user: String,
    /// get, list, watch, create, update, patch or delete.
    pub verb: String,
    /// The plural, such as `deployments`. Empty for discovery.
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    pub name: String,
    pub uri: String,
    pub code: u16,
    pub received: Timestamp,
    pub answered: Timestamp,
}

impl Request {
    pub fn is_write(&self) -> bool {
        !matches!(&*self.verb, "get" | "list" | "watch")
    }

    /// Watches and the Lease go on even at rest.
    pub fn is_upkeep(&self) -> bool {
        self.verb == "watch" || self.resource == "leases"
    }

    fn parse(entry: &Value) -> Self {
        let target = |field: &str| text(&entry["objectRef"][field]).to_owned();
        let time = |field: &str| text(&entry[field]).parse().expect("an audit timestamp");
        Self {
            user: text(&entry["user"]["username"]).into(),
            verb: text(&entry["verb"]).into(),
            resource: target("resource"),
            subresource: target("subresource"),
            namespace: target("namespace"),
            name: target("name"),
            uri: text(&entry["requestURI"]).into(),
            code: entry["responseStatus"]["code"].as_u64().unwrap_or_default() as u16,
            received: time("requestReceivedTimestamp"),
            answered: time("stageTimestamp"),
        }
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} -> {}", self.received, self.verb, self.uri, self.code)
    }
}

pub struct AuditLog {
    path: PathBuf,
    read: Mutex<ReadSoFar>,
}

#[derive(Default)]
struct ReadSoFar {
    bytes: u64,
    requests: Vec<Request>,
    /// A watch is logged when it starts and when it ends, but counts once.
    open_watches: HashSet<String>,
}

impl AuditLog {
    pub fn new(path: PathBuf) -> Self {
        Self { path, read: Mutex::default() }
    }

    /// A user's answered requests. Kubernetes 1.18 logs a watch only when it ends.
    pub fn requests(&self, user: &str, since: Mark) -> Vec<Request> {
        let mut read = self.read.lock().unwrap();
        self.catch_up(&mut read).expect("read the audit log");
        let wanted = |request: &&Request| request.user == user && request.received >= since.0;
        read.requests.iter().filter(wanted).cloned().collect()
    }

    fn catch_up(&self, read: &mut ReadSoFar) -> std::io::Result<()> {
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(read.bytes))?;
        let mut line = String::new();
        while file.read_line(&mut line)? > 0 && line.ends_with('\n') {
            read.bytes += line.len() as u64;
            // A server that was killed may have left half a line.
            if let Ok(entry) = serde_json::from_str::<Value>(&line) {
                let id = text(&entry["auditID"]);
                if !read.open_watches.remove(id) {
                    read.requests.push(Request::parse(&entry));
                }
                if entry["stage"] == "ResponseStarted" {
                    read.open_watches.insert(id.into());
                }
            }
            line.clear();
        }
        Ok(())
    }
}
