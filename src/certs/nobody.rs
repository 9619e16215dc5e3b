//! A root that has signed nothing and never can, for a store that must not be empty.

use super::der::{SET, integer, oid, sequence, value};

const COMMON_NAME: &[u64] = &[2, 5, 4, 3];
const ECDSA_WITH_SHA256: &[u64] = &[1, 2, 840, 10045, 4, 3, 2];
const EC_KEY: &[u64] = &[1, 2, 840, 10045, 2, 1];
const P256: &[u64] = &[1, 2, 840, 10045, 3, 1, 7];
const BIT_STRING: u8 = 0x03;
const UTF8_STRING: u8 = 0x0c;
const UTC_TIME: u8 = 0x17;

/// Of the point on P-256 whose x is 0. Finding the private key of a point that was picked so means breaking the curve.
const Y: [u128; 2] = [0x66485c780e2f83d72433bd5d84a06bb6, 0x541c2af31dae871728bf856a174f93f4];

/// Its own signature is void, and Java does not check that of a root.
pub(super) fn root_of_nobody() -> Vec<u8> {
    let bits = |bytes: &[u8]| value(BIT_STRING, &[&[0], bytes].concat());
    let name = sequence(&[value(SET, &sequence(&[oid(COMMON_NAME), value(UTF8_STRING, b"nobody")]))]);
    let validity = sequence(&[value(UTC_TIME, b"000101000000Z"), value(UTC_TIME, b"491231235959Z")]);
    let point = [&[4][..], &[0; 32], Y.map(u128::to_be_bytes).as_flattened()].concat();
    let key = sequence(&[sequence(&[oid(EC_KEY), oid(P256)]), bits(&point)]);
    let algorithm = sequence(&[oid(ECDSA_WITH_SHA256)]);
    let content = sequence(&[integer(1), algorithm.clone(), name.clone(), validity, name, key]);
    sequence(&[content, algorithm, bits(&sequence(&[integer(1), integer(1)]))])
}

#[cfg(test)]
mod tests {
    use ring::{agreement, rand::SystemRandom};
    use x509_parser::prelude::{FromDer, X509Certificate};

    #[test]
    fn it_is_a_certificate_whose_key_is_on_the_curve() {
        let der = super::root_of_nobody();
        let (_, root) = X509Certificate::from_der(&der).unwrap();
        let key = agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, &root.public_key().subject_public_key.data);
        let own = agreement::EphemeralPrivateKey::generate(&agreement::ECDH_P256, &SystemRandom::new()).unwrap();
        assert!(agreement::agree_ephemeral(own, &key, |_| ()).is_ok());
    }
}
