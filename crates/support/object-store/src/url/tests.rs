use std::fs;

use object_store::ObjectStoreExt;

use super::*;

fn url(text: &str) -> ObjectsUrl {
    text.parse().unwrap()
}

#[test]
fn it_is_shown_without_its_key_and_options() {
    for (text, shown) in [
        ("clicks", "clicks"),
        ("/var/a:b%20c", "/var/a:b%20c"),
        ("file:///var/my%20clicks", "/var/my clicks"),
        ("file://localhost/var/clicks", "/var/clicks"),
        ("s3://bucket", "s3://bucket"),
        ("S3://bucket/a/b/?region=eu-west-1&role=true&timeout=5m", "s3://bucket/a/b"),
        ("s3://KEY:hush/+hush@bucket/a%40b?endpoint=http://127.0.0.1:9000/", "s3://bucket/a@b"),
    ] {
        assert_eq!([url(text).to_string(), format!("{:?}", url(text))], [shown, shown]);
    }
}

#[test]
fn a_refusal_says_why_and_repeats_no_secret() {
    for (text, why) in [
        ("", "give a directory"),
        ("s3:/KEY:hush@bucket", "give a directory"),
        ("gs://KEY:hush@bucket", "give a directory"),
        ("file://clicks", "three slashes"),
        ("file:///clicks?region=x", "no options"),
        ("s3://", "a host"),
        ("s3://KEY:hush/hush", "a port"),
        ("s3://KEY:12/hush", "?endpoint="),
        ("s3://KEY:12?hush=hush@bucket", "?endpoint="),
        ("s3://hush@bucket", "KEY:SECRET@"),
        ("s3://K%0AEY:hush@bucket", "its key has"),
        ("s3://KEY:hush@bucket/a//b", "its prefix"),
        ("s3://KEY:hush@bucket/../b", "its prefix"),
        ("s3://KEY:hush@bucket?role=true", "not both"),
        ("s3://KEY:hush@bucket?regoin=x", "no option \"regoin\""),
        ("s3://bucket?region=a.b/", "a region is"),
        ("s3://bucket?endpoint=localhost:9000", "an endpoint is"),
        ("s3://bucket?endpoint=https://KEY:hush@localhost", "an endpoint is"),
        ("s3://bucket?timeout=0s", "its timeout"),
        ("s3://bucket?tls_ca=missing.pem", "cannot read missing.pem"),
        ("s3://bucket?tls_ca=Cargo.toml", "no PEM certificate"),
    ] {
        let refusal = text.parse::<ObjectsUrl>().unwrap_err().0;
        assert!(refusal.contains(why) && !refusal.contains("hush"), "{text}: {refusal}");
    }
}

#[test]
fn a_name_splits_off_a_prefix() {
    let split = |text| url(text).split_name().map(|(rest, name)| format!("{rest} {name}"));
    assert_eq!(split("s3://bucket/a/b.tar").unwrap(), "s3://bucket/a b.tar");
    assert_eq!(split("s3://bucket/b.tar").unwrap(), "s3://bucket b.tar");
    assert_eq!(split("s3://bucket/"), None);
}

#[test]
fn only_a_bare_url_in_the_same_bucket_borrows_a_key() {
    let access = |url: ObjectsUrl| match url.0 {
        Location::Bucket(bucket) => bucket.access,
        Location::Directory(_) => unreachable!(),
    };
    let whole = url("s3://KEY:hush@bucket/a?region=here");
    assert!(access(url("s3://bucket/b").completed_by(&whole)) == access(whole.clone()));
    for text in ["s3://other/a", "s3://bucket/a?endpoint=http://127.0.0.1:9000"] {
        assert!(access(url(text).completed_by(&whole)) == access(url(text)), "{text}");
    }
}

#[tokio::test]
async fn a_directory_is_created_private() {
    let parent = tempfile::tempdir().unwrap();
    let dir = parent.path().join("new/clicks");
    let objects = url(dir.to_str().unwrap()).open().unwrap();
    objects.store.put(&"a/b".into(), "text".into()).await.unwrap();
    assert_eq!(fs::read_to_string(dir.join("a/b")).unwrap(), "text");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&dir.metadata().unwrap()) & 0o777, 0o700);

    let refusal = url(dir.join("a/b").to_str().unwrap()).open().err().unwrap().to_string();
    assert!(refusal.ends_with("b: it is not a directory"), "{refusal}");
}
