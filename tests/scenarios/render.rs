//! `render`, run as a user runs it.

use std::{
    fs,
    io::Write,
    process::{Command, Output, Stdio},
};

use crate::support::{operator::PROGRAM, *};

const CLEAN: &str = "\
apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: shop
spec:
  applicationImage: registry.example/shop:1
  env:
    - name: GREETING
      value: |
        grüß
        dich 👋
  service:
    port: 8443
    ports:
      - port: 9090
";

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command.env_clear().current_dir(repo_path(""));
    command.arg("render").args(arguments);
    command.stdin(Stdio::piped());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut child = command(arguments).spawn().unwrap();
    // It stops reading at its size limit.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child.wait_with_output().unwrap()
}

#[track_caller]
fn rendered_with(arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<Value> {
    let output = run(arguments, input);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    yaml_documents(&String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
fn rendered(input: impl AsRef<[u8]>) -> Vec<Value> {
    rendered_with(&["-f", "-"], input)
}

#[track_caller]
fn assert_refused_with(arguments: &[&str], input: impl AsRef<[u8]>, words: &str) {
    let output = run(arguments, input);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{errors}");
    assert!(errors.contains(words), "expected {words:?} in:\n{errors}");
    assert!(output.stdout.is_empty());
}

#[track_caller]
fn assert_refused(input: impl AsRef<[u8]>, words: &str) {
    assert_refused_with(&["-f", "-"], input, words);
}

#[track_caller]
fn assert_reads_as_clean(input: impl AsRef<[u8]>) {
    assert_eq!(rendered(input), rendered(CLEAN));
}

#[track_caller]
fn child<'a>(children: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let found = (children.iter()).find(|child| child["kind"] == kind && name_of(child) == name);
    found.unwrap_or_else(|| panic!("no {kind} {name} in {}", describe(&json!(children))))
}

#[test]
fn prints_the_children_of_a_component() {
    let children = rendered_with(&["-f", "-", "-n", "retail"], CLEAN);
    let app = &child(&children, "Deployment", "shop")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(app["env"][0]["value"], "grüß\ndich 👋\n");
    let service = child(&children, "Service", "shop");
    assert_eq!(service["spec"]["ports"][0]["port"], 8443);
    let certificate = child(&children, "Certificate", "shop-svc-tls-cm");
    assert_eq!(certificate["spec"]["commonName"], "shop.retail.svc");
    assert!(children.iter().all(|child| namespace_of(child) == "retail"));
}

#[test]
fn flags_describe_the_cluster() {
    let spec = json!({"expose": true, "service": {"certificate": {"privateKey": {"size": 4096}}}});
    let input = component("shop", spec).to_string();
    for (version, size) in [
        ("v1alpha2", "/spec/keySize"),
        ("v1alpha3", "/spec/keySize"),
        ("v1beta1", "/spec/privateKey/size"),
        ("v1", "/spec/privateKey/size"),
    ] {
        let children = rendered_with(&["-f", "-", "--cert-manager-version", version], &input);
        let certificate = child(&children, "Certificate", "shop-svc-tls-cm");
        assert_eq!(certificate["apiVersion"], format!("cert-manager.io/{version}"));
        assert_eq!(certificate.pointer(size), Some(&json!(4096)));
        child(&children, "Ingress", "shop");
    }
    assert_refused_with(&["-f", "-", "--cert-manager-version=none"], CLEAN, "cert-manager");
    child(&rendered_with(&["-f", "-", "--openshift"], &input), "Route", "shop");
}

#[test]
fn the_samples_render_and_show_every_added_field() {
    let mut arguments = Vec::new();
    for sample in yaml_files_in("samples") {
        arguments.push(format!("--filename={}", sample.display()));
    }
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let children = rendered_with(&arguments, "");

    let pod = |kind, name| &child(&children, kind, name)["spec"]["template"]["spec"];
    let settings = pod("Deployment", "pod-settings");
    assert_eq!(settings["terminationGracePeriodSeconds"], 60);
    assert_eq!(settings["nodeSelector"]["kubernetes.io/os"], "linux");
    let app = &settings["containers"][0];
    assert_eq!(app["command"], json!(["/app/server"]));
    assert_eq!(app["args"], json!(["--listen=:8080"]));
    assert_eq!(app["lifecycle"]["preStop"]["exec"]["command"][1], "drain");
    assert_eq!(pod("StatefulSet", "stateful")["securityContext"]["fsGroup"], 65532);

    let spec = |kind, name| &child(&children, kind, name)["spec"];
    assert_eq!(items(&spec("NetworkPolicy", "pod-settings")["egress"]).len(), 2);
    assert_eq!(spec("PodDisruptionBudget", "autoscaled")["maxUnavailable"], 1);
    assert_eq!(spec("PodDisruptionBudget", "webhook-server")["minAvailable"], 1);
    assert_eq!(spec("HTTPRoute", "gateway")["parentRefs"][0]["name"], "public");
    child(&children, "BackendTLSPolicy", "gateway");
    let ingress = spec("Ingress", "exposed");
    assert_eq!(ingress["ingressClassName"], "nginx");
    assert_eq!(items(&ingress["rules"][0]["http"]["paths"]).len(), 2);
    let public = spec("Certificate", "exposed-route-crt");
    assert_eq!(public["issuerRef"]["name"], "letsencrypt");
    assert_eq!(ingress["tls"][0]["secretName"], public["secretName"]);

    // The webhook's annotation must name the Certificate that its server really gets.
    let webhook = &yaml_file("samples/webhook-server.yaml")[1]["metadata"]["annotations"];
    let source = text(&webhook["cert-manager.io/inject-ca-from"]);
    child(&children, "Certificate", source.strip_prefix("default/").unwrap());
}

#[test]
fn reads_crlf() {
    assert_reads_as_clean(CLEAN.replace('\n', "\r\n"));
}

#[test]
fn reads_a_byte_order_mark() {
    assert_reads_as_clean(format!("\u{FEFF}{CLEAN}"));
    assert_reads_as_clean(format!("\u{FEFF}# joined with cat\n\u{FEFF}---\n{CLEAN}"));
}

#[test]
fn reads_utf_16_with_its_mark_and_says_how_to_save_it_without() {
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let encode = |text: &str| text.encode_utf16().flat_map(bytes_of).collect::<Vec<_>>();
        assert_reads_as_clean(encode(&format!("\u{FEFF}{}", CLEAN.replace('\n', "\r\n"))));
        assert_refused(encode(CLEAN), "save the file as UTF-8");
        assert_refused(encode("only: ascii\n"), "save the file as UTF-8");
    }
}

#[test]
fn reads_json() {
    let object = yaml(CLEAN);
    assert_reads_as_clean(object.to_string());
    assert_reads_as_clean(format!("{object:#}").replace("  ", "\t"));
    let escaped = object.to_string().replace('👋', r"\ud83d\udc4b");
    assert_reads_as_clean(escaped.replace('/', r"\/"));
    let other = json!({"apiVersion": "v1", "kind": "Namespace"});
    assert_reads_as_clean(format!("{other}{object:#}\n{other}\n"));
}

#[test]
fn reads_several_documents() {
    let second = CLEAN.replace("name: shop", "name: till");
    let children = rendered(format!("---\n{CLEAN}---\n# nothing\n---\n{second}...\n---\n"));
    child(&children, "Deployment", "shop");
    child(&children, "Deployment", "till");
    let shared = children.iter().filter(|c| name_of(c) == "rco-ca-cert");
    assert_eq!(shared.count(), 1);
}

#[test]
fn reads_a_list() {
    let items = json!([{"apiVersion": "v1", "kind": "Secret"}, yaml(CLEAN)]);
    for kind in ["List", "RuntimeComponentList"] {
        assert_reads_as_clean(describe(&json!({"kind": kind, "items": items})));
    }
    assert_reads_as_clean(items.to_string());
}

#[test]
fn skips_other_kinds() {
    let other = "apiVersion: v1\nkind: ConfigMap\ndata: {8080: .inf, anything: [goes]}\n";
    let operation = fs::read_to_string(repo_path("samples/operation.yaml")).unwrap();
    assert_reads_as_clean([other, CLEAN, &operation].join("---\n"));
    assert_refused(other, "holds no RuntimeComponent");
    assert_refused("", "holds no RuntimeComponent");
}

#[test]
fn reads_anchors_nulls_and_octal_as_kubectl_does() {
    let extra = "  replicas:\n  volumes:\n    - &first {name: a, secret: {defaultMode: 0440}}\n    \
                 - {<<: *first, name: b}\n";
    let children = rendered(format!("{CLEAN}{extra}"));
    let pod = &child(&children, "Deployment", "shop")["spec"]["template"]["spec"];
    assert_eq!(pod["volumes"][1]["name"], "b");
    assert_eq!(pod["volumes"][1]["secret"]["defaultMode"], 0o440);
}

#[tokio::test]
async fn reads_what_kubectl_get_prints() {
    let ns = Cluster::shared().await.namespace("exported").await;
    let kubectl = async |arguments: &[&str]| {
        let mut command = ns.cluster.plane().kubectl();
        let output = command.args(["-n", &ns.name]).args(arguments).output();
        let output = output.await.unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let file = ns.cluster.plane().scratch.write("exported.yaml", CLEAN);
    kubectl(&["apply", "-f", file.to_str().unwrap()]).await;
    let status = json!({"conditions": [{"type": "Ready", "status": "True"}], "replicas": 1});
    ns.patch_status(COMPONENT, "shop", status).await;

    let clean = rendered_with(&["-f", "-", "-n", &ns.name], CLEAN);
    for get in [
        ["get", "comp", "shop", "-oyaml"],
        ["get", "comp", "--show-managed-fields", "-oyaml"],
        ["get", "comp", "--show-managed-fields", "-ojson"],
    ] {
        assert_eq!(rendered(kubectl(&get).await), clean);
    }
}

#[test]
fn an_error_gives_file_line_and_field() {
    let cases = [
        ("  service:", "  servcie:", "12: spec.servcie: unknown field; did you mean service?"),
        ("value: |", "vaule: |", "9: spec.env[0].vaule: unknown field; did you mean value?"),
        ("name: shop", "name: shop\n  lables: {}", "5: metadata.lables: unknown field"),
        ("name: shop", "name: shop\n  labels: {a.b/c: 1}", "5: metadata.labels.a.b/c: invalid"),
        ("- port: 9090", "- name: admin", "15: spec.service.ports[0].port: is required"),
        ("  applicationImage: r", "  # r", "5: spec.applicationImage: is required"),
        ("8443", "https", "13: spec.service.port: must be a whole number, but is a string"),
        ("8443", "84430", "13: spec.service.port: must be at most 65535"),
        ("9090", "8443", "15: spec.service.ports[0].port: the Service already has"),
        ("port: 8443", "certificate: {duration: 90d}", "13: spec.service.certificate.duration"),
        ("port: 8443", "certificate: {duration: 90}", "13: spec.service.certificate.duration: must have a unit"),
        ("spec:", "spec:\n  rollout: {drain: 5}", "6: spec.rollout.drain: must have a unit, as in 5s"),
        ("port: 8443", "annotations: {duration: 5}", "13: spec.service.annotations.duration: must be a string"),
        ("port: 8443", "certificate: {usages: [tls]}", "13: spec.service.certificate.usages[0]"),
        ("spec:", "spec:\n  applicationVersion: 1.10", "6: spec.applicationVersion: must be a str"),
        ("spec:", "spec:\n  resources: {limits: {cpu: a}}", "6: spec.resources.limits.cpu: \"a\""),
        ("  service:", "    - name: GREETING\n  service:", "12: spec.env[1]: an earlier item"),
        ("8443", "8443\n    port: 1", "14: not valid YAML or JSON: duplicate"),
        ("  service:", "\tservice:", "12: not valid YAML"),
        ("stacks/v1", "stacks/v2", "1: apiVersion: \"rc.app.stacks/v2\" is not served"),
        ("RuntimeComponent", "RuntimeComponents", "2: kind: \"RuntimeComponents\" must be"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shop.yaml");
    for (good, bad, error) in cases {
        fs::write(&file, CLEAN.replacen(good, bad, 1)).unwrap();
        let arguments = ["-f", "samples/default-tls.yaml", "-f", file.to_str().unwrap()];
        assert_refused_with(&arguments, "", &format!("shop.yaml:{error}"));
    }
}

#[test]
fn lines_count_from_the_start_of_the_file_in_every_form() {
    let bad = CLEAN.replace("port: 8443", "prot: 8443");
    assert_refused(format!("{CLEAN}---\n{bad}"), "<stdin>:29: spec.service.prot");
    assert_refused(bad.replace('\n', "\r\n"), "<stdin>:13: spec.service.prot");
    let (good, bad) = (yaml(CLEAN), yaml(&bad));
    assert_refused(format!("{good}\n{good}\n\n{bad}"), "<stdin>:4: spec.service.prot");
    assert_refused(b"a: b\nc: gr\xFC\xDF\n", "<stdin>:2: is not UTF-8");
}

#[test]
fn refuses_a_missing_file_and_a_contradicted_namespace() {
    assert_refused_with(&["-f", "absent.yaml"], "", "absent.yaml: cannot be read");
    let placed = CLEAN.replace("name: shop", "name: shop\n  namespace: a");
    assert_refused_with(&["-f", "-", "-n", "b"], placed, "differs from --namespace b");
}

#[test]
fn refuses_input_beyond_its_limits() {
    assert_refused(" ".repeat((16 << 20) + 1), "size limit of 16 MiB");
    for nesting in ["[", "{a: ", "- "] {
        assert_refused(nesting.repeat(100_000), "limit of 64 levels");
    }
    let mut aliases = "a0: &a0 [x]\n".to_owned();
    for level in 1..20 {
        let previous = format!("*a{},", level - 1).repeat(9);
        aliases += &format!("a{level}: &a{level} [{previous}]\n");
    }
    assert_refused(aliases, "aliases expand beyond the limit of 100000 values");
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 16), "*a,".repeat(1000));
    assert_refused(long, "aliases expand beyond the limit of 32 MiB");
}

#[test]
fn refuses_a_component_past_its_limits_and_too_many_components() {
    let with_arguments = |count| component("shop", json!({"args": vec!["-v"; count]})).to_string();
    child(&rendered(with_arguments(1000)), "Deployment", "shop");
    assert_refused(with_arguments(1001), "<stdin>:1: spec.args: has more than the limit of 1000 entries");
    let stub = "{apiVersion: rc.app.stacks/v1, kind: RuntimeComponent}\n---\n";
    assert_refused(stub.repeat(5000), "metadata.name: is required");
    assert_refused(stub.repeat(5001), "more than the limit of 5000 components");
}

#[test]
fn judges_names_and_routes_as_a_cluster_would() {
    child(&rendered(component("shop", json!({"pullSecret": "rco-pull"})).to_string()), "Deployment", "shop");
    for (route, words) in [
        (json!({"host": "https://shop.example"}), "spec.route.host"),
        (json!({"pathType": "Prefix"}), "spec.route.path: is needed"),
    ] {
        assert_refused(component("shop", json!({"expose": true, "route": route})).to_string(), words);
    }
}

#[test]
fn a_reader_that_goes_away_is_no_error() {
    let mut child = command(&["-f", "-"]).spawn().unwrap();
    drop(child.stdout.take());
    let mut input = child.stdin.take().unwrap();
    input.write_all(CLEAN.as_bytes()).unwrap();
    drop(input);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

/// Each process seeds its hash maps differently, so any that leaked into the output would show.
#[test]
fn a_component_full_of_maps_renders_to_the_same_bytes_in_twenty_processes() {
    let map: Value = (0..12).map(|index| (format!("key-{index}"), format!("value-{index}"))).collect();
    let mut shop = component(
        "shop",
        json!({
            "expose": true,
            "nodeSelector": map,
            "affinity": {"nodeAffinityLabels": map},
            "deployment": {"annotations": map},
            "service": {"annotations": map, "certificate": {"annotations": map}},
            "route": {"annotations": map},
            "monitoring": {"labels": map},
        }),
    );
    shop["metadata"]["labels"] = map.clone();
    shop["metadata"]["annotations"] = map;
    let render = || String::from_utf8(run(&["-f", "-"], shop.to_string()).stdout).unwrap();
    let first = render();
    assert!(first.contains("kind: Deployment") && first.contains("key-11"), "{first}");
    (1..20).for_each(|_| assert_eq!(render(), first));
}

fn placed(namespace: &str, name: &str, spec: Value) -> String {
    format!("{}\n", merged(component(name, spec), json!({"metadata": {"namespace": namespace}})))
}

fn variable<'a>(children: &'a [Value], workload: &str, name: &str) -> &'a Value {
    let variables = items(&child(children, "Deployment", workload)["spec"]["template"]["spec"]["containers"][0]["env"]);
    variables.iter().find(|it| it["name"] == name).map_or(&Value::Null, |it| &it["value"])
}

#[test]
fn resolves_connections_across_its_files_and_says_which_it_cannot() {
    let callees = ["api", "absent", "closed", "old"].map(|name| json!({"name": name, "namespace": "back"}));
    let web = json!({"connections": {"to": callees, "from": [{"namespace": "back"}]}, "networkPolicy": {"egress": []}});
    let back_to_web =
        json!({"from": [{"name": "web", "namespace": "front"}], "to": [{"name": "web", "namespace": "front"}]});
    let back = [
        placed(
            "back",
            "api",
            json!({"connections": back_to_web, "service": {"port": 9443}, "trust": {"runtime": "java"}}),
        ),
        placed("back", "closed", json!({"connections": {"from": [{"name": "web"}]}})),
        merged(legacy_component("old", json!({})), json!({"metadata": {"namespace": "back"}})).to_string(),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, back.concat()).unwrap();
    let output = run(&["-f", "-", "-f", file.path().to_str().unwrap()], placed("front", "web", web));
    let (warnings, printed) = (String::from_utf8(output.stderr).unwrap(), String::from_utf8(output.stdout).unwrap());
    assert!(output.status.success(), "{warnings}");
    let expected = [
        "Callee back/absent is not in the input or is invalid, so ABSENT_URL is left out",
        "Callee back/closed lacks {name: web, namespace: front} in spec.connections.from",
        "Callee back/old is of app.stacks/v1beta1",
    ];
    assert_eq!(warnings.lines().count(), expected.len(), "{warnings}");
    for (line, words) in warnings.lines().zip(expected) {
        assert!(line.starts_with(&format!("<stdin>:1: warning: {words}")), "{line}");
    }

    let children = yaml_documents(&printed);
    assert_eq!(variable(&children, "web", "API_URL"), "https://api.back.svc:9443");
    assert_eq!(variable(&children, "api", "WEB_URL"), "https://web.front.svc:8080");
    assert!(["ABSENT_URL", "CLOSED_URL"].iter().all(|name| variable(&children, "web", name).is_null()));
    assert!(text(variable(&children, "api", "_JAVA_OPTIONS")).contains("trustStore="));
    assert_eq!(child(&children, "NetworkPolicy", "web")["spec"]["egress"][0]["ports"][0]["port"], 9443);
    let volumes = items(&child(&children, "Deployment", "web")["spec"]["template"]["spec"]["volumes"]);
    assert_eq!(Vec::from_iter(volumes.iter().map(|it| text(&it["secret"]["secretName"]))), ["web-tls-pending"; 2]);
    assert!(!children.iter().any(|it| it["kind"] == "Secret" || it["kind"] == "ConfigMap"), "{printed}");
}

#[test]
fn warns_a_caller_that_would_refuse_its_callees_certificate() {
    for (certificate, words) in [
        (json!({"dnsNames": ["api.example.com"]}), None),
        (json!({"usages": ["client auth"]}), Some("does not allow server authentication")),
        (json!({"dnsNames": ["*.back.svc"], "usages": ["client auth", "server auth"]}), None),
        (json!({"usages": ["digital signature"]}), None),
    ] {
        let api = json!({"connections": {"from": [{"name": "web"}]}, "service": {"certificate": certificate}});
        let input =
            placed("back", "web", json!({"connections": {"to": [{"name": "api"}]}})) + &placed("back", "api", api);
        let output = run(&["-f", "-"], input);
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{warnings}");
        assert_eq!(warnings.lines().count(), words.iter().count(), "{certificate}: {warnings}");
        assert!(words.is_none_or(|words| warnings.contains(&format!("certificate of back/api {words}"))), "{warnings}");
    }
}

#[test]
fn renders_the_volumes_of_both_kinds_of_trust() {
    let children = rendered_with(&["-f", "-"], placed("shop", "api", json!({"trust": {"runtime": "python"}})));
    let volumes = items(&child(&children, "Deployment", "api")["spec"]["template"]["spec"]["volumes"]);
    let secret = |name: &str| &volumes.iter().find(|it| it["name"] == name).unwrap()["secret"];
    let files: Vec<_> = items(&secret("rco-trust")["items"]).iter().map(|it| text(&it["path"])).collect();
    assert_eq!(files, ["ca.crt", "truststore.p12", "callers.crt", "callers.p12"]);
    let names = ["rco-trust", "rco-trust-public"].map(|volume| text(&secret(volume)["secretName"]));
    assert_eq!(names, ["api-tls-pending", "rco-public-pending"]);
}

#[test]
fn renders_a_member_whoever_signs_its_certificate() {
    let issuer = |kind| json!({"service": {"certificate": {"issuerRef": {"name": "company", "kind": kind}}}});
    let (cluster, openshift) = (&["-f", "-"][..], &["-f", "-", "--openshift", "--cert-manager-version", "none"][..]);
    for (flags, spec) in [
        (cluster, issuer("ClusterIssuer")),
        (cluster, issuer("Issuer")),
        (cluster, json!({"service": {"certificateSecretRef": "mine"}})),
        (cluster, json!({"manageTLS": false})),
        (openshift, json!({"expose": true})),
    ] {
        let caller = json!({"connections": {"to": [{"name": "api"}]}, "trust": {"runtime": "node"}});
        let callee = json!({"connections": {"from": [{"name": "web"}]}, "trust": {"runtime": "go"}});
        let input = [placed("shop", "web", caller), placed("shop", "api", merged(callee, spec.clone()))].concat();
        let children = rendered_with(flags, input);
        let scheme = if spec["manageTLS"] == false { "http" } else { "https" };
        assert_eq!(text(variable(&children, "web", "API_URL")), format!("{scheme}://api.shop.svc:8080"), "{spec}");
        // A callee without TLS has no root to trust, and keeps its runtime's own.
        let roots = json!((scheme == "https").then_some("/etc/x509/trust/ca.crt"));
        assert_eq!(variable(&children, "api", "SSL_CERT_FILE").clone(), roots, "{spec}");
        let is_made_up =
            |it: &&Value| it["kind"] == "Secret" || it["kind"] == "ConfigMap" || name_of(it).contains("probe");
        assert_eq!(children.iter().find(is_made_up), None);
    }
}
