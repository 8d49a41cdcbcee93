import { readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { licenceNotices } from "./scripts/licences.mjs";
import { run } from "./scripts/run.mjs";

const development = process.argv.includes("--dev");

// Splitting puts each `import()` in a file of its own, so the SDK and the model libraries load on first use.
const shared = { bundle: true, splitting: true, format: "esm", minify: !development, sourcemap: development };

// Check Agent… validates against the protocol's schemas, and needs none of the prose that is most of their size.
const withoutProse = (key, value) => (key === "description" && typeof value === "string" ? undefined : value);
const bareSchemas = {
  name: "bare-schemas",
  setup: ({ onLoad }) =>
    onLoad({ filter: /schema\.unstable\.json$/ }, async ({ path }) => ({
      contents: JSON.stringify(JSON.parse(await readFile(path, "utf8")), withoutProse),
      loader: "json",
    })),
};

// Zod brings its messages in every language that it has, and only the English ones are used.
const englishZod = {
  name: "english-zod",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

// The MCP library has a copy of Ajv of its own, to check the answers to forms. The editor's MCP server sends no form.
const formlessMcpServer = {
  name: "formless-mcp-server",
  setup: ({ onLoad }) =>
    onLoad({ filter: /modelcontextprotocol[\\/]server[\\/]dist[\\/]shimsNode\.mjs$/ }, () => ({
      contents: 'export { default as process } from "node:process"; export class DefaultJsonSchemaValidator {}',
    })),
};

const node = {
  plugins: [bareSchemas, englishZod, formlessMcpServer],
  ...shared,
  platform: "node",
  target: "node20",
  outdir: "dist",
  mainFields: ["module", "main"],
  // This is the entry that Node itself is built with. It has fetch and the proxy, without the mocks and the cookies.
  alias: { undici: "undici/index-fetch.js" },
  // Bundled CommonJS packages still use these, and call require() for Node's own modules.
  define: { __filename: "import.meta.filename", __dirname: "import.meta.dirname" },
  banner: {
    js: 'import{createRequire as __require_from}from"node:module";const require=__require_from(import.meta.url);',
  },
};

const page = { ...shared, splitting: false, target: "chrome130", outdir: "dist/webview" };

const inputs = [];
async function bundle(options) {
  const result = await build({ ...options, metafile: true, logLevel: "warning" });
  inputs.push(...Object.values(result.metafile.outputs).flatMap((output) => Object.keys(output.inputs)));
  return result;
}

const highlightWorker = await bundle({
  ...page,
  entryPoints: ["src/webview/transcript/markdown/highlight-worker.ts"],
  format: "iife",
  sourcemap: false,
  write: false,
});

const bundles = [
  { ...node, entryPoints: { sandbox: "src/sandbox/main.ts" }, splitting: false },
  { ...node, entryPoints: { extension: "src/extension.ts" }, chunkNames: "host/[name]-[hash]", external: ["vscode"] },
  {
    ...node,
    entryPoints: {
      "acp-server": "src/server/main.ts",
      server: "src/server/index.ts",
      "self-test-agent": "src/server/self-test-agent.ts",
    },
    chunkNames: "server/[name]-[hash]",
    // The MCP client loads this only to sign OAuth tokens, and the server gives it no OAuth provider.
    external: ["jose"],
  },
  // A window's first agent waits for this to start, and Node starts CommonJS sooner.
  {
    ...node,
    entryPoints: { relay: "src/relay/main.ts" },
    splitting: false,
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    define: {},
    banner: {},
  },
  {
    ...page,
    entryPoints: {
      pages: "src/webview/pages.ts",
      "highlight-source": "src/webview/transcript/markdown/highlight-source.ts",
      icons: "@vscode/codicons/dist/codicon.css",
      chat: "media/chat.css",
      traffic: "media/traffic.css",
      usage: "media/usage.css",
    },
    // The script is put into its page, from where the map's file would not be found.
    sourcemap: development && "inline",
    define: { HIGHLIGHT_WORKER: JSON.stringify(highlightWorker.outputFiles[0].text) },
    loader: { ".ttf": "file" },
    // virtua is written for React.
    alias: { react: "preact/compat", "react-dom": "preact/compat" },
  },
];

await rm("dist", { recursive: true, force: true });
for (const options of bundles) await bundle(options);
await writeFile("dist/THIRD-PARTY-NOTICES.txt", await licenceNotices(inputs));
await run(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "src/server/tsconfig.declarations.json"]);
