//! Uploads, and the brand on a domain's pages.

use image::{ImageEncoder, RgbImage, codecs::jpeg::JpegEncoder};

use super::*;

async fn fetch(app: &TestApp, id: &str) -> reqwest::Response {
    app.anonymous(Method::GET, &format!("-/images/{id}")).send().await.unwrap()
}

#[tokio::test]
async fn an_upload_is_turned_upright_scaled_and_stripped() {
    let app = TestApp::start().await;
    // EXIF that says "turn by 90 degrees", followed by what a camera might add.
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0at home";
    let mut photo = Vec::new();
    let mut encoder = JpegEncoder::new(&mut photo);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    RgbImage::new(2_400, 16).write_with_encoder(encoder).unwrap();
    photo.extend(b"<script>at home</script>");

    let image = app.upload("", photo.clone()).await.expect(201);
    let id = image.string("id");
    assert_eq!([&image.json["width"], &image.json["height"]], [8, 1_200]);
    assert_eq!(image.string("url"), format!("https://sho.rt/-/images/{id}"));
    assert_eq!(app.upload("", photo).await.json, image.json);

    let app = app.restart(|_| {}).await;
    let response = fetch(&app, &id).await;
    assert_eq!(response.headers()["content-type"], "image/jpeg");
    let file = response.bytes().await.unwrap();
    assert_eq!(image::load_from_memory(&file).unwrap().height(), 1_200);
    assert!(!String::from_utf8_lossy(&file).contains("at home"));
    app.delete(&format!("images/{id}")).await.expect(204);
    assert_eq!(fetch(&app, &id).await.status(), 404);
}

#[tokio::test]
async fn what_is_not_a_small_png_or_jpeg_is_refused() {
    let app = TestApp::start().await;
    let mut bomb = png(1, 1);
    bomb[16..24].copy_from_slice(&[6_000u32.to_be_bytes(); 2].concat());
    let mut checksum = flate2::Crc::new();
    checksum.update(&bomb[12..29]);
    bomb[29..33].copy_from_slice(&checksum.sum().to_be_bytes());
    for (file, cause) in [
        (Vec::new(), "PNG or a JPEG"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>".to_vec(), "PNG or a JPEG"),
        (b"GIF89a\x01\0\x01\0".to_vec(), "PNG or a JPEG"),
        (png(50, 50)[..60].to_vec(), "cannot be read"),
        (bomb, "6000 × 6000 pixels"),
    ] {
        app.upload("", file).await.is_problem(400, "invalid_request", cause);
    }
    app.upload("", vec![0; (10 << 20) + 1]).await.expect(413);
    assert_eq!(app.get("images").await.json["images"], json!([]));
}

#[tokio::test]
async fn a_deleted_workspaces_images_go_with_its_links() {
    let app = TestApp::start().await;
    let (team, heir) = (app.add_workspace("Team").await, app.add_workspace("Heir").await);
    let id = app.upload(&format!("?owner={team}"), png(4, 4)).await.string("id");
    app.delete(&format!("workspaces/{team}?move_to={heir}")).await.expect(204);
    assert_eq!(app.get(&format!("images?owner={heir}")).await.each("images", "id"), [id]);
}

#[tokio::test]
async fn a_domains_pages_carry_its_brand_unless_they_warn() {
    let app = TestApp::start().await;
    let logo = app.upload("", png(4, 4)).await.string("id");
    let brand = json!({ "name": "Acme <b>", "logo": logo, "color": "#FC0" });
    let added =
        app.post("domains", json!({ "host": "go.example", "brand": brand })).await.expect(201);
    assert_eq!(added.json["brand"]["color"], "ffcc00");
    for (alias, password) in
        [("open", None), ("locked", Some("sesame")), ("gone", None), ("blocked", None)]
    {
        app.create(json!({ "domain": "go.example", "custom_alias": alias, "password": password }))
            .await;
    }
    app.delete("links/gone?domain=go.example").await.expect(204);
    app.post("links/blocked/block?domain=go.example", json!({})).await.expect(204);
    let visit = async |path: &str| {
        Answer::to(app.anonymous(Method::GET, path).header("host", "go.example")).await
    };
    for (path, status) in [("unknown", 404), ("gone", 410), ("locked", 200), ("open+", 200)] {
        let page = visit(path).await;
        page.shows(
            status,
            &format!(r#"<img src="/-/images/{logo}" alt=""><bdi>Acme &#60;b&#62;</bdi>"#),
        );
        page.shows(status, "--brand: #ffcc00; --on-brand: #000000");
    }
    visit(&format!("-/images/{logo}")).await.expect(200);
    for page in [visit("blocked").await, app.visit("unknown").await] {
        assert!(!page.text.contains("Acme"));
    }

    app.delete(&format!("images/{logo}")).await.is_problem(
        400,
        "invalid_request",
        "a domain's logo",
    );
    let patch = async |brand| app.patch("domains/go.example", json!({ "brand": brand })).await;
    patch(json!({ "color": "red;}" })).await.expect(400);
    patch(json!({ "logo": app.add_workspace("No image").await })).await.is_problem(
        400,
        "invalid_request",
        "no image",
    );
    assert_eq!(patch(json!({ "logo": null })).await.json["brand"]["name"], "Acme <b>");
    patch(Value::Null).await.expect(200);
    assert!(!visit("unknown").await.text.contains("<header>"));
}

#[tokio::test]
async fn only_a_manager_deletes_the_logo_of_qr_codes() {
    let app = TestApp::start().await;
    let (team, (user, editor)) =
        (app.add_workspace("Team").await, app.add_user("e@example.com", "member").await);
    app.set_member(&team, &user, "editor").await.expect(204);
    let logo = app.upload(&format!("?owner={team}"), png(4, 4)).await.string("id");
    app.patch(&format!("qr-style?owner={team}"), json!({ "logo": logo })).await.expect(200);
    editor.delete(&format!("images/{logo}")).await.expect(403);
    app.delete(&format!("images/{logo}")).await.expect(204);
}
