use super::*;

const FIRST: &str = "CREATE TABLE kept (a); INSERT INTO kept VALUES (1);";
const SECOND: &str = "ALTER TABLE kept ADD COLUMN b DEFAULT 2;";

fn schema(migrations: &'static [&'static str]) -> Schema {
    Schema { migrations, shared_migrations: &[], ..MAIN }
}

#[test]
fn only_missing_migrations_run_and_a_failure_undoes_them_all() {
    let dir = tempfile::tempdir().unwrap();
    let mut connection = Connection::open(dir.path().join(MAIN.file)).unwrap();
    schema(&[FIRST]).migrate(&mut connection).unwrap();

    let broken = schema(&[FIRST, SECOND, "NOT SQL"]);
    assert!(broken.migrate(&mut connection).is_err());
    assert_eq!(broken.stored_version(dir.path()).unwrap(), 1);

    let current = schema(&[FIRST, SECOND]);
    current.migrate(&mut connection).unwrap();
    assert_eq!(current.stored_version(dir.path()).unwrap(), 2);
    let kept = connection.query_one("SELECT a, b FROM kept", [], |row| row.try_into());
    assert_eq!(kept, Ok((1, 2)));
}
