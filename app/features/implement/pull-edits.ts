import { openFence } from "../../text/markdown.ts";
import { visibleText } from "../../text/visible.ts";
import { modelText } from "./pull-body.ts";

// People and other apps edit a description too. Their edits are what differs from the text that Legion last wrote.

const SINCE_THE_EDIT = "**Changed since this description was edited:**";

/** Paragraphs, with a fenced block as one. GitHub's editor saves its lines with CRLF. */
function blocksOf(markdown: string): string[] {
  const blocks: string[] = [];
  let fence: string | undefined;
  for (const piece of markdown.replace(/\r\n?/g, "\n").trim().split("\n\n")) {
    blocks.push(fence ? `${blocks.pop()}\n\n${piece}` : piece);
    fence = openFence(`${fence ?? ""}\n${piece}`);
  }
  return blocks.filter(Boolean);
}

/** Cuts the versions into matching stretches, at the blocks that stand once in each and in the same order. */
function aligned(versions: string[][]): string[][][] {
  const places = versions.map((blocks) => {
    const place = new Map<string, number>();
    for (const [index, block] of blocks.entries()) place.set(block, place.has(block) ? -1 : index);
    return place;
  });
  const stretches: string[][][] = [];
  let from = versions.map(() => 0);
  for (const block of versions[0] ?? []) {
    const at = places.map((place) => place.get(block) ?? -1);
    if (at.some((index, version) => index < (from[version] ?? 0))) continue;
    stretches.push(
      versions.map((blocks, version) => blocks.slice(from[version], at[version])),
      versions.map(() => [block]),
    );
    from = at.map((index) => index + 1);
  }
  return [...stretches, versions.map((blocks, version) => blocks.slice(from[version]))];
}

const same = (one: string[], other: string[]): boolean => one.join("\n\n") === other.join("\n\n");

/** Where both changed one stretch, only Legion's own untouched words give way, and its new ones go in their place. */
function mergeStretch([written = [], current = [], wanted = []]: string[][]): string[] {
  if (same(current, written)) return wanted;
  const outdated = written.filter((block) => !wanted.includes(block));
  const added = wanted.filter((block) => !written.includes(block) && !current.includes(block));
  let replaced = false;
  const merged = current.flatMap((block) => {
    // A person may have written straight on from Legion's last line, or right above its first.
    const own = outdated.find(
      (old) => `\n${block}\n`.includes(`\n${old}\n`) || (/[.!?]$/.test(old) && block.startsWith(`${old} `)),
    );
    if (!own || wanted.includes(block)) return [block];
    const at = block.indexOf(own);
    const parts = [block.slice(0, at).trim(), ...(replaced ? [] : added), block.slice(at + own.length).trim()];
    replaced = true;
    return parts.filter(Boolean);
  });
  if (replaced || added.length === 0) return merged;
  const needsLead = outdated.length > 0 && merged.length > 0 && !merged.includes(SINCE_THE_EDIT);
  return [...merged, ...(needsLead ? [SINCE_THE_EDIT] : []), ...added];
}

/** The `wanted` description, with whatever others have done to the one that Legion had `written`. */
export function keepingEdits(given: { written: string; current: string; wanted: string }): string {
  if (given.wanted === given.written) return given.current;
  const versions = [given.written, given.current, given.wanted].map(blocksOf);
  return aligned(versions).flatMap(mergeStretch).join("\n\n");
}

/** The summary, or what now stands in its place if a person has edited that part of the description. */
export function summaryAsEdited(given: { summary: string; written: string; current: string }): string {
  const own = blocksOf(modelText(given.summary));
  const isOwn = (block: string) => own.includes(block);
  const stretches = aligned([given.written, given.current].map(blocksOf));
  const holdsSummary = ([written = []]: string[][]) => written.some(isOwn);
  const shown = stretches
    .slice(stretches.findIndex(holdsSummary), stretches.findLastIndex(holdsSummary) + 1)
    .flatMap(([written = [], current = []]) => current.filter((block) => isOwn(block) || !written.includes(block)));
  // A note that was added beside the summary is for the pull request's readers.
  if (own.every((block) => shown.includes(block))) return given.summary;
  return visibleText(shown.filter((block) => block !== SINCE_THE_EDIT).join("\n\n")).trim() || given.summary;
}
