import { createInterface } from "node:readline/promises";
import { Octokit } from "@octokit/rest";
import { marker } from "../../github/threads.ts";
import { STATUS_KEY } from "../../runtime/visit/wording.ts";
import { runGit } from "../../sandbox/run-git.ts";
import type { Sandbox } from "../../sandbox/start.ts";
import { indent, type Output } from "../output.ts";
import { plainText } from "../plain-text.ts";

/** An approval that Legion asks for, on the issue or pull request of that number. */
export interface Request {
  of: "requirements" | "merge";
  number: number;
}

export type Person = ReturnType<typeof personIn>;

/** Someone with write access, who reaches the sandbox as any GitHub client does. */
export function personIn({ github, repository }: Sandbox) {
  const { rest, paginate } = new Octokit({ baseUrl: github.apiUrl, auth: github.tokens.writer });
  const [owner = "", repo = ""] = repository.fullName.split("/");
  return {
    async openIssue(issue: { title: string; body: string }): Promise<number> {
      return (await rest.issues.create({ owner, repo, ...issue, labels: ["legion"] })).data.number;
    },
    async comment(number: number, body: string): Promise<void> {
      await rest.issues.createComment({ owner, repo, issue_number: number, body });
    },
    async pulls(): Promise<{ number: number; merged: boolean }[]> {
      const pulls = await paginate(rest.pulls.list, { owner, repo, state: "all" });
      return pulls
        .map(({ number, merged_at }) => ({ number, merged: Boolean(merged_at) }))
        .toSorted((a, b) => a.number - b.number);
    },
    /** What there is to approve. */
    async read({ of, number }: Request): Promise<string> {
      if (of === "requirements") {
        const comments = await paginate(rest.issues.listComments, { owner, repo, issue_number: number });
        const lastAnswer = comments.findLastIndex(({ user }) => user?.login !== `${github.app.slug}[bot]`);
        const bodies = comments.slice(lastAnswer + 1).map(({ body }) => body ?? "");
        return bodies
          .filter((body) => !body.includes(marker(STATUS_KEY).trim()))
          .map(plainText)
          .join("\n\n");
      }
      const { data: pull } = await rest.pulls.get({ owner, repo, pull_number: number });
      const range = `${pull.base.sha}...${pull.head.sha}`;
      return `${pull.title}\n\n${await runGit(repository.gitDir, ["diff", "--no-ext-diff", "--stat", "--patch", range])}`;
    },
  };
}

export const APPROVE = "/legion approve";

/** Shows what is to be approved, and returns the command to answer with, if any. */
export async function askAtTerminal(options: {
  request: Request;
  person: Person;
  output: Output;
  signal: AbortSignal;
}): Promise<string | undefined> {
  const { request, person, output, signal } = options;
  output.say(`\n${indent(await person.read(request))}\n`);
  // With the terminal's own line editing, Ctrl-C stays a signal.
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("n")));
  try {
    for (;;) {
      const question = `Approve the ${request.of}? Type y, n to stop, or what should change: `;
      const answer = (await Promise.race([terminal.question(question, { signal }), closed])).trim();
      if (/^y(es)?$/i.test(answer)) return APPROVE;
      if (/^no?$/i.test(answer)) return undefined;
      if (answer) return `/legion reject ${answer}`;
    }
  } finally {
    terminal.close();
  }
}
