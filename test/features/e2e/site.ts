import { once } from "node:events";
import { createServer } from "node:net";

/** A small web application, and the `e2e` settings that start it on a free port. It serves `index.html` as it was then. */
export async function aSite() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const server = `const page = require("fs").readFileSync("index.html");
require("http").createServer((request, response) => {
  console.log("served", request.url);
  response.setHeader("content-type", "text/html").end(page);
}).listen(${port}, "127.0.0.1");
`;
  return { files: { "server.cjs": server }, e2e: { start: "node server.cjs", url: `http://127.0.0.1:${port}/` } };
}
