//! Which public roots there are, and who gets them: runtimes that take one store in place of their own.

use std::sync::LazyLock;

use crate::{
    api::Runtime,
    certs::{self, Authority, Loader, RootId, RootMark, secret_value},
    json,
    plan::{
        app::App,
        draft::Draft,
        key::Key,
        kind::Kind,
        observed::{ConfigMap, Format, Live, PublicStore},
        reason::{Notice, Reason},
        world::{Need, Query, Step},
    },
};

const KEY: &str = "ca.crt";
/// Twice what Mozilla lists. Many more would not fit in a Secret.
const MOST_ROOTS: usize = 300;

static BUILT_IN: LazyLock<PublicStore> = LazyLock::new(|| {
    let marks: Vec<_> = certs::mozilla_roots().map(|root| root.mark).collect();
    describe(&marks)
});

#[derive(Default)]
pub struct Public {
    /// What a new store gets: the list that the settings ask for or, while that has a defect, the one that pods have.
    list: Option<(PublicStore, Source)>,
    defect: Option<Notice>,
    /// The template's store has a public root that is distrusted.
    pub is_tainted: bool,
}

enum Source {
    BuiltIn,
    /// `left_out` says which of its roots the loader cannot have.
    ConfigMap {
        key: Key,
        loader: Loader,
        left_out: Option<String>,
    },
    Store(Key),
}

/// The format in which an app gets public roots, if it does. Without `by_default`, only its own word counts.
pub fn format(app: App, by_default: bool) -> Option<Format> {
    let runtime = app.component.runtime();
    let default = by_default && runtime.is_some_and(|it| !it.keeps_own_roots) && !would_let_anyone_in(app);
    let is_wanted = app.spec.trust.as_ref()?.public_roots.unwrap_or(default);
    is_wanted.then_some(if runtime.is_some_and(Runtime::takes_java_options) { Format::Pkcs12 } else { Format::Pem })
}

/// A bare JVM verifies its callers with the store that it calls out with.
fn would_let_anyone_in(app: App) -> bool {
    let is_called = app.is_exposed() || app.spec.connections.as_ref().is_some_and(|it| !it.from.is_empty());
    is_called && app.component.runtime().is_some_and(|it| it.has_one_store)
}

/// `copy` is the one that the template names.
pub fn gather(draft: &Draft, copy: Option<&str>, loader: Loader) -> Step<Public> {
    let store = copy.and_then(PublicStore::name_for).map(|name| draft.key(Kind::Copy, &name));
    let needs_list = format(draft.app, true).is_some() || store.is_some();
    let live = store.as_ref().map_or(Ok(None), |store| draft.world.lookup(store))?;
    let held = live.as_deref().and_then(Live::public_store);
    let (mut list, defect) = match needs_list.then(|| configured(draft, loader)).transpose() {
        Err(Need::Unavailable(defect)) => (held.cloned().zip(store.map(Source::Store)), Some(defect)),
        list => (list?, None),
    };
    let is_distrusted = |root: &RootId| draft.settings.distrusts(*root);
    if let Some((list, _)) = list.as_mut().filter(|(list, _)| list.roots.iter().any(is_distrusted)) {
        let roots: Box<_> = list.roots.iter().copied().filter(|root| !is_distrusted(root)).collect();
        *list = PublicStore { digest: json::digest_of(&(&list.digest, &roots)), roots };
    }
    Ok(Public { list, defect, is_tainted: held.is_some_and(|held| held.roots.iter().any(is_distrusted)) })
}

fn configured(draft: &Draft, loader: Loader) -> Step<(PublicStore, Source)> {
    if let Some(doubt) = draft.settings.doubt(&["publicRoots"]) {
        return Err(Need::Unavailable(doubt));
    }
    let Some(name) = &draft.settings.public_roots else { return Ok((BUILT_IN.clone(), Source::BuiltIn)) };
    let key = Key::new(Kind::ConfigMap, &draft.world.own_namespace(), name);
    let is_watched = draft.world.watches(&key.namespace);
    let live = if is_watched { draft.world.lookup(&key)? } else { None };
    let config_map = live.as_deref().and_then(Live::config_map);
    let defect = match config_map.map(|it| it.files.roots(KEY)) {
        Some(Ok(marks)) if marks.len() <= MOST_ROOTS => {
            let loadable: Vec<_> = marks.iter().copied().filter(|root| root.obstacle(loader).is_none()).collect();
            let left_out = config_map.and_then(|it| it.files.unloadable(KEY, loader));
            return Ok((describe(&loadable), Source::ConfigMap { key, loader, left_out }));
        }
        Some(Ok(_)) => format!("has more than the limit of {MOST_ROOTS} roots"),
        Some(Err(defect)) => defect,
        None if is_watched => "does not exist".to_owned(),
        None => "is in a namespace that the operator does not watch".to_owned(),
    };
    let message = format!(
        "ConfigMap {key}, named by the setting publicRoots, {defect}. Give it the roots as PEM under {KEY}, \
         or remove the setting"
    );
    Err(Need::Unavailable(Reason::DependencyMissing.because(message)))
}

fn describe(list: &[RootMark]) -> PublicStore {
    PublicStore { digest: json::digest_of(&list), roots: list.iter().map(|root| root.id.without_key_id()).collect() }
}

impl Public {
    /// The name of the store with the newest list and these roots.
    pub fn store_for(&self, format: Format, own: &[RootMark]) -> String {
        PublicStore::name(format, &json::digest_of(&(self.list.as_ref().map(|(list, _)| &list.digest), own)))
    }

    /// The newest list, with its certificates.
    pub fn read(&self, draft: &Draft) -> Step<Option<(&PublicStore, Vec<Authority>)>> {
        let Some((list, source)) = &self.list else {
            return self.defect.clone().map_or(Ok(None), |defect| Err(Need::Unavailable(defect)));
        };
        let mut roots = read(draft, source)?;
        roots.retain(|root| list.roots.contains(&root.mark.id.without_key_id()));
        // A store is never changed, so it must not get part of a list that has been edited since the cache saw it.
        if !list.roots.iter().all(|id| roots.iter().any(|root| root.mark.id.without_key_id() == *id)) {
            return Err(Need::Unavailable(
                Reason::TrustPending.because("The list of public roots has only just changed"),
            ));
        }
        Ok(Some((list, roots)))
    }
}

/// Says what the app's owner should know. Returns false if it wants public roots, and there is no list to give it.
pub fn report(draft: &mut Draft, Public { list, defect, .. }: &Public, is_wanted: bool) -> bool {
    let app = draft.app;
    match app.spec.trust.as_ref().and_then(|trust| trust.public_roots) {
        None if would_let_anyone_in(app) => draft.plan.remarks.push(
            "The app has no public roots, since a bare JVM would let their clients in too. Set spec.trust.publicRoots \
             to false if it needs none, or to true once it verifies callers with callers.p12"
                .to_owned(),
        ),
        Some(false) if app.component.runtime().is_some_and(|it| it.keeps_own_roots) => draft.warn(
            Reason::FieldIgnored,
            "spec.trust.publicRoots cannot take away the roots that this runtime has from its image",
        ),
        _ => {}
    }
    match defect {
        Some(defect) if is_wanted && list.is_none() => draft.plan.blockers.push(defect.clone()),
        Some(Notice { reason, message }) if is_wanted => {
            draft.warn(reason.clone(), format!("{message}. The pods keep the public roots that they have"));
        }
        _ => {}
    }
    if is_wanted && let Some((_, Source::ConfigMap { key, left_out: Some(why), .. })) = list {
        draft.warn(Reason::DependencyMissing, format!("ConfigMap {key}, named by the setting publicRoots, {why}"));
    }
    !is_wanted || list.is_some()
}

fn read(draft: &Draft, source: &Source) -> Step<Vec<Authority>> {
    let object = |key: &Key| draft.world.read(&Query::Object(key.clone()));
    Ok(match source {
        Source::BuiltIn => certs::mozilla_roots().collect(),
        Source::ConfigMap { key, loader, .. } => {
            let text = ConfigMap::values(&*object(key)?).find(|(name, _)| *name == KEY).map(|(_, text)| text);
            let roots = Authority::parse_all(&text.unwrap_or_default());
            roots.into_iter().filter(|root| root.mark.obstacle(*loader).is_none()).collect()
        }
        Source::Store(key) => {
            let format = PublicStore::format_of(&key.name);
            let file = secret_value(&*object(key)?, format.file()).unwrap_or_default();
            if format == Format::Pem { Authority::parse_all(&file) } else { certs::trusted_by(&file) }
        }
    })
}
