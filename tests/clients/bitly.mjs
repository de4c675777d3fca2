import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import https from "node:https";
import { env } from "node:process";
import tls from "node:tls";

import { BitlyClient } from "bitly";

// The client can be given a host but no port, so its connections are led to the test's server.
const { port, ca } = JSON.parse(readFileSync("input.json"));
https.globalAgent.createConnection = () => tls.connect({ host: "127.0.0.1", port, ca, servername: "sho.test" });
const bitly = new BitlyClient(env.KEY, { apiUrl: "sho.test" });

const url = "https://example.com/long";
const created = await bitly.shorten(url);
assert.equal(created.link, `https://${created.id}`);
assert.equal((await bitly.shorten(url)).id, created.id);
assert.equal((await bitly.expand(created.link)).long_url, url);
assert.equal((await bitly.info(created.id)).long_url, url);

const path = `bitlinks/${created.id}`;
assert.equal((await bitly.bitlyRequest(path, { title: "Long" }, "PATCH")).title, "Long");
const { default_group_guid: group } = await bitly.bitlyRequest("user", {}, "GET");
assert.equal((await bitly.bitlyRequest("groups", {}, "GET")).groups[0].guid, group);
const list = await bitly.bitlyRequest(`groups/${group}/bitlinks`, { size: 5 }, "GET");
assert.deepEqual(list.links.map((it) => it.title), ["Long", "Seen"]);

const seen = "sho.test/seen";
const total = (series) => series.reduce((sum, it) => sum + it.clicks, 0);
assert.equal(total((await bitly.clicksByDay(seen)).link_clicks), 1);
assert.equal(total((await bitly.clicksByMinute(seen)).link_clicks), 1);
assert.equal(total((await bitly.countries(seen)).metrics), 1);
assert.deepEqual((await bitly.referrers(seen)).metrics, [{ value: "news.example", clicks: 1 }]);
assert.equal((await bitly.bitlyRequest(`bitlinks/${seen}/clicks/summary`, {}, "GET")).total_clicks, 1);

await bitly.bitlyRequest(path, {}, "DELETE");
await assert.rejects(bitly.info(created.id), { message: "NOT_FOUND" });
