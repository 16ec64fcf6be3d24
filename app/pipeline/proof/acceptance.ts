import { code } from "../../text/inert.ts";
import { listedUpTo } from "../../text/words.ts";
import { commands, type Entry } from "../ledger.ts";

const NAMED_IN_A_REMEDY = 10;

export interface Acceptance {
  ids: string[];
  why: string;
  command: Entry<"command">;
}

/** Each `/legion accept <id> <why>`. Several ids may stand together, with commas between. */
export function acceptances(ledger: Entry[]): Acceptance[] {
  return commands(ledger, "accept").map((command) => {
    const [, names = "", why = ""] =
      /^((?:[^\s,]+,\s*(?=`?w[0-9a-f]{9}))*\S+)\s*(.*)$/s.exec(command.argument.trim()) ?? [];
    return { ids: names.toLowerCase().match(/[^\s,:`]+/g) ?? [], why: why.trim(), command };
  });
}

/** Without a reason it does not count. */
export function acceptanceOf(given: Acceptance[], id: string): Acceptance | undefined {
  return given.find(({ ids, why }) => why !== "" && ids.includes(id));
}

/** Whether a person has let through everything that this work was sent back for. */
export function isWithdrawn(ledger: Entry[], { acceptable }: Entry<"return">): boolean {
  return acceptable?.every((id) => acceptanceOf(acceptances(ledger), id)) ?? false;
}

export function howToAccept(ids: string[] = []): string | undefined {
  if (ids.length === 0) return undefined;
  if (ids.length === 1) return `To let it through, say \`/legion accept ${ids[0]} <why>\`.`;
  const names = listedUpTo(NAMED_IN_A_REMEDY, ids.map(code));
  return `To let them through, say \`/legion accept <id> <why>\` for ${names}. Commas join several ids.`;
}
