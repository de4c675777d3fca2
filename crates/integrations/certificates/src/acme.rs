//! An ACME client (RFC 8555), with the challenges HTTP-01 and TLS-ALPN-01 (RFC 8737).

mod failure;
mod transport;

use std::{io, path::Path, time::Duration};

use async_trait::async_trait;
use hopwell_core::{
    InvalidValue,
    certificate::{Cause, Certificate, KeyPair, OrderFailure, Proof, Validation},
    ports::{CertificateAuthority, Order, RenewalAdvice},
};
use hopwell_server_url::http::root_cause;
use instant_acme::{
    Account, AuthorizationStatus, ChallengeHandle, ChallengeType, Error, Identifier, NewAccount,
    NewOrder, OrderStatus, RetryPolicy,
};
use jiff::Timestamp;
use rcgen::{
    CertificateParams, CertificateSigningRequest, CustomExtension, DistinguishedName,
    PKCS_ECDSA_P256_SHA256,
};
use reqwest::{Response, Url, header::DATE};
use tokio::time::timeout;
use transport::Transport;

use crate::x509;

const MAX_CALL: Duration = Duration::from_secs(240);
const POLLING: RetryPolicy = RetryPolicy::new().backoff(1.5).timeout(Duration::from_secs(90));

pub struct Acme {
    directory: String,
    contact: Option<String>,
    http: reqwest::Client,
}

impl Acme {
    /// `trusted` is a PEM file that replaces the system's root certificates. Nothing is contacted yet.
    pub fn new(
        directory: &Url,
        contact: Option<String>,
        trusted: Option<&Path>,
    ) -> Result<Self, InvalidValue> {
        let http = transport::client(directory, trusted)?;
        Ok(Self { directory: directory.to_string(), contact, http })
    }

    /// Returns the time on the authority's clock.
    pub async fn time(&self) -> io::Result<Timestamp> {
        let response =
            self.http.get(&self.directory).send().await.and_then(Response::error_for_status);
        let response = response.map_err(|error| io::Error::other(root_cause(error)))?;
        let date = response.headers().get(DATE).and_then(|date| date.to_str().ok());
        httpdate::parse_http_date(date.unwrap_or_default())?.try_into().map_err(io::Error::other)
    }

    /// Runs some requests, and explains their failure.
    async fn call<T, F: Future<Output = Result<T, Error>>>(
        &self,
        requests: impl FnOnce(Transport) -> F,
    ) -> Result<T, OrderFailure> {
        let transport = Transport::new(self.http.clone());
        let outcome = timeout(MAX_CALL, requests(transport.clone())).await;
        outcome.unwrap_or(Err(Error::Timeout(None))).map_err(|error| OrderFailure {
            retry_after: transport.retry_after(),
            ..failure::of(error)
        })
    }
}

#[async_trait]
impl CertificateAuthority for Acme {
    fn name(&self) -> &str {
        &self.directory
    }

    fn contact(&self) -> Option<&str> {
        self.contact.as_deref()
    }

    async fn register(&self) -> Result<Vec<u8>, OrderFailure> {
        let contact = self.contact.as_ref().map(|email| format!("mailto:{email}"));
        let contact = contact.as_deref();
        let new = NewAccount {
            contact: contact.as_slice(),
            terms_of_service_agreed: true,
            only_return_existing: false,
        };
        self.call(|transport| async {
            let builder = Account::builder_with_http(Box::new(transport));
            Ok(serde_json::to_vec(&builder.create(&new, self.directory.clone(), None).await?.1)?)
        })
        .await
    }

    async fn order(&self, account: &[u8], order: Order<'_>) -> Result<Certificate, OrderFailure> {
        let pair = self.call(|transport| obtain(transport, account, order)).await?;
        let certificate = x509::checked(pair).and_then(|it| match it.covers(order.host) {
            true => Ok(it),
            false => Err("the certificate is for another name"),
        });
        certificate.map_err(|fault| OrderFailure::new(Cause::Other, fault))
    }

    async fn renewal_advice(
        &self,
        account: &[u8],
        certificate: &Certificate,
    ) -> Result<Option<RenewalAdvice>, OrderFailure> {
        let Some(id) = x509::identifier(certificate) else { return Ok(None) };
        self.call(|transport| async {
            let (info, ask_again_after) =
                match sign_in(transport, account).await?.renewal_info(&id).await {
                    Err(Error::Unsupported(_)) => return Ok(None),
                    outcome => outcome?,
                };
            let [start, end] = [info.suggested_window.start, info.suggested_window.end]
                .map(|time| Timestamp::from_second(time.unix_timestamp()).ok());
            let window = start.zip(end).map(|(start, end)| start..end).filter(|it| !it.is_empty());
            Ok(Some(RenewalAdvice { window: window.ok_or("a renewal window")?, ask_again_after }))
        })
        .await
    }
}

async fn sign_in(transport: Transport, account: &[u8]) -> Result<Account, Error> {
    let credentials = serde_json::from_slice(account).or(Err(Error::KeyRejected))?;
    Account::builder_with_http(Box::new(transport)).from_credentials(credentials).await
}

async fn obtain(transport: Transport, account: &[u8], wanted: Order<'_>) -> Result<KeyPair, Error> {
    let mut order = place(&sign_in(transport, account).await?, wanted).await?;
    let mut authorizations = order.authorizations();
    while let Some(mut authorization) = authorizations.next().await.transpose()? {
        // The authority remembers a validation for some days.
        if authorization.status == AuthorizationStatus::Valid {
            continue;
        }
        let kind = match wanted.validation {
            Validation::Http => ChallengeType::Http01,
            Validation::TlsAlpn => ChallengeType::TlsAlpn01,
        };
        let mut challenge =
            authorization.challenge(kind).ok_or(Error::Unsupported("this kind of challenge"))?;
        let proof = proof(wanted, &challenge).map_err(|error| Error::Other(error.into()))?;
        wanted.proofs.publish(proof).await.map_err(|error| Error::Other(error.into()))?;
        challenge.set_ready().await?;
    }
    match order.poll_ready(&POLLING).await {
        Ok(OrderStatus::Ready) => {}
        Ok(_) => return Err(failed_challenge(&mut order).await.unwrap_or(failure::INVALID)),
        Err(error @ Error::Api(_)) => {
            return Err(failed_challenge(&mut order).await.unwrap_or(error));
        }
        Err(error) => return Err(error),
    }
    let (request, key) =
        signing_request(wanted.host).map_err(|error| Error::Other(error.into()))?;
    order.finalize_csr(request.der()).await?;
    Ok(KeyPair { chain: order.poll_certificate(&POLLING).await?, key: key.serialize_pem() })
}

/// The key is P-256, because rcgen's default of P-384 makes every handshake much dearer.
fn signing_request(
    host: &str,
) -> Result<(CertificateSigningRequest, rcgen::KeyPair), rcgen::Error> {
    let key = rcgen::KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
    let mut fields = CertificateParams::new([host.into()])?;
    // An authority refuses a common name that is not among the hosts, as rcgen's default is not.
    fields.distinguished_name = DistinguishedName::new();
    Ok((fields.serialize_request(&key)?, key))
}

/// A renewal that names its predecessor is exempt from rate limits. An authority may refuse the name,
/// for example if another account ordered that certificate, and then gets a plain order.
async fn place(account: &Account, wanted: Order<'_>) -> Result<instant_acme::Order, Error> {
    let names = [Identifier::Dns(wanted.host.into())];
    if let Some(id) = wanted.replaces.and_then(x509::identifier) {
        match account.new_order(&NewOrder::new(&names).replaces(id)).await {
            Err(Error::Api(problem)) if matches!(problem.status, Some(429 | 503)) => {
                return Err(problem.into());
            }
            Err(_) => {}
            placed => return placed,
        }
    }
    account.new_order(&NewOrder::new(&names)).await
}

/// An invalid order need not say why. The cause is in its challenge.
async fn failed_challenge(order: &mut instant_acme::Order) -> Option<Error> {
    let mut authorizations = order.authorizations();
    let mut authorization = authorizations.next().await?.ok()?;
    let challenges = &authorization.refresh().await.ok()?.challenges;
    challenges.iter().find_map(|challenge| challenge.error.clone()).map(Error::Api)
}

fn proof(order: Order, challenge: &ChallengeHandle) -> Result<Proof, rcgen::Error> {
    let authorization = challenge.key_authorization();
    if order.validation == Validation::Http {
        let (token, response) = (challenge.token.clone(), authorization.as_str().into());
        return Ok(Proof::Http { token, response });
    }
    let (mut fields, key) =
        (CertificateParams::new([order.host.into()])?, rcgen::KeyPair::generate()?);
    let digest = authorization.digest();
    fields.custom_extensions.push(CustomExtension::new_acme_identifier(digest.as_ref()));
    Ok(Proof::TlsAlpn(KeyPair { chain: fields.self_signed(&key)?.pem(), key: key.serialize_pem() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordered_key_is_p256() {
        let (_, key) = signing_request("sho.test").unwrap();
        assert_eq!(key.algorithm(), &PKCS_ECDSA_P256_SHA256);
    }
}
