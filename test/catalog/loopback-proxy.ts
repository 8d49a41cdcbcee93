import { once } from "node:events";
import { createServer, request as send } from "node:http";
import { connect } from "node:net";
import { PassThrough } from "node:stream";
import { buffer, text } from "node:stream/consumers";

/** A proxy that takes every request, whatever host it names, to the server at `url` on loopback, and to nowhere else. */
export async function proxyTo(url, editAnswer = (body) => body) {
  const target = { host: "127.0.0.1", port: Number(new URL(url).port) };
  /** The host that each request or tunnel asked for. */
  const hosts = [];
  /** Of each request that was not in a tunnel. */
  const headers = [];
  const bodies = [];
  const sockets = new Set();
  const server = createServer((request, response) => {
    const { hostname, pathname, search } = new URL(request.url, url);
    hosts.push(hostname);
    headers.push(request.headers);
    void text(request.pipe(new PassThrough())).then((body) => bodies.push(body));
    const options = { ...target, path: pathname + search, method: request.method, headers: request.headers };
    const onward = send(options, async (answer) => {
      const { "content-length": _, ...others } = answer.headers;
      response.writeHead(answer.statusCode, others).end(editAnswer(await buffer(answer)));
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connection", (socket) => sockets.add(socket));
  server.on("connect", (request, socket, head) => {
    hosts.push(request.url.replace(/:\d+$/, ""));
    const onward = connect(target, () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      onward.write(head);
      socket.pipe(onward).pipe(socket);
    });
    sockets.add(onward);
    for (const end of [socket, onward]) end.on("error", () => [socket.destroy(), onward.destroy()]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    hosts,
    headers,
    bodies,
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
