import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import JSZip from "jszip";
import { Header } from "tar";
import { registryPlatform } from "../../src/host/agents/install/plan.ts";

/** Serves `files` by path. A function gets the response to write itself. */
export async function serve() {
  const files = new Map();
  const requests = [];
  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url);
    requests.push(path);
    const body = files.get(path);
    if (typeof body === "function") body(response);
    else response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    requests,
    put(path, body) {
      files.set(path, body);
      return url + path;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** Each entry is text, or a link: `{ to }`. Names are written as given, however wrong. */
export function tarGz(entries) {
  const blocks = Object.entries(entries).flatMap(([path, value]) => {
    const body = Buffer.from(value.to ? "" : value);
    const type = value.to ? "SymbolicLink" : "File";
    const header = new Header({ path, type, linkpath: value.to, size: body.length, mode: 0o644, mtime: new Date(0) });
    header.encode();
    return [header.block, body, Buffer.alloc(-body.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

export function zip(entries) {
  const archive = new JSZip();
  for (const [path, value] of Object.entries(entries)) {
    archive.file(path, value.to ?? value, {
      unixPermissions: value.to ? 0o120777 : 0o100644,
      createFolders: false,
    });
  }
  return archive.generateAsync({ type: "nodebuffer", platform: "UNIX", compression: "DEFLATE" });
}

export function binaryAgent(version, binary) {
  const distribution = { binary: { [registryPlatform()]: { cmd: "./bin/agent", ...binary } } };
  return { id: "sample", name: "Sample", version, distribution };
}

/** Publishes one version of an npm package on `server`. */
export function publish(server, manifest, files) {
  const inPackage = Object.entries({ ...files, "package.json": JSON.stringify(manifest) });
  const bytes = tarGz(Object.fromEntries(inPackage.map(([path, text]) => [`package/${path}`, text])));
  const { name, version } = manifest;
  const dist = { tarball: server.put(`/${name}/-/${version}.tgz`, bytes) };
  const versions = { [version]: { ...manifest, dist } };
  server.put(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
}

export type Loopback = Awaited<ReturnType<typeof serve>>;
