//! A client for a bucket, from its URL and the `AWS_*` variables.

use std::{sync::Arc, time::Duration};

use hopwell_core::InvalidValue;
use object_store::{
    BackoffConfig, Certificate, ClientOptions, ObjectStore, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey as Key},
    prefix::PrefixStore,
};

use super::{Access, Bucket, endpoint, region, token};
use crate::failure;

/// The time limit for one request, including its body.
const TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// These retries cover a dropped connection or a "slow down". Callers handle longer outages.
const RETRIES: RetryConfig = RetryConfig {
    max_retries: 3,
    retry_timeout: Duration::from_secs(15),
    backoff: BackoffConfig {
        init_backoff: Duration::from_millis(100),
        max_backoff: Duration::from_secs(2),
        base: 3.0,
    },
};

const ROLE_VARIABLES: [(&str, Key); 7] = [
    ("AWS_WEB_IDENTITY_TOKEN_FILE", Key::WebIdentityTokenFile),
    ("AWS_ROLE_ARN", Key::RoleArn),
    ("AWS_ROLE_SESSION_NAME", Key::RoleSessionName),
    ("AWS_ENDPOINT_URL_STS", Key::StsEndpoint),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", Key::ContainerCredentialsRelativeUri),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", Key::ContainerCredentialsFullUri),
    ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", Key::ContainerAuthorizationTokenFile),
];

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Bucket {
    pub fn open(&self, variables: Variables<'_>) -> Result<Arc<dyn ObjectStore>, String> {
        let set = |name: &str| Some(variables(name)?.trim().to_owned()).filter(|v| !v.is_empty());
        let builder = self.access.builder(&set).map_err(|refusal| refusal.0)?;
        let store = builder.with_bucket_name(&self.name).build();
        let store = store.map_err(|error| failure::cause(&error))?;
        Ok(Arc::new(PrefixStore::new(store, self.prefix.clone())))
    }
}

impl Access {
    fn builder(&self, variable: Variables<'_>) -> Result<AmazonS3Builder, InvalidValue> {
        let first = |names: [&str; 2]| names.into_iter().find_map(variable);
        let endpoint = (self.endpoint.clone())
            .or_else(|| first(["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]))
            .map(endpoint)
            .transpose()?;
        let region = self.region.clone().or_else(|| first(["AWS_REGION", "AWS_DEFAULT_REGION"]));
        let is_plain = endpoint.as_ref().is_some_and(|url| url.starts_with("http://"));

        let mut builder = AmazonS3Builder::new()
            .with_client_options(self.client_options(is_plain)?)
            .with_retry(RETRIES)
            // Not every S3-compatible server supports bulk deletes.
            .with_disable_bulk_delete(true);
        if let Some(endpoint) = endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        if let Some(name) = region {
            builder = builder.with_region(self::region(name)?);
        }
        if let Some(service) = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT") {
            builder = builder.with_metadata_endpoint(service.trim_end_matches('/'));
        }
        let credentials = self.credentials(variable)?.into_iter();
        Ok(credentials.fold(builder, |builder, (key, value)| builder.with_config(key, value)))
    }

    /// Requires a key unless `role` is set. Without a key, the library would silently query the
    /// instance metadata service.
    fn credentials(&self, variable: Variables<'_>) -> Result<Vec<(Key, String)>, InvalidValue> {
        if self.by_role {
            let set = |(name, key)| Some((key, variable(name)?));
            return Ok(ROLE_VARIABLES.into_iter().filter_map(set).collect());
        }
        if let Some((id, secret)) = self.key.clone() {
            return Ok(vec![(Key::AccessKeyId, id), (Key::SecretAccessKey, secret)]);
        }
        let checked = |name| variable(name).map(|text| token(name, text)).transpose();
        let key = checked("AWS_ACCESS_KEY_ID")?.zip(variable("AWS_SECRET_ACCESS_KEY"));
        let (id, secret) = key.ok_or_else(|| {
            InvalidValue::new(
                "it has no key; write s3://KEY:SECRET@BUCKET, or set AWS_ACCESS_KEY_ID and \
                 AWS_SECRET_ACCESS_KEY, or add ?role=true to use this machine's role",
            )
        })?;
        let token = checked("AWS_SESSION_TOKEN")?.map(|token| (Key::Token, token));
        Ok([(Key::AccessKeyId, id), (Key::SecretAccessKey, secret)]
            .into_iter()
            .chain(token)
            .collect())
    }

    fn client_options(&self, is_plain: bool) -> Result<ClientOptions, InvalidValue> {
        let options = ClientOptions::new()
            .with_allow_http(is_plain)
            .with_connect_timeout(CONNECT_TIMEOUT)
            .with_timeout(self.timeout.unwrap_or(TIMEOUT));
        let Some(pem) = &self.authorities else { return Ok(options) };
        if is_plain {
            return Err(InvalidValue::new("tls_ca needs an https:// endpoint"));
        }
        let roots = Certificate::from_pem_bundle(pem.as_bytes())
            .map_err(|_| InvalidValue::new("the tls_ca file holds no PEM certificate"))?;
        let options = options.with_no_system_certificates(true);
        Ok(roots.into_iter().fold(options, ClientOptions::with_root_certificate))
    }
}
