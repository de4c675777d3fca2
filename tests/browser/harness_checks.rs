//! Shows that the harness's own checks can fail.

use crate::harness::*;

async fn spoil_a_page(script: &str) {
    let program = Program::new();
    let server = program.serve(&[]);
    Browser::run(async |browser| {
        browser.open(&server, "sign-in").await;
        browser.script(script).await;
        browser.inspect("spoilt").await;
    })
    .await;
}

#[tokio::test]
#[should_panic(expected = "Content Security Policy")]
async fn an_inline_script_fails_a_test() {
    spoil_a_page(
        "document.body.append(Object.assign(document.createElement('script'), { text: '1' }))",
    )
    .await;
}

#[tokio::test]
#[should_panic(expected = "a control without a name")]
async fn a_field_without_a_label_fails_a_test() {
    spoil_a_page("document.querySelector('label').remove()").await;
}

#[tokio::test]
#[should_panic(expected = "wider than a phone")]
async fn a_page_that_is_too_wide_fails_a_test() {
    spoil_a_page("document.body.style.width = '400px'").await;
}

#[tokio::test]
#[should_panic(expected = "color-contrast")]
async fn pale_text_fails_a_test() {
    spoil_a_page("document.querySelector('label').style.color = '#ddd'").await;
}
