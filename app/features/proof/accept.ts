import { digest } from "../../digest.ts";
import type { Effect } from "../../engine/effects.ts";
import { commands, type Entry, entries } from "../../engine/ledger.ts";
import type { Step, StepContext } from "../../engine/step.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { listedUpTo } from "../../text/words.ts";

declare module "../../engine/ledger.ts" {
  interface Facts {
    /** Findings that a gate has held the change up for, so that each gate knows the other's ids. */
    flagged: { ids: string[] };
  }
}

const NAMED_IN_A_REMEDY = 10;

export interface Acceptance {
  ids: string[];
  why: string;
  command: Entry<"command">;
}

/** Each `/legion accept <id> <why>`. Several ids may stand together, with commas between. */
export function acceptances(ledger: Entry[]): Acceptance[] {
  return commands(ledger, "accept").map((command) => ({ ...parseAcceptance(command.argument), command }));
}

export function parseAcceptance(argument: string): Pick<Acceptance, "ids" | "why"> {
  const [, names = "", why = ""] = /^((?:[^\s,]+,\s*(?=`?w[0-9a-f]{9}))*\S+)\s*(.*)$/s.exec(argument.trim()) ?? [];
  return { ids: names.toLowerCase().match(/[^\s,:`]+/g) ?? [], why: why.trim() };
}

/** Without a reason it does not count. */
export function acceptanceOf(given: Acceptance[], id: string): Acceptance | undefined {
  return given.find(({ ids, why }) => why !== "" && ids.includes(id));
}

export function howToAccept(ids: string[] = []): string | undefined {
  if (ids.length === 0) return undefined;
  if (ids.length === 1) return `To let it through, say \`/legion accept ${ids[0]} <why>\`.`;
  const names = listedUpTo(NAMED_IN_A_REMEDY, ids.map(code));
  return `To let them through, say \`/legion accept <id> <why>\` for ${names}. Commas join several ids.`;
}

export const ACCEPTANCE: Step["acceptance"] = {
  covers: (ledger, ids) => ids.every((id) => acceptanceOf(acceptances(ledger), id)),
  remedy: howToAccept,
};

export function flag(ids: string[]): Effect {
  return { kind: "record", key: `flagged:${digest(ids)}`, fact: { kind: "flagged", ids } };
}

/** The answers to acceptances that accepted nothing. */
export function corrections({ ledger }: StepContext, own: { found: string[]; open: string[] }): Effect[] {
  const known = [
    ...own.found,
    ...entries(ledger, "flagged").flatMap(({ ids }) => ids),
    ...entries(ledger, "return").flatMap(({ acceptable = [] }) => acceptable),
  ];
  return acceptances(ledger).flatMap(({ ids, why, command }): Effect[] => {
    const unknown = ids.find((id) => !known.includes(id));
    if (unknown === undefined && why !== "") return [];
    const problem =
      unknown === undefined
        ? "That was not accepted, because it gives no reason."
        : `The gates have found nothing with the id ${code(clip(unknown, 40))}.`;
    const body = `${problem} ${howToAccept(own.open) ?? ""}`.trim();
    return [{ kind: "comment", key: `integrity:${command.key}`, thread: command.thread, body }];
  });
}
