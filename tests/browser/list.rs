//! The list of links: its shortcuts and menus, the bin, and tags.

use fantoccini::key::Key;

use crate::harness::*;

#[tokio::test]
async fn links_are_archived_deleted_and_brought_back_by_keyboard() {
    let program = Program::new();
    let server = program.serve(&[]);
    server.create_many(28).await;
    for alias in ["second", "first"] {
        server.create(json!({ "custom_alias": alias, "tags": [alias], "title": alias })).await;
    }
    Browser::run(async |browser| {
        let leave_by_key = async |keys: &str| browser.leave_by(browser.press(keys)).await;
        browser.set_up(&server).await;
        browser.emulate_phone().await;
        let bottom = browser
            .script("return document.querySelector('.links li').getBoundingClientRect().bottom")
            .await;
        assert!(bottom.as_f64().unwrap() < 550.0, "a phone's first screen ends before {bottom}");
        browser.click(".opens-settings").await;
        browser.click("#settings p").await;
        browser.press(&Key::Escape).await;
        browser.emulate_desktop().await;

        browser.open(&server, "").await;
        assert_eq!(browser.text("[data-total]").await, "30 links");
        browser.press(&format!("{}?", char::from(Key::Escape))).await;
        browser.inspect("shortcuts").await;
        browser.press(&format!("{}jjkc", char::from(Key::Escape))).await;
        browser.shows("#announcer", "Copied").await;
        assert_eq!(browser.clipboard().await, format!("{}/first", server.base));
        leave_by_key("a").await;
        // The focus has moved on to the next row.
        leave_by_key("#").await;
        server.visit("second").await.expect(410);
        browser.inspect("home-deleted").await;
        leave_by_key("z").await;
        assert_eq!(browser.text(".notice").await, "Restored 1 link.");
        leave_by_key("jd").await;
        assert_eq!(browser.value("[name=tags]").await, "second");

        browser.follow(".segments a[href*=archived]").await;
        browser.tab_to(".row-menu summary").await;
        browser.press(&Key::Enter).await;
        browser.inspect("home-menu").await;
        browser.tab_to("[value='unarchive first']").await;
        leave_by_key(&Key::Enter).await;

        browser.open(&server, "").await;
        browser.click("[data-ticks-all]").await;
        browser.click(".matching").await;
        browser.inspect("home-all-selected").await;
        browser.follow(".actions [value=delete]").await;
        assert_eq!(browser.text(".notice p").await, "Moved 30 links to the bin.");
        browser.follow(".segments a[href*=bin]").await;
        browser.inspect("bin").await;
        browser.follow(".links .name").await;
        browser.was_refused(410).await;
        browser.inspect("link-in-bin").await;
        browser.follow("[value=restore]").await;
        server.visit("first").await.leads_to(URL);

        browser.open(&server, "?view=bin").await;
        browser.click(".row-menu summary").await;
        browser.follow("[value='erase second']").await;
        browser.inspect("confirm-delete").await;
        browser.follow(".confirmation .danger").await;
        assert_eq!(browser.text(".notice").await, "Deleted 1 link for good.");
    })
    .await;
}

#[tokio::test]
async fn tags_are_coloured_and_merged() {
    let program = Program::new();
    let server = program.serve(&[]);
    let names = ["gray", "red", "orange", "yellow", "green", "teal", "blue", "purple", "pink"];
    server.create(json!({ "tags": names })).await;
    for name in names {
        server.patch(&format!("tags/{name}"), json!({ "color": name })).await.expect(200);
    }
    Browser::run(async |browser| {
        browser.set_up(&server).await;
        browser.follow("nav a[href$='/tags']").await;
        browser.inspect("tags").await;
        browser.tab_to(".tag-menu summary").await;
        browser.press(&Key::Enter).await;
        browser.tab_to("[type=radio]").await;
        browser.press(&Key::Right).await;
        browser.inspect("tags-edit").await;
        browser.leave_by(browser.press(&Key::Enter)).await;
        assert_eq!(browser.text(".tags h2.purple").await, "blue");

        browser.click(".tag-menu summary").await;
        browser.fill("#tag-1-name", "Red").await;
        browser.enter("#tag-1-name").await;
        browser.inspect("confirm-merge").await;
        browser.follow(".confirmation .primary").await;
        browser.click(".tag-menu summary").await;
        assert!(browser.confirm("[name=remove]").await.contains("gray"));
        assert_eq!(
            server.get("tags").await.each("tags", "name").join(" "),
            "green orange pink purple red teal yellow"
        );
    })
    .await;
}
