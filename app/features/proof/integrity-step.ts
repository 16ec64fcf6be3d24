import { digest } from "../../digest.ts";
import type { Effect } from "../../engine/effects.ts";
import { commands, type Entry, entries } from "../../engine/ledger.ts";
import { defineStep, gateOptions, pullOf, type StepContext, untilDone } from "../../engine/step.ts";
import { pass } from "../../engine/verdict.ts";
import { code } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { bullets, count, listed, listedUpTo, paragraphs } from "../../text/words.ts";
import type { Weakening } from "./integrity/findings.ts";

const MOST_SHOWN = 100;

const ADVICE =
  "The change weakens the tests or checks that judge it. Undo each of these, and mend the code instead. " +
  "If the task truly calls for one, escalate and say why: only a person can accept it.";

const placeOf = ({ path, line }: Weakening) => (line ? `${path}:${line}` : path);
const described = (one: Weakening) => `${placeOf(one)}: ${clip(one.what, 400)}`;

export const integrityStep = defineStep({
  name: "integrity",
  reads: ["change"],
  options: gateOptions({}),
  needs: ["change"],
  provides: "integrity",
  returns: { to: "change", rounds: 3 },

  acceptance: {
    covers: (ledger, ids) => ids.every((id) => acceptanceOf(acceptances(ledger), id)),
    remedy: howToAccept,
  },

  decide(context) {
    const { head } = pullOf(context);
    const found = context.see("weakenings");
    const given = acceptances(context.ledger);
    const open = found.filter(({ id }) => !acceptanceOf(given, id));
    const telling = untilDone(context, "Reporting on the change's integrity.", [
      ...(open.length > 0 ? [announcement(found, open)] : []),
      ...given.flatMap((acceptance) => correction(context, acceptance, { found, open })),
    ]);
    if (telling) return telling;

    if (open.length > 0) {
      const more = open.length > MOST_SHOWN ? [`There are ${open.length - MOST_SHOWN} more.`] : [];
      return {
        kind: "redo",
        cause: head,
        reason: `The change weakens the tests or checks in ${count(open.length, "place")}.`,
        feedback: [ADVICE, ...open.slice(0, MOST_SHOWN).map((one) => `[${one.id}] ${described(one)}`), ...more],
        acceptable: open.map(({ id }) => id),
        remedy: howToAccept(open.map(({ id }) => id)),
      };
    }
    const overrules = found.flatMap((one) => {
      const accepted = acceptanceOf(given, one.id);
      return accepted ? [{ what: `${one.id} ${described(one)}`, by: accepted.command.by, why: accepted.why }] : [];
    });
    const reason =
      overrules.length > 0
        ? `${count(overrules.length, "weakening")} accepted by ${listed(new Set(overrules.map(({ by }) => code(by))))}.`
        : "No test or check is weakened.";
    return pass(reason, undefined, { sha: head, overrules });
  },
});

/** Keyed by all that was found, so that accepting one of several does not post the rest again. */
function announcement(found: Weakening[], open: Weakening[]): Effect {
  const body = paragraphs(
    "This change weakens the tests or checks that judge it. Each of these must be undone, or accepted by a person.",
    bullets(open.map((one) => `${code(one.id)} in ${code(placeOf(one))}: ${code(clip(one.what, 400))}`)),
    howToAccept(open.map(({ id }) => id)),
  );
  return { kind: "comment", key: `integrity:${digest(found.map(({ id }) => id))}`, thread: "pull", body };
}

/** The answer to an acceptance that accepted nothing. */
function correction(
  { ledger }: StepContext,
  { ids, why, command }: Acceptance,
  { found, open }: { found: Weakening[]; open: Weakening[] },
): Effect[] {
  const earlier = entries(ledger, "return").flatMap(({ acceptable = [] }) => acceptable);
  const unknown = ids.find((id) => !earlier.includes(id) && !found.some((one) => one.id === id));
  if (unknown === undefined && why !== "") return [];
  const problem =
    unknown === undefined
      ? "That was not accepted, because it gives no reason."
      : `The \`integrity\` gate has found nothing with the id ${code(clip(unknown, 40))}.`;
  const body = `${problem} ${howToAccept(open.map(({ id }) => id)) ?? "Nothing is waiting to be accepted."}`;
  return [{ kind: "comment", key: `integrity:${command.key}`, thread: command.thread, body }];
}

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

export function howToAccept(ids: string[] = []): string | undefined {
  if (ids.length === 0) return undefined;
  if (ids.length === 1) return `To let it through, say \`/legion accept ${ids[0]} <why>\`.`;
  const names = listedUpTo(NAMED_IN_A_REMEDY, ids.map(code));
  return `To let them through, say \`/legion accept <id> <why>\` for ${names}. Commas join several ids.`;
}
