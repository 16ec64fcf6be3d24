import type { Effect } from "../../engine/effects.ts";
import { entries, recorded } from "../../engine/ledger.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { Feature } from "../../runtime/feature.ts";
import { code, fenced } from "../../text/inert.ts";
import { listed, paragraphs } from "../../text/words.ts";

declare module "../../engine/ledger.ts" {
  interface Facts {
    blockedHosts: { hosts: string[] };
  }
}

/** An agent chooses the names, and must not fill a pull request with them. */
const MOST_LISTED = 20;

function blockedComment(hosts: string[], allowed: string[]): string {
  const them = hosts.length > 1 ? "them" : "it";
  const quoted = [...new Set([...allowed, ...hosts])].map((host) => JSON.stringify(host));
  return paragraphs(
    `### Legion: ${hosts.length > 1 ? "hosts were" : "a host was"} blocked`,
    `An agent, or this change's code, tried to reach ${listed(hosts.map(code))}. If the work did not need ${them}, there is nothing to do.`,
    `A host that is allowed can be sent your code. To allow ${them}, set this in \`.github/legion.yml\` on the default branch:`,
    fenced(`confinement:\n  allow_hosts: [${quoted.join(", ")}]`, "yaml"),
  );
}

function listBlocked({ runs, ledger, pull, config }: TaskContext): Effect[] {
  const told = entries(ledger, "blockedHosts");
  const known = told.flatMap(({ hosts }) => hosts);
  // Runs end in any order, so what a comment lists is recorded first.
  const hosts = [...new Set(runs.flatMap(({ confined }) => confined?.blocked ?? []))]
    .filter((host) => !known.includes(host))
    .slice(0, MOST_LISTED - known.length);
  if (!pull) return [];
  if (hosts.length > 0)
    return [{ kind: "record", key: `blocked-hosts:${told.length}`, fact: { kind: "blockedHosts", hosts } }];
  return told.flatMap((entry): Effect[] => {
    const key = `${entry.key}:comment`;
    if (recorded(ledger, key)) return [];
    const body = blockedComment(entry.hosts, config.confinement?.allow_hosts ?? []);
    return [{ kind: "comment", key, thread: "pull", body }];
  });
}

/** The worker confines. This tells people what it refused. */
export const confinement: Feature = { name: "confinement", notes: listBlocked };
