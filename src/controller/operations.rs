//! Running RuntimeOperations. A command runs in a task of its own, so none holds up the queue.

use std::{collections::HashMap, rc::Rc};

use k8s_openapi::jiff::Timestamp;
use serde_json::json;
use tokio::task::spawn_local;

use super::{Operator, entry::Entry, pass::Ending, queue::Lane};
use crate::{
    api::{Api, Operation},
    cluster::{
        Error,
        exec::{Exec, Exit},
    },
    plan::{
        Key, Kind,
        operation::{self, COMPLETED, ERROR, STARTED, Stage},
        status,
    },
};

/// Each running command holds a connection to the API server.
const CONCURRENT_COMMANDS: usize = 32;

/// The commands that this process has claimed, by the operation's key and UID.
#[derive(Default)]
pub struct Executions(HashMap<Key, (Box<str>, Execution)>);

enum Execution {
    /// We asked to store `Started=True` and have not heard that it failed.
    Claimed(Exec),
    Running,
    Finished(Exit),
}

impl Executions {
    pub fn forget(&mut self, key: &Key) {
        self.0.remove(key);
    }

    fn take(&mut self, key: &Key, uid: &str) -> Option<Execution> {
        self.0.remove(key).filter(|(owner, _)| **owner == *uid).map(|(_, execution)| execution)
    }

    fn put(&mut self, key: &Key, uid: &str, execution: Execution) {
        self.0.insert(key.clone(), (uid.into(), execution));
    }

    fn running(&self) -> usize {
        self.0.values().filter(|(_, execution)| matches!(execution, Execution::Running)).count()
    }
}

impl Operator {
    pub(super) async fn run_operation(self: &Rc<Self>, key: &Key, entry: &Entry, api: Api) -> Ending {
        let json = entry.source.as_ref().map_or("", |source| &source.json);
        let (operation, problem) = match Operation::decode(api, json) {
            Ok(operation) => (operation, None),
            Err(bad) => (
                Operation { api, metadata: bad.metadata, status: bad.status, ..Operation::default() },
                Some(bad.problem),
            ),
        };
        let is_done = match (operation::stage(&operation), problem) {
            (Stage::New, Some(problem)) => {
                self.mark(key, entry, &operation, (STARTED, false, ERROR), &problem.to_string()).await.is_ok()
            }
            (Stage::New, None) => self.claim(key, entry, &operation).await,
            (Stage::Started, _) => self.follow(key, entry, &operation).await,
            (Stage::Over, _) => {
                self.executions.borrow_mut().forget(key);
                true
            }
        };
        if is_done { Ending::default() } else { Ending::retry() }
    }

    async fn claim(self: &Rc<Self>, key: &Key, entry: &Entry, operation: &Operation) -> bool {
        let pod = self.client.get(self.resource(Kind::Pod), &key.namespace, &operation.spec.pod_name).await;
        let container = match pod {
            _ if self.executions.borrow().running() >= CONCURRENT_COMMANDS => {
                Err(format!("{CONCURRENT_COMMANDS} commands are running already"))
            }
            Ok(pod) => operation::container(operation, pod.as_ref()),
            Err(error) => Err(format!("Cannot read Pod {}: {error}", operation.spec.pod_name)),
        };
        let container = match container {
            Ok(container) => container,
            Err(why) => {
                // Whether or not this is stored, the operation is tried again.
                let _ = self.mark(key, entry, operation, (STARTED, false, ERROR), &why).await;
                return false;
            }
        };
        let exec = Exec {
            namespace: key.namespace.to_string(),
            pod: operation.spec.pod_name.clone(),
            container: container.to_owned(),
            command: operation.spec.command.clone(),
            time_limit: self.options.operation_timeout.unwrap_or_default(),
        };
        let message = format!("The command was started in container {container} of Pod {}", exec.pod);
        let claimed = self.mark(key, entry, operation, (STARTED, true, STARTED), &message).await;
        match &claimed {
            Ok(()) => self.execute(key, &entry.live.uid, exec),
            Err(error) if error.is_ambiguous() => {
                self.executions.borrow_mut().put(key, &entry.live.uid, Execution::Claimed(exec))
            }
            Err(_) => {}
        }
        claimed.is_ok()
    }

    fn execute(self: &Rc<Self>, key: &Key, uid: &str, exec: Exec) {
        self.executions.borrow_mut().put(key, uid, Execution::Running);
        let (operator, key, uid) = (self.clone(), key.clone(), uid.to_owned());
        spawn_local(async move {
            let exit = exec.run(&operator.client).await;
            // The operation may have been deleted, or replaced by another of its name.
            if let Some((_, execution)) =
                operator.executions.borrow_mut().0.get_mut(&key).filter(|(owner, _)| **owner == *uid)
            {
                *execution = Execution::Finished(exit);
                operator.queue.push(&key, Lane::Event);
            }
        });
    }

    async fn follow(self: &Rc<Self>, key: &Key, entry: &Entry, operation: &Operation) -> bool {
        let uid = &entry.live.uid;
        let execution = self.executions.borrow_mut().take(key, uid);
        let (holds, reason, message) = match &execution {
            Some(Execution::Finished(Exit::Succeeded)) => (true, "Succeeded", "The command exited with code 0"),
            Some(Execution::Finished(Exit::Failed(why))) => (false, ERROR, why.as_str()),
            Some(Execution::Finished(Exit::TimedOut(why))) => (false, "TimedOut", why.as_str()),
            None => (
                false,
                "Interrupted",
                "The operator stopped after starting the command, so its result is unknown. It is not run again",
            ),
            Some(Execution::Claimed(_) | Execution::Running) => {
                match execution {
                    Some(Execution::Claimed(exec)) => self.execute(key, uid, exec),
                    _ => self.executions.borrow_mut().put(key, uid, Execution::Running),
                }
                return true;
            }
        };
        let is_stored = self.mark(key, entry, operation, (COMPLETED, holds, reason), message).await.is_ok();
        if let Some(execution) = execution.filter(|_| !is_stored) {
            self.executions.borrow_mut().put(key, uid, execution);
        }
        is_stored
    }

    async fn mark(
        &self,
        key: &Key,
        entry: &Entry,
        operation: &Operation,
        condition: (&str, bool, &str),
        message: &str,
    ) -> Result<(), Error> {
        let (type_, holds, reason) = condition;
        let status = operation::with_condition(operation, type_, holds, reason, message, Timestamp::now());
        let words = |conditions| status::find(conditions, type_).map(|it| (&it.status, &it.message));
        if words(&status.conditions) != words(&operation.status.conditions) {
            self.store_status(key, entry, json!(status)).await?;
            // The message can hold a command's output, which is for its owner and not for our log.
            tracing::info!(operation = %key, reason, "{type_}={holds}");
        }
        Ok(())
    }
}
