use super::*;

#[tokio::test]
async fn a_sale_is_reported_listed_compared_and_shared_from_the_command_line() {
    let program = Program::new();
    let server = program.serve(&[]);
    let program = program.env("HOPWELL_SERVER", &server.base).env("HOPWELL_KEY", &server.key);
    let run = |line: &str| program.run(&Vec::from_iter(line.split(' ')));
    run("shorten example.com --alias=shop --tag=spring --track-conversions");
    run("shorten example.org --alias=other");
    let click = token(&server, "shop", "https://t.co/").await;
    assert!(
        run(&format!("convert {click} sale --id=1 --value=1999 --currency=EUR")).contains("/shop")
    );
    assert!(run(&format!("convert {click} sale --id=1")).contains("reported before"));
    eventually("the click is listed", async || {
        run("clicks shop -f referrer_site=x").contains("t.co")
    })
    .await;

    let report = run("stats shop --compare");
    assert!(
        report.contains("Clicks    1 (from 0)")
            && report.contains("100.00% of clicks: 1 × sale, 19.99 EUR"),
        "{report}"
    );
    let table = run("stats other --tag=spring");
    let rows = Vec::from_iter(
        table.lines().skip(1).map(|line| Vec::from_iter(line.split_whitespace().take(3)).join(" ")),
    );
    assert_eq!(rows, ["other 0 0", "tag spring 1"]);

    let url = run("shares create --tag=spring --expires=1d");
    let path = url.split_once("/-/").unwrap().1;
    Session::guest(&server).get(path).await.shows(200, "19.99 EUR");
    assert!(run("shares create shop --password=sesame").contains("/-/shared/"));
    let list = run("shares");
    let id = list.lines().find(|line| line.ends_with(&url)).unwrap().split(' ').next().unwrap();
    assert_eq!(run(&format!("shares revoke {id}")).lines().count(), 2);
    Session::guest(&server).get(path).await.expect(404);
}
