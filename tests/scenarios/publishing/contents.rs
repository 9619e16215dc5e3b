//! What a release holds, as those who download it find it.

use std::collections::BTreeSet;

use super::*;
use crate::support::{
    helm::{Helm, OPERATOR},
    process::Port,
};

/// One crate for each place that a licence can be in: its root, a subfolder, its sources, and none.
const CRATE_NOTICES: [(&str, &str); 4] = [
    ("tokio", "Copyright (c) Tokio Contributors"),
    ("libmimalloc-sys", "Microsoft Corporation, Daan Leijen"),
    ("mimalloc", "Microsoft Research, Daan Leijen"),
    ("kube", "--- Apache-2.0"),
];

#[tokio::test]
#[ignore = "needs INSTALLED_BIN, a build to release, and RELEASE_FOLDER, an empty folder"]
async fn a_release_is_complete_and_its_parts_name_each_other() {
    let (release, checkout, port) = (Release::from_env(), Checkout::create().await, Port::reserve());
    let _registry = release.serve(port.address()).await;
    let binary = format!("{ARCHITECTURE}={}", required_path("INSTALLED_BIN", "a build to release").display());
    let registry = format!("{}/platform", port.address());
    checkout.release(&["--arch", &binary, "--output", release.files().to_str().unwrap(), &registry]).await.unwrap();

    assert_checksums_cover_every_file(&release).await;
    assert_notices_cover_the_sbom(&release).await;
    assert_chart_names_the_image(&release, &registry).await;
    assert_catalog_leads_to_the_image(&release).await;

    let refusal = checkout.release(&["--arch", &binary, &registry]).await.unwrap_err();
    assert!(refusal.contains(&format!("already has release {VERSION}")), "{refusal}");
}

async fn assert_checksums_cover_every_file(release: &Release) {
    let mut sha256sum = Command::new("sha256sum");
    let checked = output_of(sha256sum.args(["--check", "SHA256SUMS"]).current_dir(release.files())).await.unwrap();
    let expected = [
        "catalog.yaml".to_owned(),
        "images.txt".to_owned(),
        format!("kubectl-rco-{VERSION}-linux-{ARCHITECTURE}.tar.gz"),
        format!("{OPERATOR}-{VERSION}-linux-{ARCHITECTURE}.spdx.json"),
        format!("{OPERATOR}-{VERSION}.tgz"),
    ];
    let checked: BTreeSet<_> = checked.lines().map(|line| line.split(':').next().unwrap().to_owned()).collect();
    assert_eq!(checked, expected.into());
    assert_eq!(fs::read_dir(release.files()).unwrap().count(), checked.len() + 1);
}

async fn assert_notices_cover_the_sbom(release: &Release) {
    let (image, plugin) = (pull(&release.pinned(OPERATOR)).await, release.unpack_plugin().await);
    let (in_image, in_plugin) = (read(&image, "licenses/THIRD-PARTY-NOTICES"), read(&plugin, "THIRD-PARTY-NOTICES"));
    let licence = fs::read_to_string(repo_path("LICENSE")).unwrap();
    assert!(read(&image, "licenses/LICENSE") == licence && read(&plugin, "LICENSE") == licence);

    let sbom = release.read(&format!("{OPERATOR}-{VERSION}-linux-{ARCHITECTURE}.spdx.json"));
    let sbom: Value = serde_json::from_str(&sbom).unwrap();
    let mut names = BTreeSet::new();
    for package in items(&sbom["packages"]).iter().filter(|it| !text(&it["name"]).starts_with(OPERATOR)) {
        let name = format!("{} {}", text(&package["name"]), text(&package["versionInfo"]));
        assert!(notice(&in_image, &name).contains("\n--- "), "the image has no licence of {name}");
        if package["externalRefs"].to_string().contains("pkg:cargo/") {
            assert!(notice(&in_plugin, &name).contains("\n--- "), "the plugin has no licence of {name}");
            assert_ne!(package["licenseDeclared"], "NOASSERTION", "{name}");
        }
        names.insert(text(&package["name"]));
    }
    let manifest = fs::read_to_string(repo_path("Cargo.toml")).unwrap();
    let direct = manifest.lines().skip_while(|line| *line != "[dependencies]").take_while(|line| !line.is_empty());
    for name in direct.filter_map(|line| Some(line.split_once(" = ")?.0)).chain(["libc6", "libgcc-s1"]) {
        assert!(names.contains(name), "the SBOM lacks {name}");
    }
    assert!(!names.contains("proptest") && !names.contains("syn"), "the SBOM lists what is not linked");

    for (name, words) in CRATE_NOTICES.into_iter().chain([("The Rust standard library", "Rust Project Developers")]) {
        assert!(notice(&in_plugin, name).contains(words), "the notice of {name} lacks {words:?}");
    }
    assert!(in_image.starts_with(&in_plugin));
    for words in ["apt-get source glibc=", "GNU LESSER GENERAL PUBLIC LICENSE"] {
        assert!(notice(&in_image, "libc6").contains(words), "the notice of libc6 lacks {words:?}");
    }
    assert!(notice(&in_image, "libgcc-s1").contains("GCC RUNTIME LIBRARY EXCEPTION"));
}

/// The section of the notices whose heading begins with these words.
fn notice<'a>(notices: &'a str, heading: &str) -> &'a str {
    let rule = format!("\n{}\n", "=".repeat(80));
    let is_it = |section: &&str| section.strip_prefix(heading).is_some_and(|rest| rest.starts_with([' ', '\n']));
    notices.split(&rule).find(is_it).unwrap_or_else(|| panic!("there is no notice of {heading}"))
}

async fn assert_chart_names_the_image(release: &Release, registry: &str) {
    let chart = release.files().join(format!("{OPERATOR}-{VERSION}.tgz"));
    let rendered = Helm::offline(OPERATOR).template_of(chart.to_str().unwrap(), &json!({})).await.unwrap();
    let deployment = yaml_documents(&rendered).into_iter().find(|it| it["kind"] == DEPLOYMENT.name).unwrap();
    let image = text(&deployment["spec"]["template"]["spec"]["containers"][0]["image"]);
    assert_eq!(image, format!("{registry}/{OPERATOR}:{VERSION}"));
    assert_eq!(crane(&["digest", "--full-ref", image]).await.trim(), release.pinned(OPERATOR));
}

async fn assert_catalog_leads_to_the_image(release: &Release) {
    let catalog_image = release.pinned(&format!("{OPERATOR}-catalog"));
    let folder = labels(&catalog_image).await["operators.operatorframework.io.index.configs.v1"].take();
    let catalog = read(&pull(&catalog_image).await, &format!(".{}/catalog.yaml", text(&folder)));
    assert_eq!(catalog, release.read("catalog.yaml"));
    let [package, channel, bundle] = yaml_documents(&catalog).try_into().unwrap();
    assert_eq!(
        [&package, &channel, &bundle].map(|it| text(&it["schema"])),
        ["olm.package", "olm.channel", "olm.bundle"]
    );
    assert_eq!([&channel["package"], &bundle["package"]], [&package["name"]; 2]);
    assert_eq!(package["defaultChannel"], channel["name"]);
    assert_eq!(channel["entries"], json!([{"name": bundle["name"], "skipRange": format!("<{VERSION}")}]));

    let properties = |type_: &str| -> Vec<_> {
        items(&bundle["properties"]).iter().filter(|it| it["type"] == type_).map(|it| it["value"].clone()).collect()
    };
    assert_eq!(properties("olm.package"), [json!({"packageName": package["name"], "version": VERSION})]);
    assert!(
        properties("olm.gvk").contains(&json!({"group": "rc.app.stacks", "kind": COMPONENT.name, "version": "v1"}))
    );

    let bundle_image = text(&bundle["image"]);
    assert_eq!(bundle_image, release.pinned(&format!("{OPERATOR}-bundle")));
    let files = pull(bundle_image).await;
    assert_eq!(labels(bundle_image).await, yaml(&read(&files, "metadata/annotations.yaml"))["annotations"]);

    let csv_file = format!("manifests/{}.clusterserviceversion.yaml", text(&package["name"]));
    let committed = fs::read_to_string(repo_path("bundle").join(&csv_file)).unwrap();
    let expected = committed
        .replace(&format!("localhost/{OPERATOR}:{VERSION}"), &release.pinned(OPERATOR))
        .replace("arch.amd64", &format!("arch.{ARCHITECTURE}"));
    let csv = yaml(&read(&files, &csv_file));
    assert_eq!(csv, yaml(&expected));
    assert_eq!(csv["metadata"]["name"], bundle["name"]);
    assert_eq!(properties("olm.csv.metadata")[0]["installModes"], csv["spec"]["installModes"]);
    assert!(items(&bundle["relatedImages"]).iter().any(|it| it["image"] == release.pinned(OPERATOR)));
}

async fn pull(image: &str) -> Scratch {
    let folder = Scratch::create();
    let archive = folder.path("files.tar");
    crane(&["export", image, archive.to_str().unwrap()]).await;
    unpack(&archive).await
}

async fn labels(image: &str) -> Value {
    serde_json::from_str::<Value>(&crane(&["config", image]).await).unwrap()["config"]["Labels"].take()
}

fn read(folder: &Scratch, file: &str) -> String {
    fs::read_to_string(folder.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
}
