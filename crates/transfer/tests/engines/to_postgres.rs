use std::{future::pending, time::Duration};

use hopwell_core::{
    AbuseReport, AbuseReportId, ApiKey, AppFile, AuditEvent, AuditEventId, AuditFilter,
    BlocklistEntry, Brand, Challenge, ChallengeKind, Domain, DomainSettings, EntryId, IconId,
    Image, ImageId, Issuers, JobId, Label, Offence, OwnerId, Pass, PasswordHash, Role, Strike,
    TokenHash, User, UserId, Visitor, Workspace,
    health::{Record, Verdict},
    ports::{
        Analytics, ClickSink, Directory, ImageQuota, Issuance, Job, Proof, ReportLimits,
        SecondFactor, Write,
    },
};
use hopwell_postgres::clicks::PostgresClicks;
use hopwell_testkit::samples::{api_key, batch, click, key, link, link_ref, time, user};
use hopwell_transfer::{Stage, holds_unfinished_copy};
use tokio::time::sleep;

use crate::{
    support::{SingleNode, assert_refused, at, create, main_file, pool},
    traffic,
};

/// Puts a row in each table, and in each column a value of its own.
async fn populate(directory: &dyn Directory, n: u8) {
    let member = user(&format!("m{n}@example.com"), Role::Member);
    let pass = |hash| Pass { hash: TokenHash([hash; 32]), user: member.id, expires_at: time(9) };
    let (password, email) = (PasswordHash("$argon2id$".into()), member.email.clone().unwrap());
    let _ = directory.add_user(&member).await.unwrap();
    let team = populate_team(directory, &member, n).await;
    let issuers = Issuers::default().followed_by(member.id);
    let issued = ApiKey { issuers, workspace: Some(team), ..api_key(&member, n) };
    let _ = directory.put_key(&issued).await.unwrap();
    let _ = directory.put_invitation(pass(n), None).await.unwrap();
    directory.accept_invitation(pass(n).hash, &email, &password).await.unwrap();
    let _ = directory.add_session(pass(n), Proof::Password(&password), 9).await.unwrap();
    let _ = directory.put_invitation(pass(n + 100), Some(member.id)).await.unwrap();
    let _ = directory.set_suspension(member.id, Some(time(3))).await.unwrap();
    for subject in ["z", "a", "m"] {
        let strike = Strike { offence: Offence::Burst, subject: subject.into(), at: time(4) };
        directory.add_strike(member.id, &strike, 9).await.unwrap();
    }
    let (destination, reason) = (link("a").settings.destination, Label::reason("spam").unwrap());
    let entry = BlocklistEntry {
        id: EntryId::generate(),
        pattern: format!("bad{n}.example").parse().unwrap(),
        note: reason.clone(),
        added_by: member.id,
        created_at: time(5),
    };
    directory.add_entry(&entry).await.unwrap();
    let report = AbuseReport {
        id: AbuseReportId::generate(),
        link: key("c0"),
        destination: destination.clone(),
        author: Some(member.id),
        reason: reason.unwrap(),
        reporter: n.into(),
        created_at: time(6),
    };
    let limits = ReportLimits { per_reporter: 9, per_link: 9, in_all: 9 };
    let _ = directory.add_report(&report, limits, &[]).await.unwrap();
    let domain = Domain::from_stored(&format!("go{n}.example"));
    let settings = DomainSettings {
        domain,
        gone: Some(destination.clone()),
        brand: Brand {
            logo: Some(populate_image(directory, team, member.id, n).await),
            ..Brand::default()
        },
        home: Some(destination),
        not_found: None,
        is_retired: n > 1,
        workspaces: Some(vec![team]),
        is_private: n == 1,
        apple_app_site_association: AppFile::Apple.parse(r#"{"applinks": {}}"#).unwrap(),
        assetlinks: AppFile::Android.parse(r#"[{"include": "https://a.example/"}]"#).unwrap(),
    };
    directory.put_domain(&settings).await.unwrap();
    let (token, cookie) = (TokenHash([n + 10; 32]), TokenHash([n + 20; 32]));
    let domain = &settings.domain;
    let _ = directory.add_domain_pass(token, pass(n).hash, domain, time(9), 9).await.unwrap();
    let _ = directory.redeem_domain_pass(token, cookie, domain, time(8)).await.unwrap();
    let icon = IconId::from_bytes([n; 16]);
    directory.add_icon(icon, vec![n]).await.unwrap();
    let mut health = Record { icon: Some(icon), diverted: vec![7], ..Record::new(&link("a"), 5) };
    health.add(Verdict::Fails, "404".into(), time(7));
    directory.put_health(&health, &[]).await.unwrap();
    let (id, due_at, expires_at) = (JobId::generate(), time(n.into()), Some(time(9)));
    let job = Job { id, kind: "e".into(), payload: "7".into(), due_at, attempts: 2, expires_at };
    directory.put_jobs(&[job]).await.unwrap();
    directory.save_checkpoint("feed", vec![n; 5 << 20]).await.unwrap();
    directory.secret(&format!("s{n}"), [n; 16]).await.unwrap();
    let floor = u64::from(n) * 1_000;
    let recorded = directory.record_issuance(floor, Issuance { floor, shortest_length: 7 }).await;
    assert_eq!(recorded, Ok(Write::Applied));
}

async fn populate_team(directory: &dyn Directory, manager: &User, n: u8) -> OwnerId {
    let (id, name) = (OwnerId::generate(), Label::workspace_name("Team").unwrap());
    let workspace = Workspace { id, name, created_at: time(7), is_closing: false };
    let _ = directory.add_workspace(&workspace, manager.id, 9).await.unwrap();
    let pass = Pass { hash: TokenHash([n + 50; 32]), user: manager.id, expires_at: time(9) };
    let _ = directory
        .add_challenge(Challenge { pass, kind: ChallengeKind::Enrolment }, None, 9)
        .await
        .unwrap();
    let factor = SecondFactor { totp_secret: vec![n], recovery_codes: vec![pass.hash] };
    let _ = directory.set_second_factor(manager.id, &factor, 8, pass.hash).await.unwrap();
    let event = AuditEvent {
        id: AuditEventId::generate(),
        at: time(8),
        actor: Some(manager.id),
        key: None,
        action: "workspace.created".into(),
        target: id.to_string(),
        workspace: Some(id),
        to_workspace: None,
        details: [("name".into(), "Team".into())].into(),
    };
    directory.add_events(&[event]).await.unwrap();
    id
}

async fn populate_image(
    directory: &dyn Directory,
    owner: OwnerId,
    uploaded_by: UserId,
    n: u8,
) -> ImageId {
    let (id, media_type) = (ImageId::from_bytes([n; 16]), "image/png".into());
    let image = Image {
        id,
        owner,
        uploaded_by,
        created_at: time(8),
        media_type,
        width: 1,
        height: 1,
        bytes: 2,
    };
    let quota = ImageQuota { count: 9, bytes: 9 };
    assert_eq!(directory.add_image(&image, vec![0, n], quota).await, Ok(Write::Applied));
    id
}

async fn describe(directory: &dyn Directory) -> String {
    let mut domains = directory.domains().await.unwrap();
    domains.sort_by_key(|settings| settings.domain.as_stored().to_owned());
    let login = directory.login(&"m1@example.com".parse().unwrap()).await.unwrap();
    let accounts = (
        directory.users().await,
        directory.keys(None).await,
        login.map(|login| login.password.0),
        directory.session(TokenHash([2; 32])).await,
        directory.invitation(TokenHash([102; 32])).await,
    );
    let others = (
        directory.strikes(Some(accounts.0.as_ref().unwrap()[0].id), time(0)).await,
        directory.entries(None, 9).await,
        directory.reports(None, 9).await,
        directory.due_jobs("e", time(9), 9).await,
        directory.checkpoint("feed").await.unwrap().map(|bytes| (bytes.len(), bytes[0])),
        directory.secret("s1", [0; 16]).await,
        directory.issuance().await,
        directory.image_file(ImageId::from_bytes([2; 16])).await.unwrap().unwrap(),
    );
    let first = accounts.0.as_ref().unwrap()[0].id;
    let factor = directory.second_factor(first).await.unwrap().unwrap();
    let teams = (
        directory.memberships(first).await,
        (factor.totp_secret, factor.recovery_codes),
        directory.events(&AuditFilter::default(), None, 9).await,
    );
    let domain = Domain::from_stored("go2.example");
    let pass = directory.session_of_domain_pass(TokenHash([22; 32]), &domain).await.unwrap();
    let mut checked = Vec::from_iter(directory.diversions(9).await.unwrap().into_keys());
    checked.sort();
    let watchdog = (
        directory.health_of(&checked[..1]).await,
        directory.icon(IconId::from_bytes([2; 16])).await.unwrap().unwrap(),
    );
    format!("{accounts:#?} {teams:#?} {others:#?} {domains:#?} {:?} {watchdog:#?}", pass.unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn the_target_gets_the_latest_directory_and_ids() {
    let it = SingleNode::with_links(1).await;
    let directory = it.server.directory.clone();
    populate(&*directory, 1).await;
    it.copy().await.unwrap();
    assert_eq!(holds_unfinished_copy(&pool(&it.database)).await, Ok(true));

    let revoked = directory.keys(None).await.unwrap()[0].id;
    let server = it.server.clone();
    let late = at(Stage::VerifyingClicks, async move || {
        populate(&*server.directory, 2).await;
        server.directory.remove_key(revoked).await.unwrap();
        server.ids.advance(2_000).await.unwrap();
    });
    it.transfer(late).await.unwrap().finish(pending()).await.unwrap();
    assert_eq!(holds_unfinished_copy(&pool(&it.database)).await, Ok(false));

    let target = it.target().await;
    let described = describe(&*directory).await;
    assert!(!described.contains("Err(") && !described.contains("[],"), "{described}");
    assert_eq!(describe(&*target.directory()).await, described);
    assert_eq!(target.ids().advance(1).await, Ok(2_000..2_001));
    assert_refused(directory.add_user(&user("a@example.com", Role::Admin)).await, "has moved");
    assert_refused(directory.remove_session(TokenHash([2; 32])).await, "has moved");
}

#[tokio::test(flavor = "multi_thread")]
async fn tables_of_a_later_migration_are_copied_with_no_list_to_extend() {
    let it = SingleNode::with_links(1).await;
    // The child is created first and sorts first, so only its foreign key gives the right order.
    let on_sqlite = "CREATE TABLE players (team INTEGER REFERENCES teams, is_owner INTEGER) STRICT;
                     CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT, logo BLOB) STRICT;
                     INSERT INTO teams VALUES (7, 'Sales', x'00ff'), (8, NULL, NULL);
                     INSERT INTO players VALUES (7, TRUE), (8, FALSE)";
    let source = hopwell_sqlite::transfer::Source::open(it.dir.path()).unwrap();
    source.write(|db| db.execute_batch(on_sqlite)).await.unwrap();
    let on_postgres = "CREATE TABLE teams (id bigint PRIMARY KEY, name text, logo bytea);
                       CREATE TABLE players (team bigint REFERENCES teams, is_owner boolean)";
    let target = pool(&it.database);
    target.get().await.unwrap().batch(on_postgres).await.unwrap();

    it.copy().await.unwrap();
    let copied = "SELECT string_agg(concat_ws(' ', id, name, logo, is_owner), ', ' ORDER BY id)
                  FROM players JOIN teams ON id = team";
    let copied: String = target.query_one(copied, &[]).await.unwrap().get(0);
    assert_eq!(copied, r"7 Sales \x00ff t, 8 f");
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_lost_that_was_acknowledged_during_the_transfer() {
    let it = SingleNode::with_links(1_200).await;
    let writers = ["A", "B"].map(|name| traffic::start(it.server.links.clone(), name, 1_200));
    let clicked = link_ref("c0", None);
    let (sink, id) = (it.server.click_sink.clone(), clicked.id);
    let clicker = tokio::spawn(async move {
        for accepted in 0.. {
            let batch = batch([click(&clicked, 0, Visitor::Person(accepted), &[])]);
            if sink.accept(batch.clone()).await.is_err() {
                return (u64::from(accepted), batch);
            }
            sleep(Duration::from_millis(5)).await;
        }
        unreachable!()
    });
    it.copy().await.unwrap();
    let finished = it.finish().await.unwrap();

    it.assert_links_are_equal().await;
    let count = main_file(it.dir.path()).query_one("SELECT count(*) FROM links", [], |r| r.get(0));
    assert_eq!(Ok(finished.checksum.count), count);
    let target = it.target().await;
    for writer in writers {
        traffic::assert_has(&*target.links(), writer.await.unwrap()).await;
    }
    let (accepted, spooled) = clicker.await.unwrap();
    assert_eq!(finished.clicks, Some(accepted));
    let clicks = PostgresClicks::connect(it.database.url()).await.unwrap();
    clicks.accept(spooled).await.unwrap();
    assert_eq!(clicks.lifetime_totals(&[id]).await.unwrap()[0].people, accepted + 1);
    assert_eq!(create(&*target.links(), "new").await, Ok(Write::Applied));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_pause_refuses_only_writes_and_becomes_permanent() {
    let it = SingleNode::with_links(1).await;
    it.server.directory.secret("codes", [1; 16]).await.unwrap();
    let links = it.server.links.clone();
    let paused = at(Stage::Paused, async move || {
        assert_refused(create(&*links, "new").await, "writes are paused");
        assert_refused(links.take_click(&key("c0"), 9, None).await, "writes are paused");
        assert!(links.get(&key("c0")).await.unwrap().is_some());
    });
    it.transfer(paused).await.unwrap().finish(pending()).await.unwrap();

    drop(it.server);
    let again = hopwell_sqlite::open(it.dir.path()).unwrap();
    assert_eq!(again.directory.secret("codes", [2; 16]).await, Ok([1; 16]));
    assert!(again.links.get(&key("c0")).await.unwrap().is_some());
    assert_refused(create(&*again.links, "new").await, "has moved");
}
