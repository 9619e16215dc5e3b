//! What the JDK asks of a certificate beyond that. It decodes the key and each critical extension as it loads a store.

use std::collections::BTreeSet;

use super::{
    fields::{
        Algorithm, BITS, BOOLEAN, Certificate, Extension, Field, GENERALIZED_TIME, INTEGER, OCTETS, OID, UTC_TIME,
        each, fields, is_der, is_name, only,
    },
    obstacle::Obstacle,
};
use crate::certs::der::{EXPLICIT, SEQUENCE, SET};

// The beginnings of object identifiers.
const PKCS_1: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01";
const X9_57: &[u8] = b"\x2a\x86\x48\xce\x38";
const X9_62: &[u8] = b"\x2a\x86\x48\xce\x3d";
const EDWARDS: &[u8] = b"\x2b\x65";
const NIST: &[u8] = b"\x60\x86\x48\x01\x65\x03\x04";
const OIW: &[u8] = b"\x2b\x0e\x03\x02";
const SEC_CURVES: &[u8] = b"\x2b\x81\x04\x00";
const BRAINPOOL_CURVES: &[u8] = b"\x2b\x24\x03\x03\x02\x08\x01\x01";
const PKIX: &[u8] = b"\x2b\x06\x01\x05\x05\x07";
const X509_EXTENSIONS: &[u8] = b"\x55\x1d";
/// Those of RSA Labs, ANSI and X.500 among them. An algorithm from anywhere else, such as GOST, is kept as bytes.
const DECODED_ALGORITHMS: [&[u8]; 6] =
    [b"\x2a\x86\x48\x86\xf7\x0d", b"\x2a\x86\x48\xce", b"\x55\x08", EDWARDS, NIST, OIW];

pub fn obstacle(certificate: &Certificate) -> Option<Obstacle> {
    let Certificate { issuer, subject, algorithms: [inner, outer], .. } = certificate;
    let extensions = certificate.extensions.as_deref().unwrap_or_default();
    let is_named_otherwise = extensions.iter().any(|it| it.is_critical && under(X509_EXTENSIONS, it) == Some(&[17]));
    let ids: BTreeSet<_> = extensions.iter().map(|it| it.id).collect();
    let checks = [
        (Obstacle::EmptyName, !issuer.is_empty() && (!subject.is_empty() || is_named_otherwise)),
        (Obstacle::Encoding, is_strict(certificate)),
        (Obstacle::Key, is_key(certificate.key_algorithm, certificate.key)),
        (Obstacle::Algorithm, inner == outer && is_signature(*inner)),
        (Obstacle::RepeatedExtension, ids.len() == extensions.len()),
        (Obstacle::CriticalExtension, extensions.iter().all(|it| !it.is_critical || is_decodable(it))),
    ];
    checks.into_iter().find_map(|(obstacle, passes)| (!passes).then_some(obstacle))
}

fn is_strict(certificate: &Certificate) -> bool {
    let fits_version = match certificate.version {
        [0] => certificate.extensions.is_none() && !certificate.has_unique_ids,
        [1] => certificate.extensions.is_none(),
        version => version == [2],
    };
    // x509-parser has checked the date. The seconds may be left out.
    let is_time = |(tag, text): &Field| {
        let digits = text.iter().take_while(|it| it.is_ascii_digit()).count();
        matches!((*tag, digits), (UTC_TIME, 10 | 12) | (GENERALIZED_TIME, 12 | 14))
            && matches!(
                text.get(digits..),
                Some(b"Z" | [b'+' | b'-', b'0' | b'1', b'0'..=b'9', b'0'..=b'5', b'0'..=b'9'])
            )
    };
    fits_version
        && is_der(certificate.der)
        && certificate.validity.iter().all(is_time)
        && [certificate.issuer, certificate.subject].into_iter().all(has_no_empty_part)
}

fn has_no_empty_part(name: &[u8]) -> bool {
    each(SET, name, |part| !part.is_empty())
}

fn is_key(Algorithm { id, parameters }: Algorithm, bits: &[u8]) -> bool {
    let [0, key @ ..] = bits else { return false };
    let under = |arc| id.strip_prefix(arc);
    match parameters {
        None if matches!(under(PKCS_1), Some([1 | 10])) => is_rsa_key(key),
        Some((SEQUENCE, parameters)) if under(PKCS_1) == Some(&[10]) => is_rsa_key(key) && is_pss(parameters),
        Some((OID, curve)) if under(X9_62) == Some(&[2, 1]) => {
            matches!(key, [4, point @ ..] if coordinate_size(curve).is_some_and(|size| point.len() == 2 * size))
        }
        // DSA.
        Some((SEQUENCE, group)) if under(X9_57) == Some(&[4, 1]) => {
            let is_group = matches!(fields(group)[..], [(INTEGER, _), (INTEGER, _), (INTEGER, _)]);
            is_group && is_der(key) && only(INTEGER, key).is_some()
        }
        None if under(EDWARDS).is_some() => {
            matches!((under(EDWARDS), key.len()), (Some([112]), 32) | (Some([113]), 57))
        }
        // ML-DSA.
        None if under(NIST).is_some() => {
            matches!((under(NIST), key.len()), (Some([3, 17]), 1312) | (Some([3, 18]), 1952) | (Some([3, 19]), 2592))
        }
        _ => !is_decoded(id),
    }
}

fn is_decoded(algorithm: &[u8]) -> bool {
    DECODED_ALGORITHMS.iter().any(|arc| algorithm.starts_with(arc))
}

fn is_rsa_key(key: &[u8]) -> bool {
    let numbers = only(SEQUENCE, key).filter(|_| is_der(key)).map(fields).unwrap_or_default();
    let [(INTEGER, modulus), (INTEGER, exponent)] = numbers[..] else { return false };
    let longest_exponent = if bits(modulus) > 3072 { 64 } else { bits(modulus).saturating_sub(1) };
    (512..=16384).contains(&bits(modulus))
        && (2..=longest_exponent).contains(&bits(exponent))
        && !matches!((bits(exponent), exponent), (2, [.., 2]))
}

/// Java reads a key's numbers as positive, whatever their first bit.
fn bits(number: &[u8]) -> usize {
    let mut digits = number.iter().skip_while(|digit| **digit == 0);
    digits.next().map_or(0, |first| 8 * (digits.count() + 1) - first.leading_zeros() as usize)
}

/// In bytes, for the curves of NIST and Brainpool, and secp256k1.
fn coordinate_size(curve: &[u8]) -> Option<usize> {
    match [X9_62, SEC_CURVES, BRAINPOOL_CURVES].map(|arc| curve.strip_prefix(arc)) {
        [Some([3, 1, 1]), ..] => Some(24),
        [_, Some([33]), _] => Some(28),
        [Some([3, 1, 7]), ..] | [_, Some([10]), _] | [.., Some([7])] => Some(32),
        [.., Some([9])] => Some(40),
        [_, Some([34]), _] | [.., Some([11])] => Some(48),
        [.., Some([13])] => Some(64),
        [_, Some([35]), _] => Some(66),
        _ => None,
    }
}

fn is_signature(Algorithm { id, parameters }: Algorithm) -> bool {
    match parameters {
        None => true,
        Some((SEQUENCE, parameters)) if id.strip_prefix(PKCS_1) == Some(&[10]) => is_pss(parameters),
        Some(_) => !is_decoded(id),
    }
}

/// A hash, a mask, the length of the salt and a trailer, each of which may be left out.
fn is_pss(parameters: &[u8]) -> bool {
    fn algorithm(bytes: &[u8]) -> Option<Algorithm<'_>> {
        Algorithm::read((SEQUENCE, only(SEQUENCE, bytes)?))
    }
    let is_hash = |hash: Option<Algorithm>| {
        let id = hash.filter(|it| it.parameters.is_none()).map_or(&[][..], |it| it.id);
        matches!(id.strip_prefix(NIST), Some([2, 1..=6])) || id.strip_prefix(OIW) == Some(&[26])
    };
    are_options(parameters, |(tag, content)| match tag {
        0xa0 => is_hash(algorithm(content)),
        0xa1 => algorithm(content).is_some_and(|mask| {
            mask.id.strip_prefix(PKCS_1) == Some(&[8]) && is_hash(mask.parameters.and_then(Algorithm::read))
        }),
        0xa2 => only(INTEGER, content).is_some_and(is_count),
        _ => tag == 0xa3 && only(INTEGER, content) == Some(&[1]),
    })
}

/// Whether these optional fields are in order, and each passes.
fn are_options(bytes: &[u8], passes: impl Fn(Field) -> bool) -> bool {
    let options = fields(bytes);
    options.is_sorted_by(|one, next| one.0 < next.0) && options.into_iter().all(passes)
}

fn is_count(integer: &[u8]) -> bool {
    matches!(integer, [..0x80, ..]) && integer.len() <= 4
}

fn under<'a>(arc: &[u8], extension: &Extension<'a>) -> Option<&'a [u8]> {
    extension.id.strip_prefix(arc)
}

fn is_decodable(extension: &Extension) -> bool {
    let number = match (under(X509_EXTENSIONS, extension), under(PKIX, extension)) {
        (Some(&[number @ (14..=21 | 27..=33 | 35..=37 | 46 | 54)]), _) => number,
        // The two that say where to find more, and which may not be critical.
        (_, Some([1, 1 | 11])) => return false,
        // It passes over an extension that it does not know.
        _ => return true,
    };
    let [(tag, content)] = fields(extension.value)[..] else { return false };
    is_der(extension.value)
        && match (number, tag) {
            // The key's identifier and its usage, and the identifier of the issuer's.
            (14, OCTETS) | (15, BITS) => true,
            (35, SEQUENCE) => only(0x80, content).is_some(),
            // Other names of the subject and of the issuer.
            (17 | 18, SEQUENCE) => {
                !content.is_empty() && fields(content).into_iter().all(|it| is_general_name(it, false))
            }
            // Basic constraints.
            (19, SEQUENCE) => are_options(content, |(tag, it)| tag == BOOLEAN || (tag == INTEGER && is_count(it))),
            // Name constraints.
            (30, SEQUENCE) => {
                are_options(content, |(tag, it)| matches!(tag, 0xa0 | 0xa1) && each(SEQUENCE, it, is_subtree))
            }
            // Policies, their mappings, and two limits on them.
            (32, SEQUENCE) => each(SEQUENCE, content, is_policy),
            (33, SEQUENCE) => each(SEQUENCE, content, |pair| matches!(fields(pair)[..], [(OID, _), (OID, _)])),
            (36, SEQUENCE) => are_options(content, |(tag, it)| matches!(tag, 0x80 | 0x81) && is_count(it)),
            (54, INTEGER) => is_count(content),
            // Extended usages.
            (37, SEQUENCE) => each(OID, content, |_| true),
            _ => false,
        }
}

fn is_policy(policy: &[u8]) -> bool {
    match fields(policy)[..] {
        [(OID, _)] => true,
        [(OID, _), (SEQUENCE, qualifiers)] => {
            !qualifiers.is_empty() && each(SEQUENCE, qualifiers, |it| matches!(fields(it)[..], [(OID, _), _]))
        }
        _ => false,
    }
}

fn is_subtree(subtree: &[u8]) -> bool {
    matches!(fields(subtree)[..], [name] | [name, (0x80, [0])] if is_general_name(name, true))
}

fn is_general_name((tag, content): Field, is_constraint: bool) -> bool {
    let text = str::from_utf8(content).ok().filter(|text| text.is_ascii());
    match (tag, text) {
        // One of another kind, such as a Windows account.
        (0xa0, _) => matches!(fields(content)[..], [(OID, _), (EXPLICIT, _)]),
        // An email address, a host, a URI, a distinguished name and an IP address.
        (0x81, Some(address)) => !matches!(address.split_once('@').map_or(address, |(_, domain)| domain), "" | "."),
        (0x82, Some(_)) => true,
        (0x86, Some(domain)) if is_constraint => is_host(domain.strip_prefix('.').unwrap_or(domain)),
        (0x86, Some(uri)) => uri.split_once("://").is_some_and(|(scheme, rest)| {
            let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
            let is_plain = path.bytes().all(|it| it.is_ascii_alphanumeric() || b"/-._~".contains(&it));
            !scheme.is_empty() && scheme.bytes().all(|it| it.is_ascii_alphabetic()) && is_host(host) && is_plain
        }),
        (0xa4, _) => only(SEQUENCE, content).is_some_and(|name| is_name(name) && has_no_empty_part(name)),
        (0x87, _) => matches!(content.len(), 4 | 8 | 16 | 32),
        _ => false,
    }
}

fn is_host(host: &str) -> bool {
    host.split('.').all(|label| {
        label.starts_with(|it: char| it.is_ascii_alphanumeric())
            && label.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
    })
}
