use hopwell_core::Destination;

use super::*;

fn expressions(typed: &str) -> Vec<String> {
    of(&Canonical::of(&Destination::parse(typed).unwrap()).unwrap())
}

#[test]
fn the_examples_of_the_reference() {
    for (typed, expected) in [
        (
            "http://a.b.com/1/2.html?param=1",
            "a.b.com/1/2.html?param=1 a.b.com/1/2.html a.b.com/ a.b.com/1/ \
             b.com/1/2.html?param=1 b.com/1/2.html b.com/ b.com/1/",
        ),
        (
            "http://a.b.c.d.e.f.com/1.html",
            "a.b.c.d.e.f.com/1.html a.b.c.d.e.f.com/ c.d.e.f.com/1.html c.d.e.f.com/ \
             d.e.f.com/1.html d.e.f.com/ e.f.com/1.html e.f.com/ f.com/1.html f.com/",
        ),
        ("http://1.2.3.4/1/", "1.2.3.4/1/ 1.2.3.4/"),
        ("http://example.co.uk/1", "example.co.uk/1 example.co.uk/"),
    ] {
        assert_eq!(expressions(typed).join(" "), expected);
    }
}

#[test]
fn hosts_end_above_the_public_suffix() {
    for (host, expected) in [
        ("a.b.c.d.e.co.uk", "a.b.c.d.e.co.uk/ b.c.d.e.co.uk/ c.d.e.co.uk/ d.e.co.uk/ e.co.uk/"),
        ("a.b.github.io", "a.b.github.io/ b.github.io/ github.io/"),
        ("a.b.xn--55qx5d.cn", "a.b.xn--55qx5d.cn/ b.xn--55qx5d.cn/"),
        ("a.bad.example", "a.bad.example/ bad.example/"),
        ("co.uk", "co.uk/"),
        ("intranet", "intranet/"),
        ("[2001:db8::1]", "[2001:db8::1]/"),
        ("..", "/"),
    ] {
        assert_eq!(expressions(&format!("http://{host}/")).join(" "), expected);
    }
}

#[test]
fn there_are_four_folders_and_thirty_expressions_at_most() {
    assert_eq!(
        expressions("http://a.com/1/2/3/4/5?x/y").join(" "),
        "a.com/1/2/3/4/5?x/y a.com/1/2/3/4/5 a.com/ a.com/1/ a.com/1/2/ a.com/1/2/3/"
    );
    assert_eq!(expressions("http://a.b.c.d.e.f.g.com/1/2/3/4/5/6?x").len(), 30);
}
