use super::{Visitor::*, *};

#[test]
fn browsers_are_people_and_the_rest_are_bots() {
    for (agent, visitor) in [
        ("Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0", Person),
        ("Mozilla/5.0 (Linux; Android 11; CUBOT X50) Chrome/120.0 Mobile Safari/537.36", Person),
        ("Opera/9.80 (Android; Opera Mini/36.2) Presto/2.12 Version/12.16", Person),
        ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", Bot),
        ("Mozilla/5.0 (X11; Linux x86_64) HeadlessChrome/120.0 Safari/537.36", Bot),
        ("Slackbot-LinkExpanding 1.0", Bot),
        ("WhatsApp/2.23.20.0", Bot),
        ("curl/8.5.0", Bot),
        ("", Bot),
    ] {
        assert_eq!(classify(agent.as_bytes().into()), visitor, "{agent}");
    }
}
