//! Revoked access stays revoked.

use crate::support::*;

impl Caller {
    async fn issue_for(&self, user: &str) -> Self {
        let key = self.post("keys", json!({ "name": "test", "user_id": user })).await;
        self.with_key(&key.expect(201).string("key"))
    }
}

#[tokio::test]
async fn a_revoked_admin_key_stays_revoked_and_the_start_says_so() {
    let program = Program::new().env("HOPWELL_ADMIN_KEY", ADMIN_KEY);
    let server = program.serve(&[]);
    let admin = server.with_key(ADMIN_KEY);
    let id = admin.get("keys").await.each("keys", "id").remove(0);
    admin.delete(&format!("keys/{id}")).await.expect(204);
    drop(server);

    let server = program.serve(&[]);
    server.with_key(ADMIN_KEY).get("links").await.expect(401);
    assert!(server.log().contains("admin_key was revoked"), "{}", server.log());
    drop(server);

    let server = program.serve(&["--admin-key=another-key-of-the-administrator"]);
    server.with_key("another-key-of-the-administrator").get("links").await.expect(200);
    drop(server);
    let server = program.serve(&[]);
    server.with_key(ADMIN_KEY).get("links").await.expect(401);
}

#[tokio::test]
async fn keys_end_with_the_rights_of_whoever_issued_them() {
    for is_removed in [true, false] {
        let app = TestApp::start().await;
        let (leaver_id, leaver) = app.add_user("leaver@example.com", "admin").await;
        let (other_id, other) = app.add_user("other@example.com", "admin").await;
        let (member_id, member) = app.add_user("member@example.com", "member").await;
        let own = leaver.issue_for(&leaver_id).await;
        let for_member = leaver.issue_for(&member_id).await;
        let for_other = leaver.issue_for(&other_id).await;
        let at_second_hand = for_other.issue_for(&other_id).await;
        let issuers = app.get("keys").await.each("keys", "issued_by");
        assert_eq!(issuers.iter().filter(|id| **id == leaver_id).count(), 3);

        if is_removed {
            app.delete(&format!("users/{leaver_id}")).await.expect(204);
        } else {
            let path = format!("users/{leaver_id}/role");
            app.admin_session().await.post(&path, &[("role", "member")]).await.expect(303);
        }
        for revoked in [for_member, for_other, at_second_hand] {
            revoked.get("links").await.expect(401);
        }
        for untouched in [other, member] {
            untouched.get("links").await.expect(200);
        }
        own.get("links").await.expect(if is_removed { 401 } else { 200 });
    }
}
