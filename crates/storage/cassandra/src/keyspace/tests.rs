use super::*;

#[test]
fn tablets_are_turned_off_only_where_they_exist() {
    let copies = BTreeMap::from([("dc1".to_owned(), 3)]);
    let plain = "CREATE KEYSPACE IF NOT EXISTS \"links\" \
                 WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 3}";
    assert_eq!(statement("links", &copies, false), plain);
    assert_eq!(
        statement("links", &copies, true),
        format!("{plain} AND tablets = {{'enabled': false}}")
    );
}
