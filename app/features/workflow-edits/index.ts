import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { FileChange } from "../../../action/protocol/messages.ts";
import { digest } from "../../digest.ts";
import type { Effect } from "../../engine/effects.ts";
import { recorded } from "../../engine/ledger.ts";
import type { TaskContext } from "../../engine/step.ts";
import type { Feature } from "../../runtime/feature.ts";
import { code, fenced } from "../../text/inert.ts";
import { listed, paragraphs } from "../../text/words.ts";

/** Legion's own workflow holds the keys, and stays refused. */
const WORKFLOW = /^\.github\/workflows\/(?!legion\.ya?ml$)[\w.-]{1,100}\.ya?ml$/;
const MOST_CHARACTERS = 40_000;

function patchOf(change: FileChange, before: string | undefined): string {
  const { path } = change;
  const after = "deleted" in change ? undefined : Buffer.from(change.base64, "base64").toString();
  const [from, to] = [
    before === undefined ? "/dev/null" : `a/${path}`,
    after === undefined ? "/dev/null" : `b/${path}`,
  ];
  const options = { headerOptions: FILE_HEADERS_ONLY, context: 3 };
  return createTwoFilesPatch(from, to, before ?? "", after ?? "", undefined, undefined, options);
}

const setAside: Feature["setAside"] = async (changes, previous) => {
  const edits = changes.filter((one) => WORKFLOW.test(one.path) && ("deleted" in one || one.mode === "100644"));
  if (edits.length === 0 || edits.some((one) => "base64" in one && one.base64.length > 4 * MOST_CHARACTERS))
    return undefined;
  const parts = await Promise.all(edits.map(async (one) => patchOf(one, await previous(one.path))));
  // The closing line keeps a last, blank line of context from being trimmed away.
  const patch = `${parts.join("")}--`;
  // A patch that a comment cannot show exactly, as one with invisible characters, is refused like any edit there.
  if (patch.length > MOST_CHARACTERS || !fenced(patch).includes(patch)) return undefined;
  return { paths: edits.map(({ path }) => path), patch };
};

function handOver({ runs, ledger, repo }: TaskContext): Effect[] {
  return runs.flatMap(({ forPerson }): Effect[] => {
    const key = `workflow-edit:${digest(forPerson?.patch)}`;
    if (!forPerson || recorded(ledger, key)) return [];
    const body = paragraphs(
      "### A workflow edit for a person to commit",
      `Legion may not change ${listed(forPerson.paths.map(code))}, so this patch is not in its pull request, and no check has run it. A workflow can read secrets: read it first. Then \`git apply\` it, and commit it to ${code(repo.base)}.`,
      fenced(forPerson.patch, "diff"),
    );
    return [{ kind: "comment", key, thread: "issue", body }];
  });
}

/** The App may not write workflows. An agent's edit to one goes to a person as a patch, and the rest of its work goes on. */
export const workflowEdits: Feature = {
  name: "workflow-edits",
  setAside,
  notes: handOver,
  brief({ runs }) {
    const patch = runs.findLast(({ forPerson }) => forPerson)?.forPerson?.patch;
    return patch ? { handoffs: { workflow_patch_that_a_person_was_asked_to_commit: patch } } : undefined;
  },
};
