import type { RunSetting } from "../../equipment.ts";
import { messageOf } from "../../failure.ts";
import { type Commit, indexCommit, listCommit, outlineCommit } from "../commit.ts";
import type { CodebaseIndex } from "../model.ts";
import { deserialiseIndex, serialiseIndex } from "../serialise.ts";
import { count } from "../text.ts";

const NAME = "index";
const LOGGED_WARNINGS = 10;

/**
 * The index of the commit that the workspace holds, which never leaves this run. Call it before set-up. With the index
 * switched off, it holds only names and history.
 */
export async function loadIndexes(setting: RunSetting, trustedCommit: Commit): Promise<CodebaseIndex> {
  const { assignment, repository, log } = setting;
  const parses = assignment.codebase?.index;
  const trusted = parses ? await sharedIndex(setting, trustedCommit) : await outlineCommit(trustedCommit);
  let checkout = trusted;
  if (repository.sha !== repository.trusted) {
    const commit = await listCommit(repository.inHistory, repository.sha);
    checkout = parses
      ? (await indexCommit(commit, trusted, assignment.codebase?.languages)).index
      : await outlineCommit(commit);
  }
  const { warnings } = checkout;
  for (const warning of warnings.slice(0, LOGGED_WARNINGS)) log.line(`Index: ${warning}`);
  if (warnings.length > LOGGED_WARNINGS) log.line(`Index: \`legion index\` lists all ${warnings.length} warnings.`);
  return checkout;
}

/** Every task reads what is uploaded here, so it is made from the App's own copy and the trusted commit alone. */
async function sharedIndex(setting: RunSetting, commit: Commit): Promise<CodebaseIndex> {
  const { assignment, blobs, pristine, log, note, signal } = setting;
  const noteThat = (what: string) => (error: unknown) => {
    signal.throwIfAborted();
    note(`The codebase index ${what}. ${messageOf(error)}`);
  };
  const bytes = await blobs.download("index", NAME).catch(noteThat("could not be fetched, so it was built afresh"));
  const stored = bytes ? deserialiseIndex(bytes) : undefined;
  const { index, parsed } = await indexCommit(commit, stored, assignment.codebase?.languages);
  log.line(`Index: ${count(index.sources.size, "source file")}, ${parsed} parsed.`);
  if (pristine && stored?.history.head !== commit.sha) {
    await blobs.upload("index", NAME, serialiseIndex(index)).catch(noteThat("could not be kept for later runs"));
  }
  return index;
}
