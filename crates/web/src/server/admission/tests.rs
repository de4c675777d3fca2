use std::{net::Ipv4Addr, thread};

use axum::{Router, body::Body, middleware, routing::get};
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use tower_service::Service;

use super::*;

fn thread_name() -> String {
    format!("{:?} ", thread::current().id())
}

/// Returns the threads on which a route's handler and the later chunks of its response run.
async fn threads_of(route: &str) -> String {
    let handler = async |request: Request| {
        let admission = Admission::of(request.extensions()).unwrap();
        admission.identify(Requester::Network(Ipv4Addr::LOCALHOST.into()), false).await.unwrap();
        let chunks = stream::iter([thread_name()]).chain(stream::once(async { thread_name() }));
        Body::from_stream(chunks.map(Ok::<_, axum::Error>))
    };
    let budgets = Arc::new(Budgets::new(&Default::default()));
    let mut router: Router = Router::new().route(route, get(handler)).layer(middleware::from_fn(
        move |client: Client, request: Request, next: Next| {
            admit(budgets.clone(), client, request, next)
        },
    ));
    let connection = Connections::new(1, 0, Default::default()).open(None);
    let address = Ipv4Addr::LOCALHOST.into();
    let request = Request::get(route)
        .extension(Client { address, limited_as: address, country: None, should_use_https: false })
        .extension(connection.slot.clone());
    let answer = router.call(request.body(Body::empty()).unwrap()).await.unwrap();
    String::from_utf8(answer.into_body().collect().await.unwrap().to_bytes().into()).unwrap()
}

#[tokio::test]
async fn only_heavy_work_leaves_the_runtimes_thread() {
    assert_eq!(threads_of("/api/v1/links/{code}").await, thread_name().repeat(2));
    for route in ["/api/v1/stats", "/api/v1/export", "/api/v1/links/{code}/qr.png", "/-/"] {
        let threads = threads_of(route).await;
        assert_eq!(threads.matches("ThreadId").count(), 2, "{route}");
        assert!(!threads.contains(&thread_name()), "{route}");
    }
}
