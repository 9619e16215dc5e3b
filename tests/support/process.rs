//! Processes, folders, ports and tasks that cannot outlive their owner.
//!
//! Destructors do not run for statics or after SIGKILL, so each process and folder also has a small
//! shell that waits on a pipe from this program and cleans up when the kernel closes it.

use std::{
    ffi::OsStr,
    fs::{self, File},
    net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, ChildStdin, Command, ExitStatus, Stdio},
    sync::{LazyLock, Mutex},
};

use tokio::{runtime::Runtime, task::AbortHandle};

/// Each test has a runtime that ends with it, so whatever tests share runs on this one.
pub static BACKGROUND: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("start a runtime"));

/// A background task that stops when this is dropped.
#[must_use = "the task stops when this is dropped"]
pub struct Task(AbortHandle);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(BACKGROUND.spawn(work).abort_handle())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// The program replaces the shell, so its id and exit status are its own. The watchdog kills its
/// process group, whose id cannot be reused while the watchdog is in it.
const WITH_WATCHDOG: &str = r#"exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-"#;

pub struct Process {
    child: Mutex<Child>,
    log: PathBuf,
    _lifeline: Option<ChildStdin>,
}

impl Process {
    /// Runs a program with no environment but `env`, and appends its output to `log`.
    pub fn spawn(program: &Path, args: &[impl AsRef<OsStr>], env: &[(String, String)], log: &Path) -> Self {
        let output = File::options().create(true).append(true).open(log).expect("open a log");
        let mut child = Command::new("/bin/sh")
            .args(["-c", WITH_WATCHDOG, "watchdog"])
            .arg(program)
            .args(args)
            .env_clear()
            .envs(env.iter().cloned())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(output.try_clone().expect("share a log"))
            .stderr(output)
            .spawn()
            .expect("run /bin/sh");
        Self { _lifeline: child.stdin.take(), child: Mutex::new(child), log: log.into() }
    }

    pub fn id(&self) -> u32 {
        self.child.lock().unwrap().id()
    }

    /// `None` while it runs.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child.lock().unwrap().try_wait().expect("ask after a child")
    }

    /// Sends a signal, named as `kill -s` names it.
    pub fn signal(&self, name: &str) {
        if self.exit_status().is_none() {
            let kill = format!("kill -s {name} {}", self.id());
            Command::new("/bin/sh").args(["-c", &kill]).status().expect("run kill");
        }
    }

    pub fn kill(&self) {
        let mut child = self.child.lock().unwrap();
        let _ = child.kill();
        let _ = child.wait();
    }

    pub fn log_path(&self) -> &Path {
        &self.log
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn log_tail(&self, lines: usize) -> String {
        let log = self.log();
        let all: Vec<_> = log.lines().collect();
        all[all.len().saturating_sub(lines)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A private temporary folder.
pub struct Scratch {
    folder: tempfile::TempDir,
    janitor: Child,
}

impl Scratch {
    pub fn create() -> Self {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::Builder::new()
            .prefix("rco-test-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir()
            .expect("make a temporary folder");
        // The second try catches what a dying process wrote during the first.
        let script = r#"read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#;
        let janitor = Command::new("/bin/sh")
            .args(["-c", script, "janitor"])
            .arg(folder.path())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("run /bin/sh");
        Self { folder, janitor }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::write(&path, content).expect("write a temporary file");
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.janitor.wait();
    }
}

/// A loopback TCP port, reserved for a child process to listen on, across its restarts too.
///
/// It lies below the range that the kernel hands out, and holding the UDP port of the same number
/// keeps other tests, in this process or another, from choosing it.
pub struct Port(UdpSocket);

impl Port {
    pub fn reserve() -> Self {
        (0..1000)
            .map(|_| (Ipv4Addr::LOCALHOST, fastrand::u16(15000..30000)))
            .find_map(|address| {
                let claim = UdpSocket::bind(address).ok()?;
                TcpListener::bind(address).ok().map(|_| Self(claim))
            })
            .expect("find a free loopback port")
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().expect("a bound socket has an address")
    }
}
