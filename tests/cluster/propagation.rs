//! A change on one node takes effect on the others.

use futures_util::future::join_all;

use crate::{
    deployment::{Deployment, arrives_within_a_second},
    support::*,
};

crate::on_each_step!(changes_to_links_reach_another_nodes_cache);

async fn changes_to_links_reach_another_nodes_cache(deployment: Deployment) {
    let [here, there] = &deployment.nodes();
    let cached = async || {
        let code = here.create(json!({})).await;
        there.visit(&code).await.leads_to(URL);
        code
    };
    let answers = |status| async move |code: &String| there.visit(code).await.status == status;
    let edit = async |_| {
        let code = cached().await;
        here.edit(&code, json!({ "url": OTHER_URL })).await.expect(200);
        code
    };
    let is_edited = async |code: &String| there.visit(code).await.header("location") == OTHER_URL;
    let block = async |_| {
        let code = cached().await;
        here.post(&format!("links/{code}/block"), json!({})).await.expect(204);
        code
    };
    let delete = async |_| {
        let code = cached().await;
        here.delete(&format!("links/{code}")).await.expect(204);
        code
    };
    let take_refused_alias = async |n| {
        there.visit(&format!("LATE{n}")).await.is_page(404);
        here.create(json!({ "custom_alias": format!("Late{n}") })).await.to_uppercase()
    };
    let add_alias = async |n| {
        let (code, alias) = (cached().await, format!("Further{n}"));
        there.visit(&alias.to_uppercase()).await.is_page(404);
        here.post(&format!("links/{code}/aliases"), json!({ "alias": alias })).await.expect(201);
        alias.to_uppercase()
    };
    tokio::join!(
        arrives_within_a_second("the further alias arrives", add_alias, answers(302)),
        arrives_within_a_second("the edit arrives", edit, is_edited),
        arrives_within_a_second("the block arrives", block, answers(451)),
        arrives_within_a_second("the delete arrives", delete, answers(410)),
        arrives_within_a_second("the alias arrives", take_refused_alias, answers(302)),
    );

    // Far more at once than the guard's budget would let through.
    there.metric_reaches("hopwell_guard_active", 1).await;
    let import = async |n| {
        let codes: Vec<_> = (0..300).map(|row| format!("old-{n}-{row}")).collect();
        let rows = codes.iter().map(|code| format!("{code},{URL}\n")).collect::<String>();
        Answer::to(here.api(Method::POST, "import").body(format!("code,url\n{rows}")))
            .await
            .expect(200);
        codes
    };
    let all_answer = async |codes: &Vec<String>| {
        let visits = join_all(codes.iter().map(|code| there.visit(code))).await;
        visits.iter().all(|visit| visit.status == 302)
    };
    arrives_within_a_second("the imported codes arrive", import, all_answer).await;
    assert_eq!(there.metric("hopwell_cache_lookups_total{outcome=\"guarded\"}").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn changes_to_keys_users_domains_and_the_blocklist_reach_another_node() {
    let deployment = Deployment::on_postgres().await;
    let [here, there] = &deployment.nodes();
    let revoke = async |_| {
        let key = here.post("keys", json!({ "name": "brief" })).await.expect(201);
        let holder = there.with_key(&key.string("key"));
        holder.get("links").await.expect(200);
        here.delete(&format!("keys/{}", key.string("id"))).await.expect(204);
        holder
    };
    let is_revoked = async |holder: &Caller| holder.get("links").await.status == 401;
    arrives_within_a_second("the key is revoked", revoke, is_revoked).await;

    let team = here.add_workspace("Team").await;
    let remove = async |n| {
        let (id, member) = here.add_user(&format!("editor{n}@example.com"), "member").await;
        here.set_member(&team, &id, "editor").await.expect(204);
        let member = there.with_key(&member.key);
        member.create(json!({ "owner_id": team })).await;
        here.delete(&format!("workspaces/{team}/members/{id}")).await.expect(204);
        member
    };
    let is_out =
        async |member: &Caller| member.get(&format!("links?owner={team}")).await.status == 403;
    arrives_within_a_second("the member is removed", remove, is_out).await;

    let suspend = async |n| {
        let (id, member) = here.add_user(&format!("m{n}@example.com"), "member").await;
        let member = there.with_key(&member.key);
        let code = member.create(json!({})).await;
        there.visit(&code).await.leads_to(URL);
        here.post(&format!("users/{id}/suspension"), json!({})).await.expect(204);
        (member, code)
    };
    let is_suspended = async |(member, code): &(Caller, String)| {
        member.try_create(json!({})).await.status == 403 && there.visit(code).await.status == 451
    };
    arrives_within_a_second("the user is suspended", suspend, is_suspended).await;

    let list = async |n| {
        let host = format!("evil{n}.example");
        here.post("blocklist", json!({ "entry": host })).await.expect(201);
        format!("https://{host}/")
    };
    let is_refused =
        async |url: &String| there.try_create(json!({ "long_url": url })).await.status == 400;
    arrives_within_a_second("the entry applies", list, is_refused).await;

    here.create(json!({ "custom_alias": "sale" })).await;
    let add_domain = async |n| {
        let host = format!("go{n}.example");
        here.post("domains", json!({ "host": host })).await.expect(201);
        here.create(json!({ "custom_alias": "sale", "long_url": OTHER_URL, "domain": host })).await;
        host
    };
    let is_known = async |host: &String| {
        let visit = there.anonymous(Method::GET, "sale").header("host", host);
        Answer::to(visit).await.header("location") == OTHER_URL
    };
    arrives_within_a_second("the domain is known", add_domain, is_known).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn clicks_on_all_nodes_add_up_and_one_person_counts_once() {
    let deployment = Deployment::on_postgres().await;
    let nodes = deployment.nodes::<3>();
    let code = nodes[0].create(json!({})).await;
    join_all(nodes.iter().cycle().take(30).map(|node| node.visit(&code))).await;
    let report = async || nodes[1].get(&format!("links/{code}/stats")).await.expect(200).json;
    eventually("all clicks are counted", async || report().await["clicks"] == 30).await;
    assert_eq!(report().await["unique_visitors"], 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_node_at_a_time_does_the_upkeep_and_another_takes_over() {
    let deployment = Deployment::on_postgres().await;
    let mut nodes = Vec::from(deployment.nodes::<3>());
    for is_killed in [false, true] {
        let leader = the_leader(&nodes).await;
        let leader = nodes.remove(leader);
        if is_killed { drop(leader) } else { leader.stop() }
    }
    assert_eq!(the_leader(&nodes).await, 0);
}

async fn the_leader(nodes: &[crate::deployment::Node]) -> usize {
    let leads = async || join_all(nodes.iter().map(|node| node.metric("hopwell_leader"))).await;
    eventually("a node leads", async || leads().await.contains(&1)).await;
    // Long enough for each of the others to have asked for the lease.
    tokio::time::sleep(2 * SECOND).await;
    let leads = leads().await;
    assert_eq!(leads.iter().sum::<u64>(), 1);
    leads.iter().position(|&leads| leads == 1).unwrap()
}
