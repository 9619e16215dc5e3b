//! Nothing that a Secret holds gets out, however much is logged.

use super::{stage::*, webhook::Webhook};
use crate::support::*;

/// Pieces by which a value would be recognised: as text, as the API encodes it, and as `Debug` shows bytes.
fn traces_of(value: &str) -> Vec<String> {
    let line = value.lines().find(|line| !line.starts_with("-----")).unwrap();
    let encoded = base64(value);
    let middle = encoded.len() / 2;
    let tail = &line[line.len() - 16..];
    vec![tail.into(), encoded[middle - 8..middle + 8].into(), format!("{:?}", tail.as_bytes()).replace(['[', ']'], "")]
}

#[tokio::test]
async fn no_secret_content_is_in_the_trace_log_an_event_a_status_or_a_metric() {
    const PASSWORD: &str = "correct-horse-battery-staple";
    const GARBAGE: &str = "not-a-key-but-just-as-private";
    let stage = Stage::with(namespace("secrecy").await, |operator| operator.env("RUST_LOG", "trace")).await;
    // kubectl keeps a copy of the data in an annotation, which even a watch of metadata delivers.
    let as_kubectl = |secret: Value| {
        let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": secret.to_string()});
        merged(secret, json!({"metadata": {"annotations": annotations}}))
    };
    let password = |name| as_kubectl(object(SECRET, name, json!({"data": {"password": base64(PASSWORD)}})));
    let own = Identity::self_signed(&["app.example"], pki::VALID);
    stage.apply(as_kubectl(own.secret("own-tls"))).await;
    for name in ["unrelated", "tracked", "app-expose-binding-override"] {
        stage.apply(password(name)).await;
    }
    let tracking = json!({"envFrom": [{"secretRef": {"name": "tracked"}}], "rollout": {"onConfigChange": true}});
    stage.launch("own", merged(mounting("own-tls"), tracking)).await;
    stage.launch("app", json!({"service": {"bindable": true}})).await;
    let mut secrets = stage.list(SECRET).await;
    secrets.push(stage.renew(APP_TLS).await);
    stage.wait_serving("app", secrets.last().unwrap()).await;

    secrets.push(stage.apply(as_kubectl(Identity { key: GARBAGE.into(), ..own }.secret("own-tls"))).await);
    stage.wait_message(COMPONENT, "own", "Reconciled", "own-tls").await;

    // A refusal may quote the object that it refuses.
    let mut webhook = Webhook::register(&stage, SECRET).await;
    webhook.serve(|secret| Err(format!("will not store {}", secret["data"]))).await;
    stage.delete(SECRET, "app-expose-binding").await;
    stage.wait_reason(COMPONENT, "app", "Reconciled", "WebhookRefused").await;
    stage.operator.settle().await;

    let log = stage.operator.log();
    assert!(log.contains("DEBUG"), "the log level was not raised");
    let outputs = [
        ("the log", log),
        ("a metric", stage.operator.metrics().await),
        ("an Event", json!(stage.list(EVENT).await).to_string()),
        ("a status", json!([stage.history("app"), stage.history("own")]).to_string()),
        ("a Deployment", json!(stage.list(DEPLOYMENT).await).to_string()),
    ];
    for secret in &secrets {
        for key in secret["data"].as_object().unwrap().keys() {
            let value = secret_entry(secret, key);
            for trace in (value.len() >= PASSWORD.len()).then(|| traces_of(&value)).into_iter().flatten() {
                // A binding's address is public.
                let is_public = ["host", "uri"].contains(&key.as_str());
                for (place, output) in &outputs {
                    assert!(
                        is_public || !output.contains(&trace),
                        "{key} of {} is in {place}: {trace}",
                        name_of(secret)
                    );
                }
            }
        }
    }
}
