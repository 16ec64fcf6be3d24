import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import { decodeText } from "../../action/protocol/text.ts";
import { CONFIG_PATHS } from "../config/schema.ts";
import { messageOf, UserError } from "../errors.ts";
import { isTelling, type Survey } from "../features/onboarding/project.ts";
import { occupant, type Proposal, type ProposedFile, propose } from "../features/onboarding/proposal.ts";
import { repositoryOfRemote } from "../features/onboarding/source.ts";
import { runGit } from "../sandbox/run-git.ts";
import { EXIT, WrongCall } from "./exit.ts";
import { operatorEnv, ownSource } from "./operator.ts";
import type { Output } from "./output.ts";
import { plainText } from "./plain-text.ts";

interface InitOptions {
  repo?: string;
  appUrl?: string;
  source?: string;
}

export async function init(options: InitOptions, output: Output): Promise<number> {
  const root = await rootOf(resolve(options.repo ?? "."));
  const env = operatorEnv();
  const appUrl =
    options.appUrl ?? env.LEGION_PUBLIC_URL ?? (await ask("the App's public address", "--app-url https://HOST"));
  const source =
    options.source ??
    env.LEGION_SOURCE ??
    (await ownSource()) ??
    (await ask("the copy of Legion that workflows call (owner/name@ref)", "--source owner/name@ref"));
  const proposal = proposeFor(await surveyFolder(root), { appUrl: appUrl.replace(/\/+$/, ""), source });

  // Files that git ignores are there all the same.
  const configs = CONFIG_PATHS.filter((path) => existsSync(join(root, path)));
  const written: string[] = [];
  const kept: string[] = [];
  for (const file of [proposal.config, ...proposal.workflows]) {
    const taken = occupant(file.path, configs) ?? (writeNew(root, file) ? undefined : file.path);
    (taken ? kept : written).push(taken ?? file.path);
    if (taken) output.say(["yellow", "kept   "], `${taken}, which was there already`);
    else output.say(["green", "wrote  "], `${file.path}, which ${file.purpose}`);
  }
  if (written.includes(proposal.config.path)) output.say(`\n${proposal.notes.map(plainText).join("\n")}`);
  if (written.length > 0)
    output.say(
      "\nCommit this to the default branch, add two model keys as Actions secrets, and say /legion doctor on an issue.",
    );
  output.result({ written, kept });
  return EXIT.success;
}

function proposeFor(...given: Parameters<typeof propose>): Proposal {
  try {
    return propose(...given);
  } catch (error) {
    throw error instanceof UserError ? new WrongCall(error.message) : error;
  }
}

async function rootOf(dir: string): Promise<string> {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory())
    throw new WrongCall(`There is no folder ${dir}. Give --repo the path of a git repository.`);
  return runGit(dir, ["rev-parse", "--show-toplevel"]).catch(() => {
    throw new WrongCall(`${dir} is not in a git repository. Run \`git init\` there, or give --repo.`);
  });
}

async function surveyFolder(root: string): Promise<Survey & { repository?: string }> {
  const listed = await runGit(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const paths = listed.split("\0").filter(Boolean);
  const telling = paths.filter(
    (path) => isTelling(path) && lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile(),
  );
  const files = Object.fromEntries(telling.map((path) => [path, decodeText(readFileSync(join(root, path)))]));
  const remoteHead = await runGit(root, ["symbolic-ref", "refs/remotes/origin/HEAD"]).catch(() => undefined);
  const repository = repositoryOfRemote(await runGit(root, ["remote", "get-url", "origin"]).catch(() => ""));
  return { paths, files, repository, reported: [], defaultBranch: remoteHead?.replace("refs/remotes/origin/", "") };
}

/** False when something is there already, be it a link that leads nowhere. */
function writeNew(root: string, { path, text }: ProposedFile): boolean {
  const file = join(root, path);
  try {
    if (lstatSync(file, { throwIfNoEntry: false })) return false;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    throw new UserError(
      `Cannot write ${path} (${messageOf(error)}). Check that its folder is one that you may write to.`,
    );
  }
}

async function ask(what: string, option: string): Promise<string> {
  if (!process.stdin.isTTY) throw new WrongCall(`Legion needs to know ${what}. Give ${option}.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return (await terminal.question(`What is ${what}? `)).trim();
  } finally {
    terminal.close();
  }
}
