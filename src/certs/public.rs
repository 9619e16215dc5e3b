//! The public roots that are built in.

use super::leaf::Authority;

/// Those that Mozilla trusts for servers.
pub fn mozilla_roots() -> impl Iterator<Item = Authority> {
    webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().filter_map(|der| Authority::from_der(der))
}
