use super::Policy;

fn allowed<'a>(policy: &Policy, addresses: &'a str) -> Vec<&'a str> {
    addresses.split_whitespace().filter(|it| policy.allows(it.parse().unwrap())).collect()
}

#[test]
fn only_public_addresses_are_allowed_by_default() {
    let special = "0.0.0.0 10.1.2.3 100.100.100.200 127.0.0.1 127.9.9.9 168.63.129.16
        169.254.169.254 172.16.0.1 192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1
        198.51.100.1 203.0.113.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1
        64:ff9b::10.0.0.1 64:ff9b:1::8.8.8.8 2001::1 2001:db8::1 2002:7f00:1:: 3fff::1
        fd00:ec2::254 fe80::1 ff02::1";
    assert_eq!(allowed(&Policy(vec![]), special), [""; 0]);
    let public = "8.8.8.8 172.32.0.1 192.0.1.1 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2001:4860::1";
    assert_eq!(allowed(&Policy(vec![]), public).join(" "), public);
}

#[test]
fn an_allowed_network_opens_only_itself() {
    let policy = Policy(vec!["10.1.0.0/16".parse().unwrap()]);
    let tried = "10.1.2.3 ::ffff:10.1.2.3 10.2.0.1 127.0.0.1 8.8.8.8";
    assert_eq!(allowed(&policy, tried), ["10.1.2.3", "::ffff:10.1.2.3", "8.8.8.8"]);
}
