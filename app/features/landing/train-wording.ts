import { code } from "../../text/inert.ts";
import { bullets, listed, paragraphs, shortSha } from "../../text/words.ts";
import type { Car } from "./types.ts";

export const trainLink = ({ number, url }: { number: number; url: string }) => `[#${number}](${url})`;

export const pullList = (pulls: { number: number }[]) => listed(pulls.map(({ number }) => `#${number}`));

/** The title is a conventional one, as some repositories check every pull request's. */
export function trainText({ base, cars }: { base: string; cars: Car[] }) {
  return {
    title: `chore: test ${pullList(cars)} together`,
    body: paragraphs(
      `This is a merge train: ${code(base)} with these pull requests merged into it, so that one CI run tests them together.`,
      bullets(cars.map(({ number, head }) => `#${number} at ${shortSha(head)}`)),
      "**It needs no review. Do not merge it.** If its checks pass, Legion merges each of those, and closes this one.",
    ),
  };
}

export function cutShort(landed: number[]): string {
  const pulls = pullList(landed.map((number) => ({ number })));
  return `**Only ${pulls} landed, which CI tested together with the rest, and not without them.** Look at the base's checks.`;
}
