//! The variables that tell a member's app where its callees and its roots are.

use k8s_openapi::api::core::v1::EnvVar;

use super::{imports::Imports, java_options, shape::Shape};
use crate::{
    api::{
        Runtime, Trust,
        runtime::{Layer, Setting, When},
    },
    certs::IDENTITY_PASSWORD,
    plan::{
        app::{App, given},
        draft::Draft,
        edition::{Correction, Edition},
        names::{CALLERS_FILES, DEFAULT_TLS_DIR, IDENTITY_STORE, TLS_DIR},
        observed::Notes,
        reason::Reason,
        world::Step,
    },
};

/// The app container's variables: ours, and then the user's, which can refer to them.
#[derive(Clone, Default)]
pub struct Environment {
    pub variables: Vec<EnvVar>,
    /// The lines of Liberty's files of configuration.
    pub drop_ins: Vec<(Layer, String)>,
    pub trust_directory: String,
    /// That has `callers.crt` and `callers.p12`.
    pub has_callers: bool,
    pub has_public_roots: bool,
    /// The callees' addresses that are among them.
    pub addresses: Vec<String>,
    /// What they would be if `envFrom` defined none of ours, where that differs.
    pub without_imports: Option<Vec<EnvVar>>,
}

impl Environment {
    /// The names of ours that `envFrom` makes a difference to.
    pub fn imports(&self) -> Vec<String> {
        let replaced = self.without_imports.iter().flatten().filter(|it| !self.variables.contains(it));
        replaced.map(|it| it.name.clone()).collect()
    }
}

/// What a member's variables are made from, beside its spec.
pub struct Sources {
    /// Those of its copy.
    pub notes: Notes,
    /// The copy has a certificate and a key in PEM.
    has_identity: bool,
    imports: Imports,
}

impl Sources {
    /// `None` while the user's own variables cannot be told.
    pub fn read(draft: &mut Draft, notes: Notes, has_identity: bool) -> Step<Option<Self>> {
        Ok(Imports::read(draft)?.map(|imports| Self { notes, has_identity, imports }))
    }

    pub fn environment(&self, draft: &mut Draft, edition: Edition) -> Environment {
        let mut environment = given_imports(draft, self, edition, &self.imports);
        if self.imports != Imports::default() {
            let plain = given_imports(draft, self, edition, &Imports::default()).variables;
            environment.without_imports = Some(plain).filter(|plain| *plain != environment.variables);
        }
        environment
    }
}

fn given_imports(draft: &mut Draft, sources: &Sources, edition: Edition, imports: &Imports) -> Environment {
    let (app, notes) = (draft.app, &sources.notes);
    let trust_directory = directory(app, Trust::DIRECTORY_VARIABLE, Trust::DEFAULT_DIRECTORY);
    let mut ours = vec![plain(Trust::DIRECTORY_VARIABLE, trust_directory)];
    for callee in app.spec.connections.iter().flat_map(|connections| &connections.to) {
        let namespace = given(&callee.namespace).unwrap_or(app.namespace);
        let noted = notes.callees.iter().find(|it| it.namespace == namespace && it.name == callee.name);
        ours.extend(noted.map(|it| plain(&callee.variable(), &it.address.url)));
    }

    let shape = Shape::of_spec(app, edition, !notes.trusts.is_empty());
    let has_public_roots = shape.public_roots.is_some();
    let (mut theirs, mut drop_ins) = (app.spec.env.clone(), Vec::new());
    if let Some(runtime) = app.component.runtime() {
        let told = tell(app, runtime, sources, has_public_roots, edition);
        ours.extend(told.variables.into_iter().filter(|it| !is_respelled(app, imports, &it.name)));
        java_options::add(draft, &mut theirs, told.java_options, imports, edition);
        warn_if_mutual_is_overridden(draft, runtime, imports);
        drop_ins = told.drop_ins;
    }
    let is_users = |it: &EnvVar| it.name != Trust::DIRECTORY_VARIABLE && imports.names.contains(&it.name);
    ours.retain(|it| !is_users(it) && !theirs.iter().any(|own| own.name == it.name));
    let urls = notes.callees.iter().map(|callee| &callee.address.url);
    let addresses = urls.filter(|url| ours.iter().any(|it| it.value.as_ref() == Some(url))).cloned().collect();
    Environment {
        variables: [ours, theirs].concat(),
        drop_ins,
        trust_directory: trust_directory.to_owned(),
        has_callers: shape.has_callers,
        has_public_roots,
        addresses,
        without_imports: None,
    }
}

#[derive(Default)]
struct Told {
    variables: Vec<EnvVar>,
    java_options: Vec<String>,
    drop_ins: Vec<(Layer, String)>,
}

/// Fills in the runtime's rows that apply.
fn tell(app: App, runtime: &Runtime, sources: &Sources, has_public_roots: bool, edition: Edition) -> Told {
    let is_mutual = app.component.is_mutual();
    let holds = |when| match when {
        When::Always => true,
        // An empty store would only take the runtime's own roots away.
        When::Roots => has_public_roots || !sources.notes.trusts.is_empty(),
        When::NoPublicRoots => app.spec.trust.as_ref().is_some_and(|trust| trust.public_roots == Some(false)),
        When::Certificate => sources.has_identity,
        When::OnPlainPort => sources.has_identity && runtime.plain_port == Some(app.container_port()),
        When::Mutual => is_mutual,
    };
    let (trust, [_, (_, callers)]) =
        (directory(app, Trust::DIRECTORY_VARIABLE, Trust::DEFAULT_DIRECTORY), CALLERS_FILES);
    let values = [
        ("{roots}", if has_public_roots { Trust::public_directory(trust) } else { trust.to_owned() }),
        ("{callers}", format!("{trust}/{callers}")),
        ("{identity}", format!("{}/{IDENTITY_STORE}", directory(app, TLS_DIR, DEFAULT_TLS_DIR))),
        ("{password}", IDENTITY_PASSWORD.to_owned()),
        ("{port}", app.container_port().to_string()),
    ];
    let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));

    let mut told = Told::default();
    for setting in runtime.settings(holds) {
        match setting {
            Setting::Variable(name, value) => push_once(&mut told.variables, plain(name, &fill(value))),
            Setting::JavaOption(option) => push_once(&mut told.java_options, fill(option)),
            // Setting `mutual` has to show as an edit in an earlier edition too.
            Setting::DropIn(..) if !edition.has(Correction::LibertyDropIns) && !is_mutual => {}
            Setting::DropIn(layer, line) => push_once(&mut told.drop_ins, (*layer, fill(line))),
        }
    }
    told
}

fn push_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The frameworks read `SERVER_SSL_CLIENT_AUTH`, `SERVER_SSL_CLIENTAUTH` and `server.ssl.client-auth` as one name.
fn loosely(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Whether the user sets this variable of a framework's, in whatever spelling.
fn is_respelled(app: App, imports: &Imports, name: &str) -> bool {
    let mut names = app.spec.env.iter().map(|it| &it.name).chain(&imports.names);
    app.component.runtime().is_some_and(Runtime::takes_java_options) && names.any(|it| loosely(it) == loosely(name))
}

/// The user's own setting wins, and so has to be pointed out.
fn warn_if_mutual_is_overridden(draft: &mut Draft, runtime: &Runtime, imports: &Imports) {
    let app = draft.app;
    let variables = app.spec.env.iter().map(|it| format!("{}={}", it.name, it.value.as_deref().unwrap_or_default()));
    let others = app.spec.command.iter().chain(&app.spec.args).chain(&imports.names).chain(&imports.java_options);
    let texts: Vec<_> = variables.chain(others.cloned()).map(|text| loosely(&text)).collect();
    for setting in runtime.settings(|when| when == When::Mutual && app.component.is_mutual()) {
        let Setting::Variable(name, value) = setting else { continue };
        let (key, value) = (loosely(name), loosely(value));
        // The name may also be the end of a longer one, such as the management port's.
        let is_other = |(before, after): (&str, &str)| !before.ends_with("management") && !after.starts_with(&value);
        if texts.iter().any(|text| text.split_once(&key).is_some_and(is_other)) {
            let message = format!(
                "spec.trust.mutual may not hold, since the component sets {name} itself, in this or another \
                 spelling; remove that"
            );
            draft.warn(Reason::FieldIgnored, message);
        }
    }
}

fn directory<'a>(app: App<'a>, variable: &str, default: &'a str) -> &'a str {
    app.spec.env.iter().rfind(|it| it.name == variable).and_then(|it| given(&it.value)).unwrap_or(default)
}

fn plain(name: &str, value: &str) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value.to_owned()), value_from: None }
}
