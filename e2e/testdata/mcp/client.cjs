// Relays calls to `handoff mcp` through the official TypeScript SDK: a line of JSON in, a line of JSON out.
const { createInterface } = require("node:readline");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

/** @returns {Promise<void>} */
async function main() {
  const client = new Client({ name: "relay", version: "1" });
  await client.connect(new StdioClientTransport({ command: "handoff", args: ["mcp"], env: process.env }));
  for await (const line of createInterface({ input: process.stdin })) {
    /** @type {{name: string, arguments: Record<string, unknown>}} */
    const call = JSON.parse(line);
    console.log(JSON.stringify(call.name ? await client.callTool(call, undefined, { timeout: 600000 }) : await client.listTools()));
  }
  await client.close();
}

main();
