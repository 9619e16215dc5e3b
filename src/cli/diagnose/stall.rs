//! Why a Certificate is not being issued, by the inquiry that the operator makes for the status.

use std::{collections::HashMap, rc::Rc};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::certs::{CertificateState, IssuerLookup, Question, RequestState, Stall, Witness};
use crate::cli::reader::Reader;
use crate::cluster::{discovery, events};
use crate::json::Json;
use crate::plan::Kind;

pub(super) async fn explain(
    reader: &Reader,
    certificate: &Value,
    state: &CertificateState,
    requests: &[RequestState],
    issuer: IssuerLookup<'_>,
) -> Option<Stall> {
    let mut fetched = Fetched { now: reader.now, answers: HashMap::new() };
    loop {
        let question = match Stall::explain(state, requests, issuer, &mut fetched) {
            Ok(stall) => return stall,
            Err(question) => question,
        };
        let answer = match &question {
            Question::Secret(name) => reader.get(Kind::Secret, name).await.map(Option::unwrap_or_default),
            Question::Kinds(group) => discovery::kinds(&reader.client, group).await.map(Value::from),
            Question::Events => events::about(&reader.client, &reader.namespace, certificate.text("/metadata/uid"))
                .await
                .map(Value::from),
        };
        fetched.answers.insert(question, answer.ok().map(Rc::new));
    }
}

struct Fetched {
    now: Timestamp,
    answers: HashMap<Question, Option<Rc<Value>>>,
}

impl Witness for Fetched {
    type Unanswered = Question;

    fn now(&self) -> Timestamp {
        self.now
    }

    fn look_again_at(&mut self, _: Timestamp) {}

    fn ask(&mut self, question: Question) -> Result<Option<Rc<Value>>, Question> {
        self.answers.get(&question).cloned().ok_or(question)
    }
}
