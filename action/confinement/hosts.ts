import { BlockList, isIP } from "node:net";
import { HOST } from "../protocol/confinement.ts";

const WEB_PORTS = [80, 443];

/** A destination as `allow_hosts` would name it. Undefined for a name that no host can have. */
export function hostOf(hostname: string, port: number): string | undefined {
  const name = hostname.toLowerCase().replace(/\.$/, "");
  const host = WEB_PORTS.includes(port) ? name : `${name}:${port}`;
  return HOST.test(host) && !host.startsWith("*") ? host : undefined;
}

export function hostOfUrl(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) ? hostOf(url.hostname, Number(url.port || 443)) : undefined;
}

export function allows(allowed: string[], host: string): boolean {
  return allowed
    .map((entry) => entry.replace(/:(80|443)$/, ""))
    .some((entry) => (entry.startsWith("*.") ? host.endsWith(entry.slice(1)) : host === entry));
}

function inSubnets(...subnets: [network: string, prefix: number][]): (address: string) => boolean {
  const list = new BlockList();
  const family = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
  for (const [network, prefix] of subnets) list.addSubnet(network, prefix, family(network));
  return (address) => {
    const bare = address.replace(/^\[|\]$/g, "");
    return isIP(bare) !== 0 && list.check(bare, family(bare));
  };
}

/** Where clouds hand out a machine's credentials. */
export const isLinkLocal = inSubnets(["169.254.0.0", 16], ["fe80::", 10]);
const isOwnAddress = inSubnets(["0.0.0.0", 8], ["127.0.0.0", 8], ["::", 127]);
export const isTheMachine = (address: string) => isOwnAddress(address) || isLinkLocal(address);

export const isLoopback = (hostname: string) => /^((.+\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(hostname);

export const refusalOf = (hosts: string[]) =>
  `Legion's confinement blocked ${hosts.join(", ")}. Only a person can allow a host, under ` +
  "`confinement.allow_hosts` in .github/legion.yml.";
