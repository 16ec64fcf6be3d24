import { type LookupAddress, lookup } from "node:dns";
import type { LookupFunction, Socket } from "node:net";
import { RequestError, Server } from "proxy-chain";
import { getProxyForUrl } from "proxy-from-env";
import { hostOf, isTheMachine, refusalOf } from "./hosts.ts";

/** Whoever controls an allowed name's DNS must not be able to point it at the runner. */
const lookUpElsewhere: LookupFunction = (hostname, options, done) =>
  lookup(hostname, { ...options, all: true }, (error, found: LookupAddress[] = []) => {
    const addresses = found.filter(({ address }) => !isTheMachine(address));
    const [first] = addresses;
    if (!first) done(error ?? new Error(`${hostname} is the runner itself.`), []);
    else if (options.all) done(null, addresses);
    else done(null, first.address, first.family);
  });

/** An HTTP proxy that passes on what `permits` allows, through the runner's own proxy if it has one. */
export function filteringProxy(permits: (host: string) => Promise<boolean>): (socket: Socket) => void {
  const { server } = new Server({
    async prepareRequestFunction({ hostname, port, isHttp }) {
      const host = hostOf(hostname, port);
      if (!host) throw new RequestError("That is not a host's name.\n", 400);
      if (!(await permits(host))) throw new RequestError(`${refusalOf([host])}\n`, 403);
      const upstreamProxyUrl = getProxyForUrl(`${isHttp ? "http" : "https"}://${hostname}:${port}`);
      return upstreamProxyUrl ? { upstreamProxyUrl } : { dnsLookup: lookUpElsewhere as typeof lookup };
    },
  });
  return (socket) => void server.emit("connection", socket);
}
