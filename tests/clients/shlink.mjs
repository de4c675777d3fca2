import assert from "node:assert/strict";
import { env } from "node:process";

import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";

const client = new ShlinkApiClient(new FetchHttpClient(), { baseUrl: env.BASE, apiKey: env.KEY });
const untried = new Set(Object.getOwnPropertyNames(ShlinkApiClient.prototype));
untried.delete("constructor");
const call = (method, ...args) => {
  untried.delete(method);
  return client[method](...args);
};
const problem = (status, type) => ({ status, type: `https://shlink.io/api/error/${type}` });
const [sale, seen] = [{ shortCode: "sale" }, { shortCode: "seen", domain: null }];

assert.equal((await call("health")).status, "pass");
await assert.rejects(call("mercureInfo"), problem(501, "mercure-not-configured"));

const fields = { longUrl: "https://example.com/sale", customSlug: "sale", tags: ["shop"], maxVisits: 5 };
const created = await call("createShortUrl", fields);
assert.deepEqual([created.shortUrl, created.tags, created.meta.maxVisits], ["https://sho.rt/sale", ["shop"], 5]);
assert.deepEqual(await call("getShortUrl", sale), created);
assert.deepEqual(await call("createShortUrl", { ...fields, findIfExists: true }), created);
await assert.rejects(call("createShortUrl", fields), problem(400, "non-unique-slug"));

const edited = await call("updateShortUrl", sale, { title: "Sale", maxVisits: null });
assert.deepEqual([edited.title, edited.meta.maxVisits, edited.longUrl], ["Sale", null, fields.longUrl]);

const list = await call("listShortUrls", { orderBy: { field: "visits", dir: "DESC" }, tags: ["news", "shop"] });
assert.deepEqual(list.data.map((it) => [it.shortCode, it.visitsSummary.nonBots]), [["seen", 1], ["sale", 0]]);
assert.equal(list.pagination.totalItems, 2);

const rule = { longUrl: "https://example.com/ios", conditions: [{ type: "device", matchKey: null, matchValue: "ios" }] };
const rules = { defaultLongUrl: fields.longUrl, redirectRules: [{ ...rule, priority: 1 }] };
assert.deepEqual(await call("setShortUrlRedirectRules", sale, { redirectRules: [rule] }), rules);
assert.deepEqual(await call("getShortUrlRedirectRules", sale), rules);

assert.equal((await call("getVisitsOverview")).nonOrphanVisits.total, 1);
for (const visits of [
  await call("getShortUrlVisits", seen, { excludeBots: true }),
  await call("getTagVisits", "news", { page: 1, itemsPerPage: 5000 }),
  await call("getDomainVisits", "DEFAULT"),
  await call("getNonOrphanVisits"),
]) {
  assert.equal(visits.pagination.totalItems, 1);
  assert.match(visits.data[0].referer, /news\.example/);
  assert.ok(Date.parse(visits.data[0].date) >= Date.parse(list.data[0].dateCreated));
}
assert.deepEqual((await call("getOrphanVisits")).data, []);
assert.deepEqual(await call("deleteOrphanVisits"), { deletedVisits: 0 });
await assert.rejects(call("deleteShortUrlVisits", seen), problem(501, "not-implemented"));

await call("editTag", { oldName: "shop", newName: "store" });
const stats = (await call("tagsStats")).data.map((it) => [it.tag, it.shortUrlsCount, it.visitsSummary.total]);
assert.deepEqual(stats, [["news", 1, 1], ["store", 1, 0]]);
await call("deleteTags", ["store"]);
assert.deepEqual((await call("listTags")).data, ["news"]);

const redirects = await call("editDomainRedirects", { domain: "sho.rt", baseUrlRedirect: "https://example.com/home" });
assert.equal(redirects.baseUrlRedirect, "https://example.com/home");
assert.deepEqual((await call("listDomains")).data, [{ domain: "sho.rt", isDefault: true, redirects }]);

await call("deleteShortUrl", sale);
await assert.rejects(call("getShortUrl", sale), problem(404, "short-url-not-found"));
assert.deepEqual([...untried], []);
