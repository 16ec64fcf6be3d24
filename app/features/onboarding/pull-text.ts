import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import { code, fenced } from "../../text/inert.ts";
import { bullets, paragraphs } from "../../text/words.ts";
import type { Proposal, ProposedFile } from "./proposal.ts";

/** With no slash, so that GitHub's address for a new file has only one reading. */
export const SETUP_BRANCH = "legion-set-up";

function newFileLink({ repoUrl, branch }: { repoUrl: string; branch: string }, file: ProposedFile): string {
  // Unlike encodeURIComponent, this escapes the brackets that would end a Markdown link.
  return `${repoUrl}/new/${branch}?${new URLSearchParams({ filename: file.path, value: file.text })}`;
}

export function setUpPullBody({ workflows, notes }: Proposal, repoUrl: string): string {
  const { anthropic, openai, google } = PROVIDER_KEYS;
  const steps = [
    ...workflows.map((file) => {
      const link = newFileLink({ repoUrl, branch: SETUP_BRANCH }, file);
      return `[Add ${code(file.path)}](${link}), which ${file.purpose}.`;
    }),
    `[Add the model keys](${repoUrl}/settings/secrets/actions) as Actions secrets: two of ${code(anthropic)}, ${code(openai)} and ${code(google)}, so that one family can review the other's work.`,
    "Comment `/legion doctor` here once this is merged. It tries the workflow and each key, and calls no model.",
  ];
  return paragraphs(
    "This sets Legion up for the repository. After that, give an issue the label `legion`, and it comes back as a checked and reviewed pull request for you to approve.",
    "### What Legion found",
    bullets(notes),
    "### What is left for you",
    "Legion has no permission to write workflows. Each link opens one on this branch, ready to commit.",
    bullets(steps.map((step) => `[ ] ${step}`)),
    ...workflows.map(
      ({ path, text }) => `<details><summary>${path}</summary>\n\n${fenced(text.trimEnd(), "yaml")}\n\n</details>`,
    ),
    "If you close this, Legion will not propose it again. `legion init` writes the same files in a checkout.",
  );
}
