//! The TLS handshake, and the choice of a certificate and a protocol.

use std::{collections::HashMap, fmt, sync::Arc};

use hopwell_core::certificate::{Certificate, KeyPair, Proof};
use hopwell_service::certificates::Certificates;
use parking_lot::RwLock;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs::{self, Ticketer, sign::any_supported_type},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, NoServerSessionStorage, ResolvesServerCert},
    sign::CertifiedKey,
};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::io::InspectReader;

use super::{
    connection::{Connection, close},
    http1, http2,
    socket::{MAX_HEAD_BYTES, Transport},
};

const HTTP_2: &[u8] = b"h2";
const ACME: &[u8] = b"acme-tls/1";

/// The memory of a session's keys and buffers.
const SESSION_BYTES: usize = 12 * 1024;
/// How much more memory a visitor's connection takes than one over plain HTTP/1.
pub(super) const USUAL_BYTES: usize = SESSION_BYTES + http2::CONNECTION_BYTES;
/// A browser's handshake and first request fit into the buffers that a session starts with.
const USUAL_INPUT: usize = 8 * 1024;
/// TLS can hold an unfinished message of this size, and HTTP/2 an unfinished head.
const MAX_BUFFERED_INPUT: usize = 64 * 1024 + MAX_HEAD_BYTES;
const MAX_BUFFERED_OUTPUT: usize = 16 * 1024;

pub(super) fn acceptor(certificates: Arc<Certificates>) -> Result<TlsAcceptor, rustls::Error> {
    let resolver = Resolver { certificates, parsed: RwLock::default() };
    let mut config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(resolver));
    config.alpn_protocols = [HTTP_2, b"http/1.1", b"http/1.0", ACME].map(Vec::from).into();
    // The client keeps the ticket for resuming a session, so the server keeps nothing for a visitor.
    config.session_storage = Arc::new(NoServerSessionStorage {});
    (config.ticketer, config.send_tls13_tickets) = (Ticketer::new()?, 1);
    Ok(Arc::new(config).into())
}

pub(super) async fn serve(
    acceptor: &TlsAcceptor,
    stream: impl Transport + Unpin,
    connection: Connection<'_>,
) {
    let Connection { slot, app, stopping, .. } = connection;
    let (mut charge, mut received) = (slot.charge(SESSION_BYTES), 0_usize);
    // The libraries do not tell how much they have buffered, but it is never more than has arrived.
    let stream = InspectReader::new(stream, move |input: &[u8]| {
        received = (received + input.len()).min(MAX_BUFFERED_INPUT);
        if received > USUAL_INPUT {
            charge.raise_to(SESSION_BYTES + MAX_BUFFERED_OUTPUT + received.next_power_of_two());
        }
    });
    let handshake =
        acceptor.accept_with(stream, |session| session.set_buffer_limit(Some(MAX_BUFFERED_OUTPUT)));
    let handshake = timeout(app.limits.client_timeout, handshake);
    let Some(Ok(Ok(stream))) = stopping.run_until_cancelled(handshake).await else {
        app.metrics.handshakes_failed.inc();
        return;
    };
    match stream.get_ref().1.alpn_protocol() {
        Some(HTTP_2) => Box::pin(http2::serve(stream, connection)).await,
        Some(ACME) => close(stream, None).await,
        _ => http1::serve(stream, connection).await,
    }
}

struct Resolver {
    certificates: Arc<Certificates>,
    /// Keyed by a certificate's first name, so that a renewal replaces its predecessor.
    parsed: RwLock<HashMap<String, Parsed>>,
}

struct Parsed {
    from: Arc<Certificate>,
    key: Arc<CertifiedKey>,
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        if hello.alpn().is_some_and(|offered| offered.eq([ACME])) {
            let Proof::TlsAlpn(pair) = self.certificates.proof(hello.server_name())? else {
                return None;
            };
            return parse(&pair);
        }
        let from = self.certificates.for_name(hello.server_name())?;
        let name = from.names.first()?;
        if let Some(known) = self.parsed.read().get(name).filter(|it| Arc::ptr_eq(&it.from, &from))
        {
            return Some(known.key.clone());
        }
        let key = parse(&from.pair)?;
        self.parsed.write().insert(name.clone(), Parsed { from: from.clone(), key: key.clone() });
        Some(key)
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver").finish_non_exhaustive()
    }
}

/// rustls's own check of a pair is left out, because it rejects the extension of an ACME proof.
fn parse(KeyPair { chain, key }: &KeyPair) -> Option<Arc<CertifiedKey>> {
    let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<_, _>>().ok()?;
    let key = any_supported_type(&PrivateKeyDer::from_pem_slice(key.as_bytes()).ok()?).ok()?;
    Some(CertifiedKey::new(chain, key).into())
}
