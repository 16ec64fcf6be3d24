import type { Finding } from "../../../action/protocol/review.ts";
import { clip } from "../../text/shorten.ts";
import { asId, bySeverity } from "./findings.ts";
import { likeness, type Profile, pairUp, profileOf } from "./likeness.ts";
import type { PanelFinding, Reviewer, Wording } from "./types.ts";

const LONGEST = { title: 300, path: 1000, body: 10_000, suggestion: 4000 };

/** What one round's reviewers said of one defect. */
export interface Defect {
  wordings: PanelFinding["wordings"];
  profiles: Profile[];
  /** The earlier finding that a reviewer says this is. */
  claims?: string;
}

/** Merges across reviewers. What one reviewer lists as two findings stays two, unless it only repeats itself. */
export function mergeDuplicates(reviews: { by: Reviewer; findings: Finding[] }[], knownIds: Set<string>): Defect[] {
  const defects: Defect[] = [];
  for (const { by, findings } of reviews) {
    const distinct = new Map(findings.map((finding) => [JSON.stringify(finding), finding]));
    const raised = [...distinct.values()].map((finding): Defect => {
      const wording = toWording(finding, by);
      const claims = knownIds.has(asId(finding.id)) ? asId(finding.id) : undefined;
      return { wordings: [wording], profiles: [profileOf(wording)], claims };
    });
    const pairs = pairUp(raised, defects, fit);
    for (const one of raised) {
      const same = pairs.get(one);
      if (same) absorb(same, one);
      else defects.push(one);
    }
  }
  return defects;
}

function fit(one: Defect, other: Defect): number {
  if (one.claims && other.claims) return one.claims === other.claims ? 10 : 0;
  return bestLikeness(one.profiles, other.profiles, "reviewers");
}

export function bestLikeness(some: Profile[], others: Profile[], across: Parameters<typeof likeness>[2]): number {
  let best = 0;
  for (const one of some) for (const other of others) best = Math.max(best, likeness(one, other, across));
  return best;
}

/** The gravest wording leads; among equals, one that suggests a fix. */
function absorb(defect: Defect, other: Defect): void {
  const all = [...defect.wordings, ...other.wordings];
  const suggesting = all.toSorted((one, next) => Number(Boolean(next.suggestion)) - Number(Boolean(one.suggestion)));
  const [lead = defect.wordings[0], ...rest] = bySeverity(suggesting);
  defect.wordings = [lead, ...rest];
  defect.profiles.push(...other.profiles);
  defect.claims ??= other.claims;
}

function toWording({ severity, title, body, path, line, start_line, suggestion }: Finding, by: Reviewer): Wording {
  return {
    by,
    severity,
    title: clip(title, LONGEST.title),
    body: clip(body, LONGEST.body),
    path: path ? clip(path.replace(/^\.?\//, ""), LONGEST.path) : undefined,
    line,
    start_line,
    // Half a suggestion would be a wrong one.
    suggestion: suggestion?.trim() && suggestion.length <= LONGEST.suggestion ? suggestion : undefined,
  };
}
