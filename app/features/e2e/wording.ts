import { Download } from "../../../action/protocol/messages.ts";
import { code, fenced, inertBlock, inertLine } from "../../text/inert.ts";
import { clip } from "../../text/shorten.ts";
import { bullets, count, paragraphs, shortSha } from "../../text/words.ts";
import type { Exhibit, Judged } from "./judge.ts";

/** One tester's run, as the App judged it. */
export interface TestReport {
  appUrl: string;
  run: { id: string; sha: string; url?: string; notes?: string[] };
  summary: string;
  judged: Judged[];
}

const STANDINGS = { met: "✅ Met", failed: "❌ Failed", unproven: "⚠️ No evidence" };
const MOST_FAILURES = 20;
const LONGEST_IN_BRIEF = 60;

const ending = (output: string, max: number) => (output.length > max ? `…${output.slice(-max)}` : output);

function transcript({ command, rerun }: Exhibit, max: number): string {
  return `$ ${clip(command, max)}\n${ending(rerun?.output ?? "", max)}`.trimEnd();
}

/** A name comes from a worker, so only one that the App could have stored becomes a link. */
export function screenshotsOf({ appUrl, run }: TestReport, exhibits: Exhibit[]): { label: string; url: string }[] {
  return [...new Set(exhibits.flatMap(({ screenshots = [] }) => screenshots))]
    .filter((name) => Download.shape.name.safeParse(name).success)
    .map((name) => ({ label: name, url: `${appUrl}/evidence/${run.id}/${name}` }));
}

export function evidenceComment(report: TestReport): string {
  const { run, summary, judged } = report;
  const met = judged.filter(({ standing }) => standing === "met");
  // A long comment loses its end, so what needs attention comes first.
  const sections = [...judged.filter((one) => !met.includes(one)), ...met].map(({ criterion, standing, exhibits }) => {
    const links = screenshotsOf(report, exhibits).map(({ label, url }) => `[\`${label}\`](${url})`);
    return paragraphs(
      `**${STANDINGS[standing]}:** ${inertLine(clip(criterion, 500))}`,
      ...exhibits.map((one) => paragraphs(one.why, fenced(transcript(one, one.standing === "met" ? 800 : 2000)))),
      links.length > 0 && `Screenshots: ${links.join(", ")}`,
    );
  });
  return paragraphs(
    "### End-to-end evidence",
    `${met.length} of ${count(judged.length, "criterion", "criteria")} met at ${shortSha(run.sha)}.`,
    inertBlock(clip(summary, 4000)),
    run.notes?.length ? bullets(run.notes.map(inertLine)) : undefined,
    ...sections,
  );
}

/** Each criterion with what shows it, in a line. */
export function evidenceInBrief(report: TestReport): { text: string; evidence: string }[] {
  return report.judged.map(({ criterion, exhibits }) => {
    const met = exhibits.filter(({ standing }) => standing === "met");
    // Commands tend to begin alike, so the start of a long one shows nothing.
    const [command] = met.map((one) =>
      one.command.length > LONGEST_IN_BRIEF ? "tried end to end" : code(one.command),
    );
    const pictures = screenshotsOf(report, met).map(({ url }) => `[screenshot](${url})`);
    return { text: criterion, evidence: [command, ...pictures.slice(0, 2)].filter(Boolean).join(", ") };
  });
}

/** For whoever must mend the product. */
export function failureFeedback(report: TestReport): string[] {
  const failed = report.judged.filter(({ standing }) => standing === "failed");
  const told = failed.slice(0, MOST_FAILURES).map(({ criterion, exhibits }) => {
    const failing = exhibits.filter(({ standing }) => standing === "failed").slice(0, 3);
    return paragraphs(
      `The end-to-end test of this criterion failed: ${clip(criterion, 1000)}`,
      ...failing.map((one) => `${one.why}\n${transcript(one, 3000)}`),
      ...screenshotsOf(report, failing).map(({ url }) => `Screenshot: ${url}`),
    );
  });
  const more = failed.length > MOST_FAILURES ? [`${failed.length - MOST_FAILURES} more failed as well.`] : [];
  return [...told, ...more, `The tester's account: ${clip(report.summary, 4000)}`];
}

/** For the tester, whose evidence fell short. */
export function gapFeedback(judged: Judged[]): string[] {
  const gaps = judged
    .filter(({ standing }) => standing === "unproven")
    .map(({ criterion, exhibits: [first] }) =>
      paragraphs(
        `There is no usable evidence for this criterion: ${clip(criterion, 1000)}`,
        first && `${first.why}\n${transcript(first, 500)}`,
      ),
    );
  return [...gaps, "Hand over evidence for every criterion again, each with a command that fails unless it holds."];
}
