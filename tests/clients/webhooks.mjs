import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Webhook, WebhookVerificationError } from "standardwebhooks";

const { requests, secrets } = JSON.parse(readFileSync("input.json"));
const [before, after] = requests;
const [old, current] = secrets.map((secret) => new Webhook(secret));

assert.equal(old.verify(...before).data.title, "Crème brûlée 🍮");
assert.throws(() => current.verify(...before), WebhookVerificationError);
assert.throws(() => old.verify(`${before[0]} `, before[1]), WebhookVerificationError);
for (const webhook of [old, current]) assert.equal(webhook.verify(...after).type, "webhook.test");
