import { once } from "node:events";
import { connect, createServer } from "node:net";

/**
 * A loopback port that passes bytes on to `target()`, as `{ hostname, port }`, and hangs up while there is none.
 * `beforeSending(chunk)` may return a promise, which holds the caller's bytes back.
 */
export async function startRelay({ port = 0, target, beforeSending }) {
  const links = new Set();
  const server = createServer({ noDelay: true }, (near) => {
    const to = target();
    if (!to) return near.destroy();
    const far = connect({ host: to.hostname ?? "127.0.0.1", port: Number(to.port), noDelay: true });
    const link = { to, cut: () => links.delete(link) && near.destroy() && far.destroy() };
    links.add(link);
    let sent = Promise.resolve();
    near.on("data", (chunk) => {
      sent = sent.then(() => beforeSending?.(chunk)).then(() => far.write(chunk));
    });
    near.on("error", link.cut).on("close", link.cut);
    far.on("error", link.cut).pipe(near);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const cut = (only) => {
    for (const link of links) if (!only || link.to === only) link.cut();
  };
  return {
    cut,
    /** The same address, reached through the relay. */
    instead: (url) =>
      Object.assign(new URL(url), { host: `127.0.0.1:${server.address().port}` }).href.replace(/\/$/, ""),
    close() {
      server.close();
      cut();
    },
  };
}
