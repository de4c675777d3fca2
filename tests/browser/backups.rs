use crate::harness::*;

#[tokio::test]
async fn an_administrator_takes_a_backup() {
    let program = Program::new();
    let (off, on) = (program.serve(&["--data-dir=off"]), program.serve(&["--backup-dir=backups"]));
    Browser::run(async |browser| {
        browser.set_up(&off).await;
        browser.follow("nav a[href$='/domains']").await;
        browser.follow("nav a[href$='/backups']").await;
        browser.inspect("backups-off").await;

        browser.set_up(&on).await;
        browser.follow("nav a[href$='/domains']").await;
        browser.follow("nav a[href$='/backups']").await;
        assert!(browser.text("main form").await.contains("every day. The newest 7 are kept"));
        browser.follow("main form button").await;
        assert_eq!(browser.text(".notice").await, "The backup was taken.");
        assert_eq!(browser.count(".roster li").await, 2);
        browser.inspect("backups").await;
    })
    .await;
}
