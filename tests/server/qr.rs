//! QR codes, drawn by a renderer and read by a decoder that share no code with the encoder.

use std::io::{Cursor, Read};

use hopwell_core::Color;
use resvg::{tiny_skia::Pixmap, usvg};

use crate::support::*;

#[tokio::test]
async fn both_formats_hold_the_short_url_marked_as_a_scan() {
    let app = TestApp::start().await;
    let (long, longest) = ("x".repeat(128), "🎉".repeat(128));
    for (alias, query) in [
        (None, ""),
        (Some("Café/メニュー.v2"), ""),
        (Some(long.as_str()), "error_correction=Q"),
        (Some(longest.as_str()), "error_correction=H&size=700"),
    ] {
        let link = app.try_create(json!({ "custom_alias": alias })).await.expect(201);
        let short_url = link.string("short_url");
        let path = short_url.strip_prefix("https://sho.rt/").unwrap();
        for format in ["svg", "png"] {
            let picture = fetch(&app, &path.replace('/', "%2F"), format, query).await;
            assert_eq!(decode(&picture).1, format!("{short_url}?qr"), "{alias:?} as {format}");
        }
        app.visit(&format!("{path}?qr")).await.leads_to(URL);
    }
}

#[tokio::test]
async fn size_margin_and_error_correction_are_obeyed() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "Menu" })).await;
    for format in ["svg", "png"] {
        // These 22 bytes take 25 modules, or 29 at the two highest levels.
        for (query, size, border, level_bits) in [
            ("size=330", 330, 40, 0b00),
            ("size=290&margin=2&error_correction=l", 290, 20, 0b01),
            ("size=305&margin=16&error_correction=Q", 305, 80, 0b11),
            ("size=111&error_correction=H", 111, 12, 0b10),
        ] {
            let picture = fetch(&app, "menu", format, query).await;
            assert_eq!((picture.width(), picture.height()), (size, size), "{query}");
            assert_eq!(first_run(&picture).0, border, "{query}");
            let (found, text) = decode(&picture);
            assert_eq!((found.ecc_level, text.as_str()), (level_bits, "https://sho.rt/Menu?qr"));
        }
        assert_eq!(first_run(&fetch(&app, "Menu", format, "margin=0&size=100").await), (0, 28));
        assert_eq!(fetch(&app, "Menu", format, "").await.width(), 512);
    }
}

#[tokio::test]
async fn a_png_has_whole_modules_at_any_size() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "Menu" })).await;
    for (size, border, module) in [(64, 19, 1), (131, 28, 3), (512, 68, 15), (4_096, 498, 124)] {
        let picture = fetch(&app, "Menu", "png", &format!("size={size}")).await;
        assert_eq!((picture.width(), first_run(&picture)), (size, (border, 7 * module)));
    }
}

#[tokio::test]
async fn bad_options_and_other_peoples_links_are_refused() {
    let app = TestApp::start().await;
    let code = app.create(json!({ "custom_alias": "x".repeat(128) })).await;
    for (query, cause) in [
        ("size=63", "from 64 to 4096"),
        ("size=4097", "from 64 to 4096"),
        ("size=big", "`size`"),
        ("size=64&margin=16", "`size` of 81 or more"),
        ("margin=-1", "from 0 to 16"),
        ("margin=17", "from 0 to 16"),
        ("error_correction=X", "L, M, Q or H"),
        ("colour=red", "colour"),
        ("color=red", "six hexadecimal digits"),
        ("color=999999", "too little contrast"),
        ("color=000080&background=ff0000", "too little contrast"),
        ("color=ffffff&background=000000", "Swap the colours"),
        ("logo=picture.png", "`logo`"),
    ] {
        let answer = app.get(&format!("links/{code}/qr.png?{query}")).await;
        answer.is_problem(400, "invalid_request", cause);
    }
    let (_, member) = app.add_user("member@example.com", "member").await;
    for format in ["svg", "png"] {
        let path = format!("links/{code}/qr.{format}");
        member.get(&path).await.is_problem(403, "forbidden", "another user");
        app.visit(&format!("api/v1/{path}")).await.expect(401);
        app.get(&format!("links/nothing/qr.{format}")).await.expect(404);
    }
}

#[tokio::test]
async fn a_link_that_does_not_fit_says_so() {
    let base = format!("https://sho.rt/{}", "p".repeat(400));
    let app = TestApp::with(|setup| setup.config.public_url = base.parse().unwrap()).await;
    let path =
        format!("links/{}/qr.svg", app.create(json!({ "custom_alias": "🎉".repeat(128) })).await);
    let answer = app.get(&format!("{path}?error_correction=H")).await;
    answer.is_problem(400, "invalid_request", "too long");
    app.get(&path).await.expect(200);
}

#[tokio::test]
async fn every_style_can_be_scanned() {
    let app = TestApp::start().await;
    let logos = [app.upload("", png(40, 40)).await, app.upload("", png(90, 20)).await]
        .map(|it| it.string("id"));
    // The last three pairs have about the least contrast that is accepted.
    let colors = [
        ("1a2b3c", "ffffff"),
        ("e00000", "fff"),
        ("949494", "ffffff"),
        ("000000", "ababab"),
        ("0000ff", "00ee00"),
    ];
    let styles = colors
        .into_iter()
        .flat_map(|pair| ["false", &logos[0], &logos[1]].map(|logo| (pair, logo)));
    // Each length gives another size of code, with its alignment patterns in other places.
    for (((color, background), logo), length) in
        styles.zip([1, 2, 9, 17, 18, 28, 40, 41, 46, 66, 67, 80, 101, 119, 128])
    {
        let link = app.try_create(json!({ "custom_alias": "x".repeat(length) })).await.expect(201);
        for format in ["svg", "png"] {
            let query = format!("size=330&color={color}&background={background}&logo={logo}");
            let picture = fetch(&app, &link.string("short_code"), format, &query).await;
            assert_eq!(decode(&picture).1, link.string("short_url") + "?qr", "{query} as {format}");
            assert_eq!(rgb(&picture, 0, 0), background.parse::<Color>().unwrap());
            assert_eq!(
                rgb(&picture, 165, 165) == Color([200, 0, 0]),
                logo != "false",
                "{query} as {format}"
            );
        }
    }
}

#[tokio::test]
async fn a_workspaces_style_is_the_default_for_its_links_and_its_zip_files() {
    let app = TestApp::start().await;
    app.create(json!({ "custom_alias": "a/b", "tags": ["t"] })).await;
    app.get("links/a%2Fb/qr.svg?logo=true").await.is_problem(400, "invalid_request", "has no logo");
    let logo = app.upload("", png(40, 40)).await.string("id");
    app.patch("qr-style", json!({ "color": "ffff00" })).await.is_problem(
        400,
        "invalid_request",
        "contrast",
    );
    app.patch("qr-style", json!({ "background": "ffeedd", "logo": logo })).await.expect(200);

    let mut zip =
        zip::ZipArchive::new(Cursor::new(app.download("tags/t/qr.zip?size=200").await)).unwrap();
    assert_eq!(zip.len(), 2);
    let mut file = Vec::new();
    zip.by_name("01-a-b.png").unwrap().read_to_end(&mut file).unwrap();
    let picture = Pixmap::decode_png(&file).unwrap();
    assert_eq!(decode(&picture).1, "https://sho.rt/a/b?qr");
    assert_eq!(
        [rgb(&picture, 0, 0), rgb(&picture, 100, 100)],
        [Color([255, 238, 221]), Color([200, 0, 0])]
    );

    let plain = fetch(&app, "a%2Fb", "png", "background=fff&logo=false").await;
    app.patch("qr-style", json!({ "background": null })).await.expect(200);
    app.delete(&format!("images/{logo}")).await.expect(204);
    assert!(fetch(&app, "a%2Fb", "png", "").await == plain);
}

async fn fetch(app: &TestApp, code: &str, format: &str, query: &str) -> Pixmap {
    let request = app.api(Method::GET, &format!("links/{code}/qr.{format}?{query}"));
    let response = request.send().await.unwrap().error_for_status().unwrap();
    let media_type = response.headers()["content-type"].to_str().unwrap().to_owned();
    let file = response.bytes().await.unwrap();
    if format == "png" {
        assert_eq!(media_type, "image/png");
        return Pixmap::decode_png(&file).unwrap();
    }
    assert_eq!(media_type, "image/svg+xml");
    let tree = usvg::Tree::from_data(&file, &Default::default(), &Default::default()).unwrap();
    let size = tree.size().to_int_size();
    let mut picture = Pixmap::new(size.width(), size.height()).unwrap();
    resvg::render(&tree, usvg::Transform::identity(), &mut picture.as_mut());
    picture
}

fn rgb(picture: &Pixmap, x: usize, y: usize) -> Color {
    let pixel = picture.pixel(x as u32, y as u32).unwrap();
    Color([pixel.red(), pixel.green(), pixel.blue()])
}

fn grey(picture: &Pixmap, x: usize, y: usize) -> u8 {
    let pixel = picture.pixel(x as u32, y as u32).unwrap();
    assert!(pixel.is_opaque() && matches!(pixel.red(), 0 | 255), "{pixel:?} is not crisp");
    pixel.red()
}

/// Where the top edge of the first finder pattern starts, and its length, which is 7 modules.
fn first_run(picture: &Pixmap) -> (usize, usize) {
    let start = (0..).find(|&at| grey(picture, at, at) == 0).unwrap();
    (start, (start..).take_while(|&x| grey(picture, x, start) == 0).count())
}

fn decode(picture: &Pixmap) -> (rqrr::MetaData, String) {
    let size = picture.width() as usize;
    // A camera's brightness, with the weights of ITU-R BT.601.
    let luma = |x, y| {
        let [red, green, blue] = rgb(picture, x, y).0.map(f32::from);
        (0.299 * red + 0.587 * green + 0.114 * blue) as u8
    };
    let mut image = rqrr::PreparedImage::prepare_from_greyscale(size, size, luma);
    image.detect_grids().first().expect("a code is found").decode().unwrap()
}
