//! Signs in, sends requests to one member, and moves on to the next when that one fails.

use std::{collections::VecDeque, time::Duration};

use hopwell_core::InvalidValue;
use reqwest::{
    Client, Url,
    header::{AUTHORIZATION, HeaderValue},
    redirect,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    EtcdUrl,
    failure::{Failure, Kind},
};

const TO_CONNECT: Duration = Duration::from_secs(2);
const TO_ANSWER: Duration = Duration::from_secs(3);
const MAX_SIGN_INS: u32 = 3;
/// Room for the largest value that etcd takes by default.
const MAX_ANSWER: usize = 4 << 20;

pub(super) struct Gateway {
    http: Client,
    /// The first is the one in use.
    members: VecDeque<Url>,
    credentials: Option<Value>,
    pass: Pass,
}

enum Pass {
    /// Not signed in, which is all that a client without credentials ever is.
    None,
    Token(HeaderValue),
    /// The cluster has authentication turned off.
    NotNeeded,
}

#[derive(Deserialize)]
struct SignedIn {
    token: String,
}

impl Gateway {
    pub fn new(url: &EtcdUrl) -> Result<Self, InvalidValue> {
        // A proxy or a redirect would carry the password to another host.
        let http = Client::builder().http1_only().no_proxy().redirect(redirect::Policy::none());
        let http = match &url.tls {
            Some(tls) => http.tls_backend_preconfigured(tls.client_config()?),
            // Otherwise a machine with no root certificates could not make a client at all.
            None => http.tls_certs_only([]),
        };
        let http = http.connect_timeout(TO_CONNECT).timeout(TO_ANSWER).build();
        let http = http.map_err(|error| InvalidValue(format!("it cannot be used: {error}")))?;
        let credentials = url.address.user.as_ref().zip(url.address.password.as_ref());
        let credentials =
            credentials.map(|(name, password)| json!({ "name": name, "password": password }));
        Ok(Self { http, members: url.members.clone().into(), credentials, pass: Pass::None })
    }

    /// For a request that is safe to repeat. The first member gets a second chance, since the
    /// connection that was kept to it may only have gone stale.
    pub async fn ask_any_member<T: DeserializeOwned>(
        &mut self,
        method: &str,
        request: &Value,
    ) -> Result<T, Failure> {
        for _ in 0..self.members.len() {
            match self.ask(method, request).await {
                Err(failure) if failure.kind == Kind::Member => {}
                answer => return answer,
            }
        }
        self.ask(method, request).await
    }

    /// Repeats the request only if it was refused for its token, and so had no effect.
    pub async fn ask<T: DeserializeOwned>(
        &mut self,
        method: &str,
        request: &Value,
    ) -> Result<T, Failure> {
        let mut sign_ins_left = if self.credentials.is_some() { MAX_SIGN_INS } else { 0 };
        loop {
            let answer = match self.sign_in().await {
                Ok(()) => self.post(method, request).await,
                Err(failure) => Err(failure),
            };
            let Err(failure) = &answer else { return answer };
            // Whatever the failure: a cluster that lost its data hangs on a token from before.
            self.pass = Pass::None;
            match failure.kind {
                Kind::Token if sign_ins_left > 1 => sign_ins_left -= 1,
                Kind::Member => {
                    self.members.rotate_left(1);
                    return answer;
                }
                _ => return answer,
            }
        }
    }

    async fn sign_in(&mut self) -> Result<(), Failure> {
        let (Pass::None, Some(credentials)) = (&self.pass, &self.credentials) else {
            return Ok(());
        };
        self.pass = match self.post("auth/authenticate", credentials).await {
            Ok(SignedIn { token }) => {
                let mut token =
                    HeaderValue::try_from(token).map_err(|_| Failure::strange_answer())?;
                token.set_sensitive(true);
                Pass::Token(token)
            }
            Err(failure) if failure.kind == Kind::AuthenticationIsOff => Pass::NotNeeded,
            Err(failure) => return Err(failure),
        };
        Ok(())
    }

    async fn post<T: DeserializeOwned>(&self, method: &str, body: &Value) -> Result<T, Failure> {
        let mut url = self.members[0].clone();
        url.set_path(&format!("v3/{method}"));
        // With this header a member that has no leader says so, where it would otherwise wait.
        let mut request = self.http.post(url).header("Grpc-Metadata-hasleader", "true").json(body);
        if let Pass::Token(token) = &self.pass {
            request = request.header(AUTHORIZATION, token);
        }
        let mut response = request.send().await?;
        let mut answer = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if answer.len() + chunk.len() > MAX_ANSWER {
                return Err(Failure::strange_answer());
            }
            answer.extend(chunk);
        }
        if !response.status().is_success() {
            return Err(Failure::from_answer(response.status(), &answer));
        }
        serde_json::from_slice(&answer).map_err(|_| Failure::strange_answer())
    }
}
