//! Roots that tools really write, and every small way to damage one. No loader looks at a root's signature.

use crate::certs::{
    der::{BMP_STRING, EXPLICIT, NULL, SEQUENCE, SET, integer, octets, oid, sequence, value},
    loader::Obstacle::{self, *},
};

const UTF8: u8 = 0x0c;
const EC: &[u64] = &[1, 2, 840, 10045, 2, 1];
const P256: &[u64] = &[1, 2, 840, 10045, 3, 1, 7];
const RSA: &[u64] = &[1, 2, 840, 113549, 1, 1, 1];
const PSS: &[u64] = &[1, 2, 840, 113549, 1, 1, 10];
/// The base point of P-256, which serves as a key.
const POINT: &[u8] = b"\x04\x6b\x17\xd1\xf2\xe1\x2c\x42\x47\xf8\xbc\xe6\xe5\x63\xa4\x40\xf2\x77\x03\x7d\x81\x2d\xeb\x33\xa0\
    \xf4\xa1\x39\x45\xd8\x98\xc2\x96\x4f\xe3\x42\xe2\xfe\x1a\x7f\x9b\x8e\xe7\xeb\x4a\x7c\x0f\x9e\x16\x2b\xce\x33\x57\x6b\x31\
    \x5e\xce\xcb\xb6\x40\x68\x37\xbf\x51\xf5";

/// Each field as DER.
struct Root {
    version: Vec<u8>,
    serial: Vec<u8>,
    algorithms: [Vec<u8>; 2],
    /// The issuer's, and the subject's.
    names: [Vec<u8>; 2],
    start: Vec<u8>,
    key: Vec<u8>,
    unique_ids: Vec<u8>,
    extensions: Vec<Vec<u8>>,
}

impl Root {
    fn with(change: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut root = Self {
            version: value(EXPLICIT, &integer(2)),
            serial: integer(1),
            algorithms: twice(sequence(&[oid(&[1, 2, 840, 10045, 4, 3, 2])])),
            names: twice(name(UTF8, b"root")),
            start: value(0x17, b"200101000000Z"),
            key: key(&[oid(EC), oid(P256)], POINT),
            unique_ids: Vec::new(),
            extensions: vec![critical(19, sequence(&[value(1, &[0xff]), integer(1)])), critical(15, value(3, &[1, 6]))],
        };
        change(&mut root);
        let Self { version, serial, algorithms: [inner, outer], names: [issuer, subject], start, key, .. } = root;
        let validity = sequence(&[start, value(0x18, b"21200101000000Z")]);
        let extensions = if root.extensions.is_empty() { Vec::new() } else { value(0xa3, &sequence(&root.extensions)) };
        let signed = sequence(&[version, serial, inner, issuer, validity, subject, key, root.unique_ids, extensions]);
        sequence(&[signed, outer, value(3, &[0, 1, 2])])
    }

    fn add(&mut self, number: u64, members: &[Vec<u8>]) {
        self.extensions.push(critical(number, sequence(members)));
    }

    fn exclude(&mut self, tag: u8, name: &[u8]) {
        self.add(30, &[value(0xa1, &sequence(&[value(tag, name)]))]);
    }

    fn leave_unnamed(&mut self, other_names: &[Vec<u8>]) {
        self.names[1] = sequence(&[]);
        self.add(17, other_names);
    }
}

fn twice(field: Vec<u8>) -> [Vec<u8>; 2] {
    [field.clone(), field]
}

fn name(tag: u8, text: &[u8]) -> Vec<u8> {
    sequence(&[value(SET, &sequence(&[oid(&[2, 5, 4, 3]), value(tag, text)]))])
}

fn key(algorithm: &[Vec<u8>], bytes: &[u8]) -> Vec<u8> {
    sequence(&[sequence(algorithm), value(3, &[&[0], bytes].concat())])
}

fn rsa(algorithm: &[Vec<u8>], bits: usize, exponent: &[u8]) -> Vec<u8> {
    key(algorithm, &sequence(&[value(2, &[vec![0], vec![0xc1; bits / 8]].concat()), value(2, exponent)]))
}

fn plain_rsa(bits: usize, exponent: &[u8]) -> Vec<u8> {
    rsa(&[oid(RSA), value(NULL, &[])], bits, exponent)
}

fn pss(hash: &[u64]) -> [Vec<u8>; 2] {
    let mask = sequence(&[oid(&[1, 2, 840, 113549, 1, 1, 8]), sequence(&[oid(hash)])]);
    [oid(PSS), sequence(&[value(0xa0, &sequence(&[oid(hash)])), value(0xa1, &mask), value(0xa2, &integer(32))])]
}

fn critical(number: u64, content: Vec<u8>) -> Vec<u8> {
    sequence(&[oid(&[2, 5, 29, number]), value(1, &[0xff]), octets(&content)])
}

fn optional(number: u64, content: Vec<u8>) -> Vec<u8> {
    sequence(&[oid(&[2, 5, 29, number]), octets(&content)])
}

pub fn all() -> Vec<(&'static str, Vec<u8>, Option<Obstacle>)> {
    const SHA256: &[u64] = &[2, 16, 840, 1, 101, 3, 4, 2, 1];
    const SPIFFE: &[u8] = b"spiffe://cluster.local/ns/shop/sa/web";
    type Row = (&'static str, fn(&mut Root), Option<Obstacle>);
    #[rustfmt::skip]
    let rows: [Row; _] = [
        ("plain", |_| {}, None),
        ("version 1", |it| (it.version, it.extensions) = (vec![], vec![]), None),
        ("a negative serial number", |it| it.serial = value(2, &[0x80; 21]), None),
        ("a time with an offset", |it| it.start = value(0x17, b"200101000000+0100"), None),
        ("unique identifiers", |it| it.unique_ids = [value(0x81, &[0, 1]), value(0x82, &[0, 2])].concat(), None),
        ("a name in UTF-16", |it| it.names = twice(name(BMP_STRING, b"\0a\0\xe9")), None),
        ("a name in Latin-1", |it| it.names = twice(name(0x14, b"caf\xe9")), None),
        ("a printable name that is not", |it| it.names = twice(name(0x13, b"a_b@c")), None),
        ("an empty common name", |it| it.names = twice(name(UTF8, b"")), None),
        ("RSA", |it| it.key = plain_rsa(512, &[3]), None),
        ("RSA with no sign byte", |it| it.key = key(&[oid(RSA)], &sequence(&[value(2, &[0xc1; 64]), integer(3)])), None),
        ("RSA-PSS", |it| (it.key, it.algorithms) = (rsa(&pss(SHA256), 1024, &[3]), twice(sequence(&pss(SHA256)))), None),
        ("DSA", |it| it.key = key(&[oid(&[1, 2, 840, 10040, 4, 1]), sequence(&[23, 11, 2].map(integer))], &integer(8)), None),
        ("Ed25519", |it| it.key = key(&[oid(&[1, 3, 101, 112])], &[1; 32]), None),
        ("Ed448", |it| it.key = key(&[oid(&[1, 3, 101, 113])], &[0; 57]), None),
        ("ML-DSA", |it| it.key = key(&[oid(&[2, 16, 840, 1, 101, 3, 4, 3, 17])], &[1; 1312]), None),
        ("secp256k1", |it| it.key = key(&[oid(EC), oid(&[1, 3, 132, 0, 10])], POINT), None),
        ("Brainpool", |it| it.key = key(&[oid(EC), oid(&[1, 3, 36, 3, 3, 2, 8, 1, 1, 7])], POINT), None),
        ("GOST", |it| it.key = key(&[oid(&[1, 2, 643, 7, 1, 1, 1, 1]), sequence(&[oid(P256)])], &[1; 66]), None),
        ("NULL in one algorithm only", |it| it.algorithms = [vec![oid(RSA)], vec![oid(RSA), value(NULL, &[])]].map(|it| sequence(&it)), None),
        ("an unknown critical extension", |it| it.extensions.push(critical(99, vec![1])), None),
        ("a damaged extension that is not critical", |it| it.extensions.push(optional(30, vec![1])), None),
        ("critical key identifiers", |it| { it.extensions.push(critical(14, octets(&[1]))); it.add(35, &[value(0x80, &[1])]) }, None),
        ("critical usages", |it| it.add(37, &[oid(&[1, 3, 6, 1, 5, 5, 7, 3, 1])]), None),
        ("critical policies", |it| it.add(32, &[sequence(&[oid(P256), sequence(&[sequence(&[oid(EC), value(0x16, b"a")])])])]), None),
        ("mapped policies", |it| it.add(33, &[sequence(&[oid(EC), oid(P256)])]), None),
        ("limits on policies", |it| { it.add(36, &[value(0x80, &[0]), value(0x81, &[1])]); it.extensions.push(critical(54, integer(0))) }, None),
        ("a constraint on subdomains", |it| it.exclude(0x82, b".example.com"), None),
        ("a constraint on all hosts", |it| it.exclude(0x82, b""), None),
        ("a constraint on addresses", |it| it.exclude(0x81, b".example.com"), None),
        ("a constraint on URIs", |it| it.exclude(0x86, b".example.com"), None),
        ("a constraint on networks", |it| it.exclude(0x87, &[0; 8]), None),
        ("a constraint on subjects", |it| it.exclude(0xa4, &name(UTF8, b"a")), None),
        ("a constraint on accounts", |it| it.exclude(0xa0, &[oid(EC), value(EXPLICIT, &value(UTF8, b"a"))].concat()), None),
        ("no subject, under a named issuer", |it| it.leave_unnamed(&[value(0x82, b"*.a"), value(0x86, SPIFFE)]), None),

        ("self-signed with no subject", |it| { it.leave_unnamed(&[value(0x82, b"a")]); it.names[0] = sequence(&[]) }, Some(EmptyName)),
        ("no subject and no other name", |it| it.names[1] = sequence(&[]), Some(EmptyName)),
        ("explicit curve parameters", |it| it.key = key(&[oid(EC), sequence(&[integer(1)])], POINT), Some(Key)),
        ("a compressed point", |it| it.key = key(&[oid(EC), oid(P256)], &[&[3], &POINT[1..33]].concat()), Some(Key)),
        ("SM2", |it| it.key = key(&[oid(EC), oid(&[1, 2, 156, 10197, 1, 301])], POINT), Some(Key)),
        ("RSA with 384 bits", |it| it.key = plain_rsa(384, &[3]), Some(Key)),
        ("RSA with 16,392 bits", |it| it.key = plain_rsa(16392, &[3]), Some(Key)),
        ("RSA with the exponent 1", |it| it.key = plain_rsa(2048, &[1]), Some(Key)),
        ("RSA with a long exponent", |it| it.key = plain_rsa(4096, &[1; 9]), Some(Key)),
        ("a short Ed25519 key", |it| it.key = key(&[oid(&[1, 3, 101, 112])], &[1; 31]), Some(Key)),
        ("RSA-PSS with MD5", |it| it.algorithms = twice(sequence(&pss(&[1, 2, 840, 113549, 2, 5]))), Some(Algorithm)),
        ("two signature algorithms", |it| it.algorithms[0] = sequence(&[oid(RSA)]), Some(Algorithm)),
        ("basic constraints twice", |it| it.extensions.push(it.extensions[0].clone()), Some(RepeatedExtension)),
        ("a constraint on all addresses", |it| it.exclude(0x81, b""), Some(CriticalExtension)),
        ("a constraint on all URIs", |it| it.exclude(0x86, b""), Some(CriticalExtension)),
        ("a constraint with a scheme", |it| it.exclude(0x86, b"spiffe://a"), Some(CriticalExtension)),
        ("a critical URI with no scheme", |it| it.leave_unnamed(&[value(0x86, b"a/b")]), Some(CriticalExtension)),
        ("extensions in version 1", |it| it.version = vec![], Some(Encoding)),
        ("version 4", |it| it.version = value(EXPLICIT, &integer(3)), Some(Encoding)),
        ("a padded length", |it| it.serial = vec![2, 0x81, 1, 1], Some(Encoding)),

        ("a padded serial number", |it| it.serial = value(2, &[0, 1]), Some(LaxValue)),
        ("a time without seconds", |it| it.start = value(0x17, b"2001010000Z"), Some(LaxValue)),

        ("a name that is not UTF-8", |it| it.names = twice(name(UTF8, b"caf\xe9")), Some(Malformed)),
        ("a number for a name", |it| it.names = twice(name(2, &[1])), Some(Malformed)),
        ("a field too many", |it| it.start = [it.start.clone(), it.start.clone()].concat(), Some(Malformed)),
    ];
    rows.into_iter().map(|(title, change, obstacle)| (title, Root::with(change), obstacle)).collect()
}

/// Each way to change one of the values in `bytes`, at any depth.
pub fn damaged(bytes: &[u8]) -> Vec<Vec<u8>> {
    use x509_parser::asn1_rs::{Any, FromDer};
    let Ok((rest, first)) = Any::from_der(bytes) else { return Vec::new() };
    let (own, tag, content) = (&bytes[..bytes.len() - rest.len()], bytes[0], first.data);
    let mut contents =
        vec![vec![], [&[0], content].concat(), [content, &[0x80]].concat(), [content, b"\x05\0"].concat()];
    if tag & 0x20 != 0 || tag == 0x04 {
        contents.extend(damaged(content));
    }
    if let (0x03, [0, inner @ ..]) = (tag, content)
        && inner.first() == Some(&SEQUENCE)
    {
        contents.extend(damaged(inner).into_iter().map(|it| [vec![0], it].concat()));
    }
    if tag & 0x20 == 0 && !content.is_empty() {
        for (at, mask) in
            [0, content.len() / 2, content.len() - 1].into_iter().flat_map(|at| [1, 8, 0x80].map(|it| (at, it)))
        {
            contents.push(content.to_vec());
            contents.last_mut().unwrap()[at] ^= mask;
        }
    }
    let tags = [tag ^ 1, tag ^ 2, tag ^ 0x20, tag ^ 0x40, tag ^ 0x80, 0x04, 0x1a, 0x1c, BMP_STRING];
    let padded = [&[tag, 0x83, 0], &u16::try_from(content.len()).unwrap().to_be_bytes()[..], content].concat();
    let replacements = (contents.iter().map(|it| value(tag, it))).chain(tags.map(|tag| value(tag, content))).chain([
        Vec::new(),
        own.repeat(2),
        padded,
    ]);
    let later = damaged(rest).into_iter().map(|rest| [own, &rest].concat());
    replacements.map(|it| [&it, rest].concat()).chain(later).collect()
}
