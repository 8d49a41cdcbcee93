import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const anthropic = (status, type, message) => [status, { type: "error", error: { type, message } }];
const openai = (status, code, message, more) => [status, { error: { type: code, code, message, ...more } }];
const google = (code, status, message, details) => [code, { error: { code, status, message, details } }];

const OPENAI = {
  limit: openai(429, "rate_limit_exceeded", "Rate limit reached for tokens per min."),
  unavailable: openai(529, "server_error", "The server is overloaded"),
  signIn: openai(401, "invalid_api_key", "Incorrect API key provided"),
  contextFull: openai(400, "context_length_exceeded", "This model's maximum context length is 128000 tokens."),
};
const perDay = { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId: "RequestsPerDay" }] };

export const RESETS_AT = (Math.ceil(Date.now() / 60_000) + 3 * 24 * 60) * 60_000;

/** What each agent's provider answers, as a status and a body, by the cause. */
export const FAILURES = {
  claude: {
    limit: anthropic(429, "rate_limit_error", "This request would exceed your account's rate limit."),
    unavailable: anthropic(529, "overloaded_error", "Overloaded"),
    signIn: anthropic(401, "authentication_error", "invalid x-api-key"),
    contextFull: anthropic(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
  },
  codex: {
    ...OPENAI,
    limit: openai(429, "usage_limit_reached", "The usage limit has been reached", { resets_at: RESETS_AT / 1000 }),
  },
  gemini: {
    limit: google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", [perDay]),
    unavailable: google(529, "UNAVAILABLE", "The model is overloaded."),
    signIn: google(401, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
    contextFull: google(
      400,
      "INVALID_ARGUMENT",
      "The input token count (9) exceeds the maximum number of tokens allowed (8).",
    ),
  },
  opencode: OPENAI,
  // It retries a 529 for minutes, whatever it is told.
  qwen: { limit: OPENAI.limit, signIn: OPENAI.signIn, contextFull: OPENAI.contextFull },
};

/**
 * Stands before the mock model at `url`, and answers with `failure` while that is set. It notes `keys` and `bodies`, and
 * adds what `headers` gives to each answer, after `rewrite` has had its text.
 */
export async function failingProvider(url) {
  const provider = { failure: undefined, keys: new Set(), bodies: [], headers: () => ({}), rewrite: (text) => text };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    provider.bodies.push(body.toString());
    provider.keys.add(
      request.headers["x-api-key"] ?? request.headers["x-goog-api-key"] ?? request.headers.authorization,
    );
    const [status, error] = provider.failure ?? [];
    const headers = { "content-type": "application/json", "retry-after": "0", "retry-after-ms": "10" };
    if (status) return response.writeHead(status, { ...headers, ...provider.headers() }).end(JSON.stringify(error));
    const { method } = request;
    const answer = await fetch(url + request.url, { method, headers, ...(method === "POST" && { body }) });
    response
      .writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "", ...provider.headers() })
      .end(provider.rewrite(await answer.text()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(provider, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
