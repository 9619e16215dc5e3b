//! Real keys, chains and stores. `make-samples` wrote the files here, for what rcgen cannot make.

mod loaders;
mod odd_roots;
mod pem;

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::jiff::Timestamp;
use proptest::{collection::vec, prelude::*, sample::Index};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, date_time_ymd};
use serde_json::{Value, json};

use super::{Authority, KeyStore, Leaf, SecretFacts};
use crate::testing::seeded;

const MISMATCH: &str = "has a tls.key that does not match its tls.crt";

fn facts(data: &[(&str, &str)]) -> SecretFacts {
    let data: Value = data.iter().map(|(key, value)| (*key, BASE64_STANDARD.encode(value))).collect();
    SecretFacts::read(&json!({"data": data}))
}

fn leaf(chain: &str, key: &str, ca: &str) -> Result<Leaf, String> {
    facts(&[("tls.crt", chain), ("tls.key", key), ("ca.crt", ca)]).leaf
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/src/certs/tests/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn key_of(pem: &str) -> Option<String> {
    Some(Authority::parse_all(pem.as_bytes()).remove(0).key)
}

struct Minted {
    pem: String,
    key: String,
    issuer: Issuer<'static, KeyPair>,
}

/// A CA that is valid from the start of one year to the start of another.
fn mint(name: &str, years: (i32, i32), signer: Option<&Minted>, key: Option<&str>) -> Minted {
    let key = key.map_or_else(KeyPair::generate, KeyPair::from_pem).unwrap();
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (date_time_ymd(years.0, 1, 1), date_time_ymd(years.1, 1, 1));
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = signer.map_or_else(|| params.self_signed(&key), |it| params.signed_by(&key, &it.issuer));
    Minted { pem: certificate.unwrap().pem(), key: key.serialize_pem(), issuer: Issuer::new(params, key) }
}

const GOOD: (i32, i32) = (2020, 2040);
const PAST: (i32, i32) = (2020, 2025);
const FUTURE: (i32, i32) = (2035, 2040);

fn now() -> Timestamp {
    "2030-01-01T00:00:00Z".parse().unwrap()
}

#[test]
fn the_content_digest_is_the_go_operators() {
    let content = facts(&[("tls.key", "K"), ("ca.crt", "A"), ("tls.crt", "C")]).content;
    assert_eq!(content, "e5e63d77f537495621b1c5c3942b48e0b83b8df6edb09c5f31915efbddad4817");
}

#[test]
fn an_extended_key_usage_limits_what_a_certificate_may_do() {
    use rcgen::ExtendedKeyUsagePurpose::{Any, ClientAuth, CodeSigning, ServerAuth};
    for (usages, expected) in [
        (vec![], (true, true)),
        (vec![Any], (true, true)),
        (vec![ServerAuth], (true, false)),
        (vec![ClientAuth], (false, true)),
        (vec![ClientAuth, ServerAuth], (true, true)),
        (vec![CodeSigning], (false, false)),
    ] {
        let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
        params.extended_key_usages = usages.clone();
        let leaf = leaf(&params.self_signed(&key).unwrap().pem(), &key.serialize_pem(), "").unwrap();
        assert_eq!((leaf.may_serve, leaf.may_call), expected, "{usages:?}");
    }
}

#[test]
fn a_key_matches_only_its_own_certificate() {
    for algorithm in [&rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_ECDSA_P384_SHA384, &rcgen::PKCS_ED25519] {
        let [key, other] = [(); 2].map(|()| KeyPair::generate_for(algorithm).unwrap());
        let names = ["app.test".to_owned(), "::1".to_owned()];
        let pem = CertificateParams::new(names).unwrap().self_signed(&key).unwrap().pem();
        let leaf = facts(&[("tls.crt", &pem), ("tls.key", &key.serialize_pem()), ("ca.crt", &pem)]).leaf.unwrap();
        assert!(leaf.covers("APP.test") && leaf.covers("0:0:0:0:0:0:0:1") && !leaf.covers("other.test"));
        assert_eq!(leaf.anchor, Some(leaf.key));
        let mismatched = facts(&[("tls.crt", &pem), ("tls.key", &other.serialize_pem())]);
        assert_eq!(mismatched.leaf, Err(MISMATCH.into()));
    }
}

#[test]
fn a_wildcard_stands_for_one_label_of_a_host() {
    let minted = rcgen::generate_simple_self_signed(["*.back.svc", "web.shop.svc"].map(String::from)).unwrap();
    let leaf = leaf(&minted.cert.pem(), &minted.signing_key.serialize_pem(), "").unwrap();
    let hosts = ["api.back.svc", "WEB.shop.svc", "back.svc", "a.api.back.svc", "api.shop.svc"];
    assert_eq!(hosts.map(|host| leaf.is_valid_for_host(host)), [true, true, false, false, false]);
}

#[test]
fn a_chain_without_its_root_is_completed_by_that_alone() {
    let [root, older] = ["root", "older"].map(|name| mint(name, GOOD, None, None));
    let cross_signed = mint("root", GOOD, Some(&older), Some(&root.key));
    let middle = mint("middle", GOOD, Some(&root), None);
    let own = mint("own", GOOD, Some(&middle), None);
    for (more, ca, expected) in [("", middle.pem.as_str(), [true, false]), (&cross_signed.pem, "", [true, true])] {
        let lineage = leaf(&[&own.pem, &middle.pem, more].concat(), &own.key, ca).unwrap().lineage;
        let completes = |it: &Minted| lineage.is_completed_by(&Authority::parse_all(it.pem.as_bytes())[0].mark);
        assert_eq!((lineage.root(), [&root, &older].map(completes)), (None, expected));
        assert!(ca.is_empty() || !completes(&middle));
    }
}

#[test]
fn each_defect_is_named() {
    assert_eq!(facts(&[("tls.crt", ""), ("tls.key", "")]).leaf, Err("is empty".into()));
    assert_eq!(facts(&[("tls.crt", "x")]).leaf, Err("has no tls.key".into()));
    assert_eq!(
        facts(&[("tls.crt", "x"), ("tls.key", "y")]).leaf,
        Err("has a tls.crt that is not a PEM certificate".into())
    );
}

#[test]
fn every_algorithm_is_matched_with_its_key_and_its_signer() {
    let samples = String::from_utf8(sample("algorithms.pem")).unwrap();
    let samples: Vec<_> = samples.split("# ").skip(1).map(|it| it.split("\n\n").collect::<Vec<_>>()).collect();
    assert_eq!(samples.len(), 9);
    for sample in &samples {
        let [name, certificate, key, ca, namesake, other_key, ..] = sample[..] else { panic!("{sample:?}") };
        let can_tell = name != "ed448";
        let own = leaf(certificate, key, &format!("{namesake}\n{ca}")).unwrap();
        assert_eq!((own.is_key_checked, own.anchor), (can_tell, key_of(ca)), "{name}");
        assert_eq!(leaf(certificate, key, namesake).unwrap().anchor, None, "{name}");
        let with_other_key = leaf(certificate, other_key, ca).map(|leaf| leaf.is_key_checked);
        assert_eq!(with_other_key, if can_tell { Err(MISMATCH.into()) } else { Ok(false) }, "{name}");
        let ed25519 = KeyPair::generate_for(&rcgen::PKCS_ED25519).unwrap().serialize_pem();
        assert_eq!(leaf(certificate, &ed25519, ca), Err(MISMATCH.into()), "{name}");
    }
}

#[test]
fn the_whole_chain_must_be_valid_at_both_ends() {
    let rows = [
        ([GOOD, GOOD, GOOD], None),
        ([GOOD, GOOD, PAST], Some("that expired at 2025")),
        ([GOOD, PAST, GOOD], Some("whose CA expired at 2025")),
        ([PAST, GOOD, GOOD], Some("whose CA expired at 2025")),
        ([GOOD, GOOD, FUTURE], Some("not valid until 2035")),
        ([GOOD, FUTURE, GOOD], Some("not valid until 2035")),
        ([FUTURE, GOOD, GOOD], Some("not valid until 2035")),
    ];
    for ([root, middle, own], defect) in rows {
        let root = mint("root", root, None, None);
        let middle = mint("middle", middle, Some(&root), None);
        let own = mint("app", own, Some(&middle), None);
        let facts = facts(&[("tls.crt", &(own.pem + &middle.pem)), ("tls.key", &own.key), ("ca.crt", &root.pem)]);
        match (facts.usable(now()), defect) {
            (Ok(leaf), None) => assert_eq!((leaf.lineage.signers().len(), &leaf.anchor), (2, &key_of(&root.pem))),
            (Err(said), Some(words)) => assert!(said.contains(words), "{said}"),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn only_what_signed_the_certificate_counts_in_ca_crt() {
    let root = mint("root", GOOD, None, None);
    let own = mint("app", GOOD, Some(&root), None);
    let with = |ca: &[&Minted], store: &[(&str, &str)]| {
        let ca: String = ca.iter().map(|it| it.pem.as_str()).collect();
        facts(&[&[("tls.crt", &*own.pem), ("tls.key", &own.key), ("ca.crt", &ca)], store].concat())
    };
    let plain = with(&[&root], &[]);
    assert_eq!(plain.material, None);

    let namesake = mint("root", PAST, None, None);
    let mixed = with(&[&namesake, &root], &[]);
    assert_eq!(mixed.usable(now()).unwrap().anchor, key_of(&root.pem));
    assert_eq!(mixed.material, Some(plain.content));
    assert_eq!(mixed.leaf.unwrap().signers_only.as_deref(), Some(&*root.pem));
    let foreign = with(&[&namesake], &[]).leaf.unwrap();
    assert_eq!((foreign.lineage.signers().len(), foreign.anchor, foreign.stranger), (0, None, key_of(&namesake.pem)));

    for years in [PAST, (2035, 2050)] {
        let copy = mint("root", years, None, Some(&root.key));
        assert!(with(&[&copy, &root], &[]).usable(now()).is_ok(), "one good copy is enough");
    }

    let material = |entry| with(&[&root], &[("keystore.p12", "a"), entry]).material.unwrap();
    assert_eq!(material(("truststore.p12", "b")), material(("truststore.p12", "c")));
    assert_ne!(material(("truststore.p12", "b")), material(("truststore.jks", "b")));
    assert_ne!(material(("dhparam.pem", "b")), material(("dhparam.pem", "c")));
}

const STORES: [(KeyStore, &str); 4] = [
    (KeyStore::Jks, "store.jks"),
    (KeyStore::Pkcs12, "sha1.p12"),
    (KeyStore::Pkcs12, "sha256.p12"),
    (KeyStore::Pkcs12, "pbmac1.p12"),
];

#[test]
fn a_store_opens_with_its_own_password_only() {
    for (format, file) in STORES {
        for (password, opens) in [("changeit", true), ("changeit\n", false), ("other", false)] {
            assert_eq!(format.opens(&sample(file), password.as_bytes()), Some(opens), "{file}");
        }
        assert_eq!(format.opens(b"no store, though it is long enough", b"changeit"), None);
    }
    assert_eq!(KeyStore::Pkcs12.opens(&sample("slow.p12"), b"changeit"), None);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_damaged_store_opens_with_no_other_password(which: Index, damage in vec(any::<(Index, u8)>(), 1..4)) {
        let (format, file) = *which.get(&STORES);
        let mut store = sample(file);
        for (at, byte) in damage {
            *at.get_mut(&mut store) = byte;
        }
        prop_assert_ne!(format.opens(&store, b"other"), Some(true));
    }
}

#[test]
fn a_leaf_leads_to_its_root_whatever_its_secret_leaves_out() {
    let ca = |name: &str, signer: Option<&Minted>| {
        let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
        params.distinguished_name.push(DnType::CommonName, name);
        (params.is_ca, params.use_authority_key_identifier_extension) =
            (IsCa::Ca(BasicConstraints::Unconstrained), true);
        let certificate = signer.map_or_else(|| params.self_signed(&key), |it| params.signed_by(&key, &it.issuer));
        Minted { pem: certificate.unwrap().pem(), key: key.serialize_pem(), issuer: Issuer::new(params, key) }
    };
    let mark = |it: &Minted| Authority::parse_all(it.pem.as_bytes()).remove(0).mark;
    let (root, namesake) = (ca("root", None), ca("root", None));
    let middle = ca("middle", Some(&root));
    let app = ca("app", Some(&middle));
    let chain = app.pem.clone() + &middle.pem;
    for (ca_crt, shows_root) in [(&*root.pem, true), (&middle.pem, false), ("", false), (&namesake.pem, false)] {
        let lineage = leaf(&chain, &app.key, ca_crt).unwrap().lineage;
        assert!(lineage.leads_to(&mark(&root)) && !lineage.leads_to(&mark(&namesake)), "{ca_crt}");
        assert_eq!(lineage.root(), shows_root.then(|| mark(&root)));
    }

    let [renewed, renamed] = ["root", "other"].map(|name| mark(&mint(name, FUTURE, None, Some(&root.key))));
    assert!(renewed.id == mark(&root).id && renewed != mark(&root) && renamed.id != renewed.id);
}

#[test]
fn a_ca_with_a_new_key_identifier_is_another_ca_under_the_same_id() {
    let key = KeyPair::generate().unwrap().serialize_pem();
    let [old, new] = [[1; 20], [2; 20]].map(|identifier| {
        let (key, mut params) = (KeyPair::from_pem(&key).unwrap(), CertificateParams::default());
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_identifier_method = rcgen::KeyIdMethod::PreSpecified(identifier.into());
        Minted {
            pem: params.self_signed(&key).unwrap().pem(),
            key: key.serialize_pem(),
            issuer: Issuer::new(params, key),
        }
    });
    let (key, mut params) = (KeyPair::generate().unwrap(), CertificateParams::default());
    params.distinguished_name.push(DnType::CommonName, "app");
    params.use_authority_key_identifier_extension = true;
    let app = params.signed_by(&key, &old.issuer).unwrap().pem();
    let [old_mark, new_mark] = [&old, &new].map(|it| Authority::parse_all(it.pem.as_bytes()).remove(0).mark);

    for (ca_crt, anchor) in [(&old.pem, Some(old_mark)), (&new.pem, None)] {
        let lineage = leaf(&app, &key.serialize_pem(), ca_crt).unwrap().lineage;
        assert_eq!((lineage.leads_to(&old_mark), lineage.leads_to(&new_mark), lineage.anchor), (true, false, anchor));
    }
    let shown: super::RootId = old_mark.id.to_string().parse().unwrap();
    assert!(!old_mark.id.fits(new_mark.id) && shown.fits(old_mark.id) && shown.fits(new_mark.id));
    assert_eq!(serde_json::from_value::<super::RootMark>(json!(new_mark)).unwrap(), new_mark);
}

/// That Java opens them is shown with real pods.
#[test]
fn javas_stores_are_the_same_each_time_and_hold_no_key_in_the_clear() {
    let (root, other) = (mint("root", GOOD, None, None), mint("root", GOOD, None, None));
    let has = |store: &[u8], part: &[u8]| memchr::memmem::find(store, part).is_some();
    let der = |pem: &str| super::Pem::read(pem.as_bytes()).certificates.remove(0).to_vec();
    let both = root.pem.clone() + &other.pem;
    let store = super::trust_store(both.as_bytes());
    assert_eq!(store, super::trust_store(both.as_bytes()));
    assert!(has(&store, &der(&root.pem)) && has(&store, &der(&other.pem)));
    assert_eq!(super::der::parse(&store).len(), 2, "a version and the content, and no checksum");

    let identity = super::identity_store(root.pem.as_bytes(), root.key.as_bytes()).unwrap();
    assert_eq!(Some(&identity), super::identity_store(root.pem.as_bytes(), root.key.as_bytes()).as_ref());
    assert!(has(&identity, &der(&root.pem)) && !has(&identity, &KeyPair::from_pem(&root.key).unwrap().serialize_der()));
    assert_eq!(super::identity_store(root.pem.as_bytes(), b"no key"), None);
}
