//! The image to run. On OpenShift the name may stand for a tag of an image stream.

use serde_json::Value;

use super::{Draft, Facts, Key, Kind, Step};
use crate::json::Json;

pub fn resolve(draft: &Draft) -> Step<String> {
    let image = &draft.app.spec.application_image;
    let Some((namespace, name, tag)) = stream_tag(image) else {
        return Ok(image.clone());
    };
    if !draft.serves(Kind::ImageStream)? {
        return Ok(image.clone());
    }
    let stream = draft.world.lookup(&Key::new(Kind::ImageStream, namespace.unwrap_or(draft.app.namespace), name))?;
    let resolved = match stream.as_ref().map(|stream| &stream.facts) {
        Some(Facts::ImageStream(tags)) => tags.iter().find(|(known, _)| known == tag).map(|(_, image)| image),
        _ => None,
    };
    Ok(resolved.unwrap_or(image).clone())
}

/// Reads `[namespace/]name[:tag]`. A registry or a digest rules a stream out.
fn stream_tag(image: &str) -> Option<(Option<&str>, &str, &str)> {
    let (namespace, rest) = image.split_once('/').map_or((None, image), |(namespace, rest)| (Some(namespace), rest));
    let (name, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
    let names_registry =
        namespace.is_some_and(|first| first.is_empty() || first.contains(['.', ':']) || first == "localhost");
    (!names_registry && !rest.contains(['/', '@'])).then_some((namespace, name, tag))
}

pub fn tags(stream: &Value) -> Box<[(String, String)]> {
    let repository = stream.text("/status/dockerImageRepository");
    let resolve = |tag: &Value| {
        let (name, latest) = (tag.text("/tag"), tag.items("/items").first()?);
        let is_local = |spec: &Value| spec.text("/name") == name && spec.text("/referencePolicy/type") == "Local";
        let image = if !repository.is_empty() && stream.items("/spec/tags").iter().any(is_local) {
            format!("{repository}@{}", latest.text("/image"))
        } else {
            latest.text("/dockerImageReference").to_owned()
        };
        Some((name.to_owned(), image))
    };
    stream.items("/status/tags").iter().filter_map(resolve).collect()
}

#[cfg(test)]
mod tests {
    use super::stream_tag;

    #[test]
    fn only_short_names_can_be_stream_tags() {
        assert_eq!(stream_tag("app"), Some((None, "app", "latest")));
        assert_eq!(stream_tag("team/app:2"), Some((Some("team"), "app", "2")));
        for image in ["registry.test/app", "host:5000/app", "a/b/c", "app@sha256:00"] {
            assert_eq!(stream_tag(image), None, "{image}");
        }
    }
}
