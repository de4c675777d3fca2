use super::*;

/// The test is async because the product opens and drops feeds inside a runtime.
#[tokio::test]
async fn a_name_holds_no_key() {
    for (source, name) in [
        ("/no/such/Bad hosts #2.txt", "Bad hosts #2.txt"),
        ("https://a.example/data/SECRET/online-valid.csv.gz", "a.example/online-valid.csv.gz"),
        ("https://a.example/recent.csv?auth-key=SECRET", "a.example/recent.csv"),
        ("HTTP://me:SECRET@a.example:81/csv_online/#AUTH-KEY=SECRET", "a.example/csv_online"),
        ("https://a.example/v2/files/exports/5ec2e7/recent.csv", "a.example/recent.csv"),
        ("https://a.example/v2/files/exports/5ec2e7/", "a.example"),
        ("https://a.example/feed/secret/", "a.example"),
        ("https://a.example/5ec2e7a90b.csv", "a.example"),
        ("https://a.example/feed.txt;key=secret", "a.example"),
        ("https://a.example", "a.example"),
    ] {
        let feed = open(source).unwrap();
        assert_eq!((feed.name(), feed.source()), (name, source));
        assert_eq!(feed.is_local(), source.starts_with('/'));
    }
}

#[test]
fn a_malformed_source_is_refused_without_being_quoted() {
    for (source, cause) in [
        ("", "must be a file's path"),
        ("ftp://a.example/SECRET", "must be a file's path"),
        ("a.example/feed.txt#Auth-Key=SECRET", "must be a file's path"),
        ("a.example/feed.txt?key=SECRET", "must be a file's path"),
        ("https://a.example:SECRET/", "invalid port"),
        ("https://a.example/#SECRET", "nothing after #"),
        ("https://a.example/#Token=SECRET", "nothing after #"),
        ("https://a.example/#Auth-Key=", "is empty"),
        ("https://a.example/#Auth-Key=SECRET%0A", "has a space"),
    ] {
        let SourceError(error) = open(source).err().unwrap();
        assert!(error.contains(cause) && !error.contains("SECRET"), "{source}: {error}");
    }
}
