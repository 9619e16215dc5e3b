//! Writing the two PKCS12 stores that Java needs (RFC 7292).
//!
//! The `p12-keystore` crate salts at random and always asks for a password. These stores are the same for the same
//! input, and the trust store opens with any password or none.

use std::num::NonZeroU32;

use aes::cipher::{BlockModeEncrypt, KeyIvInit, block_padding::Pkcs7};
use ring::pbkdf2;
use rustls::pki_types::PrivateKeyDer;
use x509_parser::{
    asn1_rs::Any,
    prelude::{FromDer, X509Certificate},
};

use super::{
    der::{self, BMP_STRING, EXPLICIT, NULL, SEQUENCE, SET, integer, octets, oid, sequence, value},
    leaf::Authority,
    loader::{Loader, Obstacles},
    nobody::root_of_nobody,
    pem::Pem,
};

/// It protects nothing, since `tls.key` lies beside the store. Java reads no key that is not encrypted.
pub const IDENTITY_PASSWORD: &str = "changeit";

const DATA: &[u64] = &[1, 2, 840, 113549, 1, 7, 1];
const KEY_BAG: &[u64] = &[1, 2, 840, 113549, 1, 12, 10, 1, 2];
const CERTIFICATE_BAG: &[u64] = &[1, 2, 840, 113549, 1, 12, 10, 1, 3];
const X509: &[u64] = &[1, 2, 840, 113549, 1, 9, 22, 1];
const FRIENDLY_NAME: &[u64] = &[1, 2, 840, 113549, 1, 9, 20];
const LOCAL_KEY_ID: &[u64] = &[1, 2, 840, 113549, 1, 9, 21];
/// Java passes over a certificate that lacks this attribute, without a word.
const TRUSTED_FOR: &[u64] = &[2, 16, 840, 1, 113894, 746875, 1, 1];
const ANY_USE: &[u64] = &[2, 5, 29, 37, 0];
const PBES2: &[u64] = &[1, 2, 840, 113549, 1, 5, 13];
const PBKDF2: &[u64] = &[1, 2, 840, 113549, 1, 5, 12];
const HMAC_SHA256: &[u64] = &[1, 2, 840, 113549, 2, 9];
const AES_256_CBC: &[u64] = &[2, 16, 840, 1, 101, 3, 4, 1, 42];

/// A store that trusts each certificate of a PEM text that Java can load.
pub fn trust_store(roots: &[u8]) -> Vec<u8> {
    trusting(&loadable(roots))
}

/// The same for a server, which is never empty: Tomcat would not start on that.
pub fn callers_store(roots: &[u8]) -> Vec<u8> {
    let roots = loadable(roots);
    if roots.is_empty() { trusting(&[root_of_nobody()]) } else { trusting(&roots) }
}

fn loadable(roots: &[u8]) -> Vec<impl AsRef<[u8]>> {
    Pem::read(roots).certificates.into_iter().filter(|root| Obstacles::of(root).to(Loader::Java).is_none()).collect()
}

fn trusting(roots: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let bags = roots.iter().enumerate().map(|(index, root)| {
        certificate_bag(root.as_ref(), &[attribute(TRUSTED_FOR, oid(ANY_USE)), friendly_name(&format!("root-{index}"))])
    });
    store(&bags.collect::<Vec<_>>())
}

/// The certificates in a store that [`trust_store`] has written.
pub fn trusted_by(store: &[u8]) -> Vec<Authority> {
    let certificates = || {
        let section = content(der::parse(store).get(1)?)?;
        let (_, bags) = Any::from_der(content(der::parse(section).first()?)?).ok()?;
        Some(
            der::all_members(&bags)
                .filter_map(|bag| content(&explicit(&bag)?))
                .filter_map(Authority::from_der)
                .collect(),
        )
    };
    certificates().unwrap_or_default()
}

/// The value that follows a type's identifier.
fn explicit<'a>(typed: &Any<'a>) -> Option<Any<'a>> {
    der::members(der::members(typed).get(1)?).into_iter().next()
}

fn content<'a>(typed: &Any<'a>) -> Option<&'a [u8]> {
    Some(explicit(typed)?.data)
}

/// A store with one key and its chain, both given as PEM. `None` if either cannot be read.
pub fn identity_store(chain: &[u8], key: &[u8]) -> Option<Vec<u8>> {
    let chain = Pem::read(chain).certificates;
    let (leaf, signers) = chain.split_first()?;
    let key = as_pkcs8(Pem::read(key).key().ok()?, &X509Certificate::from_der(leaf).ok()?.1)?;
    let pair = [attribute(LOCAL_KEY_ID, octets(&[1])), friendly_name("app")];
    let mut bags = vec![bag(KEY_BAG, encrypted(&key, leaf)?, &pair), certificate_bag(leaf, &pair)];
    bags.extend(signers.iter().map(|signer| certificate_bag(signer, &[])));
    Some(store(&bags))
}

/// The older forms do not name their algorithm, and the certificate does.
fn as_pkcs8(key: &PrivateKeyDer, certificate: &X509Certificate) -> Option<Vec<u8>> {
    if let PrivateKeyDer::Pkcs8(_) = key {
        return Some(key.secret_der().to_vec());
    }
    let algorithm = value(SEQUENCE, der::parse(certificate.public_key().raw).first()?.data);
    Some(sequence(&[integer(0), algorithm, octets(key.secret_der())]))
}

fn encrypted(key: &[u8], leaf: &[u8]) -> Option<Vec<u8>> {
    let seed = blake3::hash(leaf);
    let (salt, iv) = seed.as_bytes().split_at(16);
    let mut secret = [0; 32];
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, NonZeroU32::MIN, salt, IDENTITY_PASSWORD.as_bytes(), &mut secret);
    let text = cbc::Encryptor::<aes::Aes256>::new_from_slices(&secret, iv).ok()?.encrypt_padded_vec::<Pkcs7>(key);

    let function = sequence(&[oid(HMAC_SHA256), value(NULL, &[])]);
    let derivation = sequence(&[oid(PBKDF2), sequence(&[octets(salt), integer(1), integer(32), function])]);
    let cipher = sequence(&[oid(AES_256_CBC), octets(iv)]);
    Some(sequence(&[sequence(&[oid(PBES2), sequence(&[derivation, cipher])]), octets(&text)]))
}

/// One section in the clear, and no checksum.
fn store(bags: &[Vec<u8>]) -> Vec<u8> {
    let data = |content: Vec<u8>| sequence(&[oid(DATA), value(EXPLICIT, &octets(&content))]);
    sequence(&[integer(3), data(sequence(&[data(sequence(bags))]))])
}

fn certificate_bag(certificate: &[u8], attributes: &[Vec<u8>]) -> Vec<u8> {
    bag(CERTIFICATE_BAG, sequence(&[oid(X509), value(EXPLICIT, &octets(certificate))]), attributes)
}

fn bag(kind: &[u64], content: Vec<u8>, attributes: &[Vec<u8>]) -> Vec<u8> {
    sequence(&[oid(kind), value(EXPLICIT, &content), value(SET, &attributes.concat())])
}

fn friendly_name(name: &str) -> Vec<u8> {
    let wide: Vec<_> = name.encode_utf16().flat_map(u16::to_be_bytes).collect();
    attribute(FRIENDLY_NAME, value(BMP_STRING, &wide))
}

fn attribute(kind: &[u64], content: Vec<u8>) -> Vec<u8> {
    sequence(&[oid(kind), value(SET, &content)])
}
