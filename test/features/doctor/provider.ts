import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

export const GOOD_KEY = "dummy-good-key";

/** Lists models for one key, by each provider's path and header. */
export async function mockProvider() {
  const requests = [];
  const server = createServer(({ method, url, headers }, response) => {
    requests.push(`${method} ${url}`);
    const google = url === "/v1beta/models";
    const ofAnthropic = headers["anthropic-version"] && headers["x-api-key"];
    const key = google ? headers["x-goog-api-key"] : (ofAnthropic ?? headers.authorization?.replace("Bearer ", ""));
    const status = { [GOOD_KEY]: 200, "dummy-restricted": 403 }[key] ?? (google ? 400 : 401);
    response.writeHead(status).end(status === 400 ? "API_KEY_INVALID" : "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
