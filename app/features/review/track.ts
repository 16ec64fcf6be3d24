import type { Review } from "../../../action/protocol/review.ts";
import { fenced } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { count, listed } from "../../text/words.ts";
import { bestLikeness, type Defect, mergeDuplicates } from "./duplicates.ts";
import { asId, bySeverity } from "./findings.ts";
import { pairUp, profileOf } from "./likeness.ts";
import type { PanelFinding, Reviewer } from "./types.ts";

export interface Hearing {
  sha: string;
  /** The commits with the same content as `sha`. */
  sameHeads: string[];
  reviews: (Review & { by: Reviewer })[];
  absentSeats: string[];
  /** The families that wrote any of the change. */
  authors: string[];
  /** Every finding so far, with people's dismissals applied. */
  earlier: PanelFinding[];
}

/** Every finding as it stands after this round. One that was raised before keeps its id. */
export function trackFindings(hearing: Hearing): PanelFinding[] {
  const { earlier, sha } = hearing;
  const known = earlier.filter(({ gap }) => !gap);
  const defects = mergeDuplicates(hearing.reviews, new Set(known.map(({ id }) => id)));
  const profiles = new Map(known.map((finding) => [finding, finding.wordings.map(profileOf)]));
  const again = pairUp(known, defects, (finding, defect) => {
    if (defect.claims === finding.id) return 10;
    return bestLikeness(profiles.get(finding) ?? [], defect.profiles, finding.overrule ? "settled" : "later");
  });

  const matched = new Set(again.values());
  const fresh = defects
    .filter((defect) => !matched.has(defect))
    .map(({ wordings }) => ({ severity: wordings[0].severity, wordings }));
  const added = bySeverity([...fresh, ...gapsIn(hearing)]).map(
    (finding, index): PanelFinding => ({
      ...finding,
      id: `F${earlier.length + index + 1}`,
      sha,
      status: "open",
      news: "raised",
    }),
  );
  return [...earlier.map((finding) => follow(finding, again.get(finding), hearing)), ...added];
}

function follow(before: PanelFinding, defect: Defect | undefined, hearing: Hearing): PanelFinding {
  const mayBeGone = couldBeMended(before, hearing);
  const severity = defect?.wordings[0].severity ?? before.severity;
  // Calling it a mere warning is no way round the rules for refuting it.
  const softened = before.severity === "critical" && severity !== "critical" && !mayBeGone;
  const raised = defect && !softened ? { wordings: defect.wordings, severity, sha: hearing.sha } : {};
  const finding = { ...before, ...raised, news: undefined };
  const graver = severity === "critical" && before.severity !== "critical";
  if (before.status === "dismissed" && !graver) return finding;

  const overrule = graver || before.gap ? undefined : refutation(before, defect, hearing);
  if (overrule) {
    return { ...finding, status: "refuted", overrule, news: before.status === "refuted" ? undefined : "refuted" };
  }
  const standing = { ...finding, overrule: undefined };
  const staysFixed = before.status === "fixed" && !hearing.sameHeads.includes(before.sha);
  if (!defect && (mayBeGone || staysFixed)) {
    return { ...standing, status: "fixed", news: before.status === "fixed" ? undefined : "fixed" };
  }
  return { ...standing, status: "open", news: graver || before.status !== "open" ? "raised" : undefined };
}

/** Silence means something only on other content, and from a reviewer that was heard. */
function couldBeMended({ id, sha, wordings }: PanelFinding, { sameHeads, absentSeats, reviews }: Hearing): boolean {
  if (sameHeads.includes(sha)) return false;
  const confirmed = reviews.some(({ by, fixed }) => by.independent && fixed?.map(asId).includes(id));
  return confirmed || !wordings.some(({ by }) => absentSeats.includes(by.seat));
}

/** Only a family that wrote none of the change refutes, and not against more such families that raise it again. */
function refutation(before: PanelFinding, defect: Defect | undefined, hearing: Hearing): PanelFinding["overrule"] {
  if (before.status === "fixed") return undefined;
  const raisers = defect?.wordings.map(({ by }) => by) ?? [];
  const refuters = hearing.reviews.flatMap(({ by, refuted }) => {
    const why = refuted?.find(({ id }) => asId(id) === before.id)?.why;
    return why && by.independent && !raisers.includes(by) ? [{ ...by, why }] : [];
  });
  const stillOutside = before.overrule?.families.filter((family) => !hearing.authors.includes(family)) ?? [];
  const families = [...new Set([...stillOutside, ...refuters.map(({ family }) => family)])];
  const against = new Set(raisers.filter(({ independent }) => independent).map(({ family }) => family));
  if (families.length === 0 || against.size > families.length) return undefined;
  const [first] = refuters;
  if (!first) return before.overrule && { ...before.overrule, families };
  return { by: listed(new Set(refuters.map(({ agent }) => agent))), why: clip(first.why, 2000), families };
}

/** A gap belongs to one content: after any change, what went unread must be accepted anew. */
function gapsIn({ reviews, earlier, sameHeads }: Hearing): Pick<PanelFinding, "severity" | "wordings" | "gap">[] {
  const short = reviews.filter(({ unread }) => unread?.length);
  const paths = [...new Set(short.flatMap(({ unread }) => unread ?? []))].sort();
  const title = `${count(paths.length, "changed file")} could not be reviewed`;
  const body = fenced(clip(paths.join("\n"), 6000));
  const [first, ...rest] = short.map(({ by }) => ({ by, severity: "critical" as const, title, body }));
  const stated = earlier.some(({ gap, sha, wordings }) => gap && sameHeads.includes(sha) && wordings[0].body === body);
  return first && !stated ? [{ severity: "critical", wordings: [first, ...rest], gap: true }] : [];
}
