//! Uploading images for QR codes, social cards and a domain's pages.

use std::fs;

use crate::harness::*;

#[tokio::test]
async fn a_logo_goes_on_qr_codes_cards_and_visitors_pages() {
    let program = Program::new();
    let server = program.serve(&[]);
    let [logo, text] = ["logo.png", "text.png"].map(|name| program.path(name));
    fs::write(&logo, png(120, 120)).and(fs::write(&text, "text")).unwrap();
    server.create(json!({ "custom_alias": "a", "password": "sesame" })).await;
    Browser::run(async |browser| {
        let upload = async |within: &str, file: &std::path::Path| {
            let chooser = browser.element(&format!("{within} [type=file]")).await;
            chooser.send_keys(file.to_str().unwrap()).await.unwrap();
        };
        browser.set_up(&server).await;
        browser.follow("nav a[href$='/branding']").await;
        upload("#qr", &text).await;
        browser.shows(".upload .error", "must be a PNG or a JPEG").await;
        browser.was_refused(400).await;
        upload("#qr", &logo).await;
        browser.element(".qr[src*=logo]").await;
        let set_color = async |color: &str| {
            let script = "const it = document.querySelector('#color'); it.value = arguments[0];
                          it.dispatchEvent(new Event('input', { bubbles: true }))";
            browser.execute(script, vec![json!(color)]).await.unwrap();
        };
        set_color("ffee00").await;
        browser.shows("[data-refusal]", "too little contrast").await;
        browser.was_refused(400).await;
        set_color("1a2b6c").await;
        browser.element(".qr[src*='color=1a2b6c']").await;
        browser.follow("#qr .primary").await;
        assert!(server.get("links/a/qr.svg").await.text.contains("#1a2b6c"));
        browser.inspect("branding").await;

        browser.open(&server, "links/a").await;
        browser.open_chip("card").await;
        upload("[data-chip=card]", &logo).await;
        browser.element(".card-preview img[src]").await;
        browser.inspect("builder-card").await;
        browser.enter("#long_url").await;
        let image = server.get("images").await.each("images", "url").remove(0);
        assert_eq!(server.get("links/a").await.json["card"]["image_url"], image);

        browser.open(&server, "domains").await;
        upload("section", &logo).await;
        browser.shows(".upload [role=status]", "Uploaded logo.png").await;
        browser.fill("#domain-1-brand_color", "#fc0").await;
        browser.fill("#domain-1-brand_name", "Acme").await;
        browser.enter("#domain-1-brand_name").await;
        browser.follow("a[href$='/sample']").await;
        assert_eq!(browser.text("header").await, "Acme");
        browser.goto(&format!("{}/a", server.base)).await.unwrap();
        assert_eq!(browser.script("return document.images[0].naturalWidth").await, 120);
        browser.inspect("password-branded").await;
    })
    .await;
}
