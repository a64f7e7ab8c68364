// Drive an official TypeScript client through the proxy, and print what it met.
const { execFileSync } = require("node:child_process");

const { library, mode, proxy, revoke, call } = JSON.parse(process.argv[2]);
const isV1 = library.endsWith("/sdk");
const { Client } = require(isV1 ? `${library}/client/index.js` : library);
const { StdioClientTransport } = require(`${library}/${isV1 ? "client/stdio.js" : "stdio"}`);

async function main() {
  let onChanged;
  const changed = new Promise((resolve) => (onChanged = (error, tools) => resolve(tools)));
  const options = { versionNegotiation: { mode }, listChanged: { tools: { onChanged } } };
  const client = new Client({ name: "test", version: "1" }, options);
  await client.connect(new StdioClientTransport({ command: proxy[0], args: proxy.slice(1) }));
  const names = (tools) => tools.map((tool) => tool.name);
  const met = { before: names((await client.listTools()).tools) };
  met.result = (await client.callTool(call)).content[0].text;
  execFileSync(revoke[0], revoke.slice(1));
  met.refusal = await client.callTool(call).catch((error) => error.code);
  met.after = names(await changed);
  console.log(JSON.stringify(met));
  await client.close();
}

main();
