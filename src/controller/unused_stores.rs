//! Deleting the stores of public roots that no copy names. Nothing owns one, and its last member may have gone.

use std::{mem, time::Duration};

use tokio::time::sleep;

use super::operator::Operator;
use crate::plan::{Key, Kind, PublicStore, Topic};

/// A look reads only the cache. A store goes at the second in a row that finds it unused.
const BETWEEN_LOOKS: Duration = Duration::from_secs(5);

pub async fn keep_deleting(operator: &Operator) {
    let Operator { apis, cache, client, memories, .. } = operator;
    let (mut unused, mut failures) = (Vec::new(), 0_u32);
    loop {
        sleep(BETWEEN_LOOKS).await;
        let stores = cache.related(&Topic::public_stores()).into_iter().map(|(key, _)| key);
        let before = mem::replace(&mut unused, stores.filter(|store| is_unused(operator, store)).collect());
        for store in before {
            let Some(entry) = cache.get(&store).filter(|_| is_unused(operator, &store)) else { continue };
            if let Err(error) = entry.target(apis.resource(Kind::Copy), &store).delete(client).await {
                tracing::warn!(%error, "cannot delete the unused Secret {store}");
                sleep(operator.settings().backoff.delay(failures)).await;
                failures = failures.saturating_add(1);
                continue;
            }
            tracing::info!("deleted Secret {store}, since no copy names it");
            memories.forget(&store);
            failures = 0;
        }
    }
}

fn is_unused(Operator { apis, cache, .. }: &Operator, store: &Key) -> bool {
    let is_named = || {
        let copies = cache.related(&Topic::members_in(&store.namespace));
        copies.iter().any(|(copy, _)| PublicStore::name_for(&copy.name).is_some_and(|name| name == *store.name))
    };
    !cache.is_followed(store)
        && cache.get(store).is_some_and(|entry| !entry.live.is_terminating)
        && apis.is_available(Kind::Copy, &store.namespace).is_ok()
        && !is_named()
}
