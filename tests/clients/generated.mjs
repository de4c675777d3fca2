// Generates the API's types, and writes each operation's example as a program that must pass the
// type checker and then work.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

const { document, examples } = JSON.parse(readFileSync("input.json"));
const run = (tool, args) => execFileSync(`node_modules/.bin/${tool}`, args.split(" "), { stdio: "inherit" });

function statement({ id, method, path, parameters, target, json, file }) {
  const operation = document.paths[path][method.toLowerCase()];
  const query = Object.fromEntries(new URLSearchParams(target.split("?")[1]));
  const params = Object.entries({ path: parameters, query }).filter(([, it]) => Object.keys(it).length);
  const options = [`params: ${JSON.stringify(Object.fromEntries(params))}`];
  if (json) options.push(`body: ${JSON.stringify(json)}`);
  if (file) options.push(`body: "", bodySerializer: () => new Uint8Array(${JSON.stringify(file)})`);
  const [, success] = Object.entries(operation.responses).find(([status]) => status.startsWith("2"));
  if (!success.content?.["application/json"]) options.push('parseAs: "blob"');
  return `check("${id}", await client.${method}("${path}", { ${options.join(", ")} }));`;
}

writeFileSync("openapi.json", JSON.stringify(document));
writeFileSync(
  "examples.mts",
  `import createClient from "openapi-fetch";
  import type { paths } from "./api.js";

  declare const process: { env: Record<string, string> };
  const headers = { authorization: "Bearer " + process.env.KEY };
  const client = createClient<paths>({ baseUrl: process.env.BASE, headers });
  function check(id: string, { response, error }: { response: Response; error?: { code: string } }) {
    if (!response.ok) throw new Error(id + ": " + JSON.stringify(error));
  }
  ${examples.map(statement).join("\n")}`,
);
run("openapi-typescript", "openapi.json --output api.d.ts");
run("tsc", "--strict --skipLibCheck --typeRoots none --module nodenext --target es2022 examples.mts");
await import("./examples.mjs");
