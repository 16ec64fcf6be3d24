import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import { code, fenced } from "../../text/inert.ts";
import { bullets, paragraphs } from "../../text/words.ts";
import type { Proposal, ProposedFile } from "./proposal.ts";

/** With no slash, so that GitHub's address for a new file has only one reading. */
export const SETUP_BRANCH = "legion-set-up";

export interface Link {
  label: string;
  url: string;
}

interface Place {
  repoUrl: string;
  branch: string;
}

// Unlike encodeURIComponent alone, this escapes the brackets that would end a Markdown link.
const inPath = (branch: string) =>
  encodeURIComponent(branch).replaceAll("%2F", "/").replaceAll("(", "%28").replaceAll(")", "%29");

export function newFileLink({ repoUrl, branch }: Place, { path, text }: Omit<ProposedFile, "purpose">): Link {
  const query = new URLSearchParams({ filename: path, value: text });
  return { label: `Add ${code(path)}`, url: `${repoUrl}/new/${inPath(branch)}?${query}` };
}

export function editLink({ repoUrl, branch }: Place, path: string): Link {
  return { label: `Edit ${code(path)}`, url: `${repoUrl}/edit/${inPath(branch)}/${path}` };
}

/** `committed` has the text of each workflow that is on the branch already. */
export function setUpPullBody(
  { workflows, notes }: Proposal,
  repoUrl: string,
  committed: Record<string, string | undefined> = {},
): string {
  const { anthropic, openai, google, openrouter } = PROVIDER_KEYS;
  const place = { repoUrl, branch: SETUP_BRANCH };
  const steps = [
    ...workflows.flatMap((file) => {
      const text = committed[file.path];
      if (text?.trim() === file.text.trim()) return [];
      const { label, url } = text === undefined ? newFileLink(place, file) : editLink(place, file.path);
      const stale = "is older than Legion's present address or source. Its right text is below";
      return `[${label}](${url}), which ${text === undefined ? file.purpose : stale}.`;
    }),
    `[Add the model keys](${repoUrl}/settings/secrets/actions) as Actions secrets: two of ${code(anthropic)}, ${code(openai)} and ${code(google)}, so that one family can review the other's work, or ${code(openrouter)} alone. With one vendor's key, a second model of that family can review, though it shares the author's blind spots: the config's last comment says how. For Bedrock, Vertex or Azure, set ${code("providers")} instead.`,
    "Comment `/legion doctor` here once this is merged. It tries the workflow and each key, starts no agent, and has a new link for any workflow that was left out.",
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
