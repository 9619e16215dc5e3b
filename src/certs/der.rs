//! Walking and writing DER, for the few structures around certificates that x509-parser does not know.

use x509_parser::asn1_rs::{Any, FromDer, Oid};

/// No structure that we read has more.
const MEMBER_LIMIT: usize = 8;

/// The values inside a constructed one, up to the first that is damaged.
pub(super) fn members<'a>(value: &Any<'a>) -> Vec<Any<'a>> {
    all_members(value).take(MEMBER_LIMIT).collect()
}

/// The same for a list, which may have any length.
pub(super) fn all_members<'a>(value: &Any<'a>) -> impl Iterator<Item = Any<'a>> + use<'a> {
    let values = std::iter::successors(Any::from_der(value.data).ok(), |(rest, _)| Any::from_der(rest).ok());
    values.map(|(_, member)| member)
}

/// The members of the value with which `der` begins.
pub(super) fn parse(der: &[u8]) -> Vec<Any<'_>> {
    Any::from_der(der).map(|(_, value)| members(&value)).unwrap_or_default()
}

/// The dotted name in an AlgorithmIdentifier.
pub(super) fn algorithm(identifier: &Any) -> Option<String> {
    Some(members(identifier).first()?.as_oid().ok()?.to_id_string())
}

pub(super) const NULL: u8 = 0x05;
pub(super) const BMP_STRING: u8 = 0x1e;
pub(super) const SEQUENCE: u8 = 0x30;
pub(super) const SET: u8 = 0x31;
pub(super) const EXPLICIT: u8 = 0xa0;

pub(super) fn value(tag: u8, content: &[u8]) -> Vec<u8> {
    let digits: Vec<_> = content.len().to_be_bytes().into_iter().skip_while(|byte| *byte == 0).collect();
    match u8::try_from(content.len()) {
        Ok(length @ ..0x80) => [&[tag, length], content].concat(),
        _ => [&[tag, 0x80 | digits.len() as u8], &digits[..], content].concat(),
    }
}

pub(super) fn sequence(members: &[Vec<u8>]) -> Vec<u8> {
    value(SEQUENCE, &members.concat())
}

pub(super) fn octets(bytes: &[u8]) -> Vec<u8> {
    value(0x04, bytes)
}

/// For a number below 128.
pub(super) fn integer(number: u8) -> Vec<u8> {
    value(0x02, &[number])
}

pub(super) fn oid(arcs: &[u64]) -> Vec<u8> {
    value(0x06, Oid::from(arcs).as_ref().map_or(&[], Oid::as_bytes))
}
