//! The fields of a certificate, with nothing missing, added or of another type.

use crate::certs::der::{BMP_STRING, EXPLICIT, NULL, SEQUENCE, SET};

pub const BOOLEAN: u8 = 0x01;
pub const INTEGER: u8 = 0x02;
pub const BITS: u8 = 0x03;
pub const OCTETS: u8 = 0x04;
pub const OID: u8 = 0x06;
pub const UTC_TIME: u8 = 0x17;
pub const GENERALIZED_TIME: u8 = 0x18;
const UTF8_STRING: u8 = 0x0c;
const UNIVERSAL_STRING: u8 = 0x1c;
/// Numeric, printable, Teletex and IA5 strings, whose characters nobody checks.
const PLAIN_STRINGS: [u8; 4] = [0x12, 0x13, 0x14, 0x16];
const EXTENSIONS: u8 = 0xa3;
/// Stands for bytes that are no value. No pattern has this tag.
const DAMAGED: u8 = 0xff;
const DEEPEST: usize = 12;

/// A tag and its content.
pub type Field<'a> = (u8, &'a [u8]);

pub struct Certificate<'a> {
    pub der: &'a [u8],
    /// 2 stands for version 3.
    pub version: &'a [u8],
    /// Inside the signed part, and outside it.
    pub algorithms: [Algorithm<'a>; 2],
    pub issuer: &'a [u8],
    pub subject: &'a [u8],
    pub validity: [Field<'a>; 2],
    pub key_algorithm: Algorithm<'a>,
    /// With the count of unused bits in front.
    pub key: &'a [u8],
    pub has_unique_ids: bool,
    pub extensions: Option<Vec<Extension<'a>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Algorithm<'a> {
    pub id: &'a [u8],
    /// `None` for NULL too.
    pub parameters: Option<Field<'a>>,
}

pub struct Extension<'a> {
    pub id: &'a [u8],
    pub is_critical: bool,
    pub value: &'a [u8],
}

impl<'a> Certificate<'a> {
    pub fn read(der: &'a [u8]) -> Option<Self> {
        let whole = only(SEQUENCE, der).filter(|_| is_sound(der))?;
        let [(SEQUENCE, signed), outer, (BITS, _)] = fields(whole)[..] else { return None };
        let signed = fields(signed);
        let (version, signed) = match &signed[..] {
            [(EXPLICIT, version), rest @ ..] => (only(INTEGER, version)?, rest),
            rest => (&[0][..], rest),
        };
        let (&required, optional) = signed.split_first_chunk()?;
        let [(INTEGER, _), inner, (SEQUENCE, issuer), (SEQUENCE, validity), (SEQUENCE, subject), (SEQUENCE, key)] =
            required
        else {
            return None;
        };
        let (unique_ids, extensions) = match optional {
            [ids @ .., (EXTENSIONS, list)] => (ids, Some(fields(only(SEQUENCE, list)?))),
            ids => (ids, None),
        };
        let [key_algorithm, (BITS, key)] = fields(key)[..] else { return None };
        let certificate = Self {
            der,
            version,
            algorithms: [Algorithm::read(inner)?, Algorithm::read(outer)?],
            issuer,
            subject,
            validity: fields(validity).try_into().ok()?,
            key_algorithm: Algorithm::read(key_algorithm)?,
            key,
            has_unique_ids: !unique_ids.is_empty(),
            extensions: match extensions {
                Some(list) => Some(list.into_iter().map(Extension::read).collect::<Option<_>>()?),
                None => None,
            },
        };
        let is_whole = is_name(issuer)
            && is_name(subject)
            && certificate.validity.iter().all(|time| matches!(time, (UTC_TIME | GENERALIZED_TIME, _)))
            && matches!(unique_ids, [] | [(0x81 | 0x82, _)] | [(0x81, _), (0x82, _)])
            && unique_ids.iter().all(|(_, bits)| is_value((BITS, bits)));
        is_whole.then_some(certificate)
    }
}

impl<'a> Algorithm<'a> {
    pub fn read((tag, content): Field<'a>) -> Option<Self> {
        match (tag, &fields(content)[..]) {
            (SEQUENCE, &[(OID, id)] | &[(OID, id), (NULL, _)]) => Some(Self { id, parameters: None }),
            (SEQUENCE, &[(OID, id), parameters]) => Some(Self { id, parameters: Some(parameters) }),
            _ => None,
        }
    }
}

impl<'a> Extension<'a> {
    fn read((tag, content): Field<'a>) -> Option<Self> {
        let (id, is_critical, value) = match (tag, &fields(content)[..]) {
            (SEQUENCE, &[(OID, id), (OCTETS, value)]) => (id, false, value),
            (SEQUENCE, &[(OID, id), (BOOLEAN, flag), (OCTETS, value)]) => (id, flag != [0], value),
            _ => return None,
        };
        Some(Self { id, is_critical, value })
    }
}

pub fn is_name(name: &[u8]) -> bool {
    let is_text =
        |tag| PLAIN_STRINGS.contains(&tag) || [UTF8_STRING, BMP_STRING, UNIVERSAL_STRING, BITS].contains(&tag);
    let is_attribute = |it: &[u8]| matches!(fields(it)[..], [(OID, _), (tag, _)] if is_text(tag));
    each(SET, name, |part| each(SEQUENCE, part, is_attribute))
}

/// The values in `bytes`, one after the other.
pub fn fields(mut bytes: &[u8]) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let (field, rest) = split(bytes).unwrap_or(((DAMAGED, bytes), &[]));
        fields.push(field);
        bytes = rest;
    }
    fields
}

fn split(bytes: &[u8]) -> Option<(Field<'_>, &[u8])> {
    let (&[tag, first], rest) = bytes.split_first_chunk()?;
    let (length, rest) = match first {
        0..=0x7f => (first.into(), rest),
        0x81..=0x84 => {
            let (digits, rest) = rest.split_at_checked(usize::from(first - 0x80))?;
            (digits.iter().fold(0, |length, digit| length << 8 | usize::from(*digit)), rest)
        }
        _ => return None,
    };
    let (content, rest) = rest.split_at_checked(length)?;
    Some(((tag, content), rest))
}

/// The content of the one value in `bytes`, if it has this tag.
pub fn only(tag: u8, bytes: &[u8]) -> Option<&[u8]> {
    split(bytes).filter(|((found, _), rest)| *found == tag && rest.is_empty()).map(|((_, content), _)| content)
}

/// Whether all values in `bytes` have this tag, and a content that passes.
pub fn each(tag: u8, bytes: &[u8], passes: impl Fn(&[u8]) -> bool) -> bool {
    fields(bytes).into_iter().all(|(found, content)| found == tag && passes(content))
}

/// Whether each value, at any depth, is what its tag says.
fn is_sound(bytes: &[u8]) -> bool {
    throughout(bytes, DEEPEST, &|bytes| fields(bytes).into_iter().all(is_value))
}

/// The same, with each length in its shortest form.
pub fn is_der(bytes: &[u8]) -> bool {
    let size = |(_, content): Field| match content.len() {
        length @ ..0x80 => 2 + length,
        length => 3 + length.ilog(256) as usize + length,
    };
    is_sound(bytes)
        && throughout(bytes, DEEPEST, &|bytes| fields(bytes).into_iter().map(size).sum::<usize>() == bytes.len())
}

/// OpenSSL refuses a number with a needless first byte and, in its later releases, a time that is too short.
pub fn has_lax_value(bytes: &[u8]) -> bool {
    let is_lax = |field: Field| match field {
        (INTEGER, number) => matches!(number, [0, ..0x80, ..] | [0xff, 0x80..=0xff, ..]),
        (UTC_TIME, time) => time.len() < 13,
        (GENERALIZED_TIME, time) => time.len() < 15,
        _ => false,
    };
    !throughout(bytes, DEEPEST, &|bytes| !fields(bytes).into_iter().any(is_lax))
}

fn throughout(bytes: &[u8], depth: usize, passes: &impl Fn(&[u8]) -> bool) -> bool {
    let mut nested = fields(bytes).into_iter().filter(|(tag, _)| tag & 0x20 != 0);
    depth > 0 && passes(bytes) && nested.all(|(_, content)| throughout(content, depth - 1, passes))
}

fn is_value((tag, content): Field) -> bool {
    let is_text_of = |width: usize| {
        let is_character =
            |unit: &[u8]| char::from_u32(unit.iter().fold(0, |all, it| all << 8 | u32::from(*it))).is_some();
        content.len().is_multiple_of(width) && content.chunks(width).all(is_character)
    };
    match tag {
        BOOLEAN => content.len() == 1,
        INTEGER => !content.is_empty(),
        BITS => matches!(content, [0] | [0..8, _, ..]),
        NULL => content.is_empty(),
        OID => {
            let mut arcs = content.split_inclusive(|byte| *byte < 0x80);
            (1..=4096).contains(&content.len())
                && arcs.all(|arc| matches!(arc, [.., ..0x80]) && !arc.starts_with(&[0x80]))
        }
        UTF8_STRING => str::from_utf8(content).is_ok(),
        BMP_STRING => is_text_of(2),
        UNIVERSAL_STRING => is_text_of(4),
        _ => matches!(tag, OCTETS | 0x12..=0x1b | SEQUENCE | SET | 0x80..=0x88 | 0xa0..=0xa8),
    }
}
