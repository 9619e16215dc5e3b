//! Reads components from files, and refuses what the API server or the operator would.

mod admission;
mod fault;
mod text;
mod tree;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};

use crate::api::{self, Api, Component, Operation, Problem};
use crate::json::{self, Json};
pub use fault::Fault;
use tree::{Content, Node};

static V1_SCHEMA: LazyLock<Value> = LazyLock::new(|| api::component_schema(Api::V1));
static LEGACY_SCHEMA: LazyLock<Value> = LazyLock::new(|| api::component_schema(Api::Legacy));
static OPERATION_SCHEMA: LazyLock<Value> = LazyLock::new(api::operation_schema);

const STDIN: &str = "-";
const MOST_OBJECTS: usize = 5_000;

/// What one file holds.
#[derive(Default)]
pub struct Manifest {
    /// The number of valid components and operations. An operation is checked, and has no children.
    pub valid_objects: usize,
    pub components: Vec<Admitted>,
    pub faults: Vec<Fault>,
}

/// A valid component. Decoded it is many times larger, so it is kept as text.
pub struct Admitted {
    pub line: usize,
    api: Api,
    json: Box<str>,
}

impl Admitted {
    pub fn decode(&self) -> Result<Component, Problem> {
        let component = Component::decode(self.api, &self.json).map_err(|error| error.problem)?;
        Ok(Component { metadata: as_written(component.metadata), ..component })
    }

    /// As the API server would store it.
    pub fn object(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// The component, with its namespace filled in. `asked` is the value of `--namespace`.
    pub fn placed(&self, asked: Option<&str>, default: &str) -> Result<Component, String> {
        let mut component = self.decode().map_err(|problem| problem.to_string())?;
        let written = component.metadata.namespace.filter(|name| !name.is_empty());
        component.metadata.namespace = Some(match (written, asked) {
            (Some(written), Some(asked)) if written != asked => {
                return Err(format!("metadata.namespace: {written:?} differs from --namespace {asked}"));
            }
            (Some(written), _) => written,
            (None, asked) => asked.unwrap_or(default).to_owned(),
        });
        Ok(component)
    }
}

/// What messages call a file.
pub fn name_of(path: &Path) -> Cow<'_, str> {
    if path == Path::new(STDIN) { "<stdin>".into() } else { path.to_string_lossy() }
}

impl Manifest {
    pub fn open(path: &Path) -> Self {
        let manifest = if path == Path::new(STDIN) {
            Ok(Self::read(io::stdin().lock()))
        } else {
            File::open(path).map(Self::read)
        };
        manifest.unwrap_or_else(|error| Self {
            faults: vec![Fault::in_file(format!("cannot be read: {error}"))],
            ..Self::default()
        })
    }

    pub fn read(input: impl Read) -> Self {
        let refused = |fault| Self { faults: vec![fault], ..Self::default() };
        let documents = match text::read(input).and_then(|text| tree::parse(&text)) {
            Ok(documents) => documents,
            Err(fault) => return refused(fault),
        };
        let mut objects = Vec::new();
        documents.iter().for_each(|document| collect_objects(document, &mut objects));
        let ours = objects.iter().filter(|node| matches!(identify(node), Ok(Kind::Component(_) | Kind::Operation(_))));
        if ours.count() > MOST_OBJECTS {
            return refused(Fault::in_file(format!(
                "has more than the limit of {MOST_OBJECTS} components and operations"
            )));
        }

        let mut manifest = Self::default();
        for node in objects {
            let problems = manifest.check(node).err().unwrap_or_default();
            let fault = |problem: &Problem| Fault::on_line(node.line_of(&problem.field), problem.to_string());
            manifest.faults.extend(problems.iter().map(fault));
        }
        manifest
    }

    fn check(&mut self, node: &Node) -> Result<(), Vec<Problem>> {
        match identify(node).map_err(|problem| vec![problem])? {
            Kind::Component(api) => {
                let schema = match api {
                    Api::V1 => &V1_SCHEMA,
                    Api::Legacy => &LEGACY_SCHEMA,
                };
                let json = admit(node, schema)?;
                none_of(Component::decode(api, &json).map_err(|error| vec![error.problem])?.validate())?;
                self.components.push(Admitted { line: node.line, api, json: json.into() });
            }
            Kind::Operation(api) => {
                Operation::decode(api, &admit(node, &OPERATION_SCHEMA)?).map_err(|error| vec![error.problem])?;
            }
            Kind::Other => return Ok(()),
        }
        self.valid_objects += 1;
        Ok(())
    }
}

/// Unpacks arrays and `List`s.
fn collect_objects<'a>(node: &'a Node, objects: &mut Vec<&'a Node>) {
    let is_list = node.text("kind").is_some_and(|kind| kind.ends_with("List"));
    match (&node.content, node.get("items")) {
        (Content::Scalar(Value::Null), _) => {}
        (Content::List(items), _) => items.iter().for_each(|item| collect_objects(item, objects)),
        (_, Some(items)) if is_list => collect_objects(items, objects),
        _ => objects.push(node),
    }
}

enum Kind {
    Component(Api),
    Operation(Api),
    Other,
}

/// Something that is only half ours is a slip of the pen, and skipping it would hide that.
fn identify(node: &Node) -> Result<Kind, Problem> {
    let required = |field| {
        let missing = || problem(field, "is required: this is not a Kubernetes object");
        node.text(field).ok_or_else(missing)
    };
    let (api_version, kind) = (required("apiVersion")?, required("kind")?);
    let (group, version) = api_version.split_once('/').unwrap_or((api_version, ""));
    let api = Api::ALL.into_iter().find(|api| api.group() == group);
    let served = api.filter(|api| api.served_versions().contains(&version));
    match (kind, served) {
        (Component::KIND, Some(api)) => Ok(Kind::Component(api)),
        (Operation::KIND, Some(api)) => Ok(Kind::Operation(api)),
        (Component::KIND | Operation::KIND, None) => {
            let [current, legacy] = Api::ALL.map(Api::api_version);
            let message = format!("{api_version:?} is not served: use {current} or {legacy}");
            Err(problem("apiVersion", message))
        }
        _ if api.is_some() => {
            let (component, operation) = (Component::KIND, Operation::KIND);
            let message = format!("{kind:?} must be {component} or {operation}");
            Err(problem("kind", message))
        }
        _ => Ok(Kind::Other),
    }
}

/// The object as the API server would store it. Like the server, this ignores a status.
fn admit(node: &Node, schema: &Value) -> Result<String, Vec<Problem>> {
    api::check_limits(&json::encode(node)).map_err(|excess| vec![excess])?;
    let mut object = json!(node);
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
    let mut problems = admission::admit(&mut object, schema);
    // A CRD's schema says nothing about metadata. A value of the wrong type there is left for
    // decoding to report.
    let _: Result<ObjectMeta, _> = serde_ignored::deserialize(object.at("/metadata"), |path| {
        problems.push(problem(&format!("metadata.{path}"), "unknown field"));
    });
    none_of(problems)?;
    Ok(object.to_string())
}

/// Drops what a cluster added, so that an exported component reads the same as its source.
fn as_written(metadata: ObjectMeta) -> ObjectMeta {
    ObjectMeta {
        name: metadata.name,
        namespace: metadata.namespace,
        labels: metadata.labels,
        annotations: metadata.annotations,
        ..ObjectMeta::default()
    }
}

fn problem(field: &str, message: impl Into<String>) -> Problem {
    Problem { field: field.to_owned(), message: message.into() }
}

fn none_of(problems: Vec<Problem>) -> Result<(), Vec<Problem>> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
