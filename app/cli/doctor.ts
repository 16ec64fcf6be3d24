import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { systemClock as clock, SECOND } from "../clock.ts";
import { messageOf, UserError } from "../errors.ts";
import { canProbe, type Examined, examineApp, examineLinear, examineRepository } from "../features/doctor/examine.ts";
import { type Finding, findingsOn, hasFailure, NO_PROBE, NOT_TRIED, tally } from "../features/doctor/finding.ts";
import { probeFindings, startProbe } from "../features/doctor/probe-run.ts";
import { PROBE_MINUTES, removeProbe, TRIAL_MINUTES } from "../features/doctor/probes.ts";
import { FEATURES } from "../features.ts";
import { connectGitHub, type RepoApi } from "../github/app.ts";
import { readSettings } from "../read-settings.ts";
import { DefaultBranches } from "../runtime/default-branch.ts";
import type { Settings } from "../settings.ts";
import { openBeside } from "../store/open.ts";
import { type RepositoryRef, saveRepository } from "../store/repositories.ts";
import type { Db } from "../store/schema.ts";
import { isKilled } from "../store/switches.ts";
import { code } from "../text/inert.ts";
import { newSecret } from "../web/setup/gate.ts";
import { hasCredentials } from "../web/setup/saved.ts";
import { EXIT, WrongCall } from "./exit.ts";
import { operatorEnv } from "./operator.ts";
import { indent, type Output, type Span } from "./output.ts";
import { plainText } from "./plain-text.ts";

/** Beyond these, probes would take more runners than a look is worth. */
const MOST_PROBES = 5;
const LONGEST_PAUSE_MS = 5 * SECOND;
const MARKS: Record<Finding["level"], Span> = { ok: ["green", "✓"], warning: ["yellow", "!"], failure: ["red", "✗"] };

interface DoctorOptions {
  repository?: string;
  probe: boolean;
}

type Tell = (findings: Finding[], repository?: string) => void;

export async function doctor(options: DoctorOptions, output: Output): Promise<number> {
  if (options.repository !== undefined && !/^[\w.-]+\/[\w.-]+$/.test(options.repository))
    throw new WrongCall(`"${options.repository}" is not a repository. Write it as owner/name.`);
  const all: (Finding & { repository?: string })[] = [];
  const tell: Tell = (findings, repository) => {
    if (repository !== all.at(-1)?.repository) output.say("\n", ["bold", repository ?? "Legion"]);
    for (const marked of findings) {
      const remedy = "remedy" in marked ? plainText(marked.remedy) : "";
      const finding = { ...marked, says: plainText(marked.says), ...(remedy && { remedy }), repository };
      all.push(finding);
      const mark: Span = finding.topic === NOT_TRIED ? ["dim", "-"] : MARKS[finding.level];
      output.say(mark, " ", ["bold", finding.topic.padEnd(13)], indent(finding.says, 15).trimStart());
      if (remedy) output.say(["cyan", indent(`→ ${remedy}`, 15)]);
      if ("link" in marked && marked.link) output.say(["dim", indent(`  ${marked.link.url}`, 15)]);
    }
  };
  const settings = settingsOrWhyNot(tell);
  if (settings) await examine(settings, { ...options, tell, output });
  output.say(`\nThe doctor found ${tally(all)}.`);
  output.result({ ok: !hasFailure(all), findings: all });
  return hasFailure(all) ? EXIT.failure : EXIT.success;
}

function settingsOrWhyNot(tell: Tell): Settings | undefined {
  const { failure } = findingsOn("Credentials");
  try {
    const env = operatorEnv();
    if (hasCredentials(env)) return readSettings(env);
    const remedy = "Run this where the App runs, or run `legion serve` and open the link that it prints.";
    tell([failure("Neither the environment nor the data folder holds a GitHub App's credentials.", remedy)]);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    tell([failure(code(error.message.replaceAll("\n", " ")), "Correct that in the environment, or in `.env`.")]);
  }
  return undefined;
}

async function examine(settings: Settings, given: DoctorOptions & { tell: Tell; output: Output }): Promise<void> {
  const { tell, output, repository } = given;
  const github = await connectGitHub({ settings, clock, log: pino({ level: "silent" }) });
  const examined = { settings, github, defaultBranches: new DefaultBranches(clock, FEATURES), features: FEATURES };
  const { findings, asked } = await examineApp(examined);
  tell(findings);
  if (!asked) return;

  const store = await openBeside(settings.dataDir, settings).catch((error: unknown) => {
    tell([findingsOn("Store").warning(code(messageOf(error)), "Linear and the probe run are not tried without it.")]);
  });
  try {
    const nameOf = ({ owner, name }: RepositoryRef) => `${owner}/${name}`;
    const installed = await github.installedRepositories();
    if (store) tell(await linearFindings(settings, store.db, installed.map(nameOf)));
    const chosen = installed.filter((repo) => !repository || nameOf(repo).toLowerCase() === repository.toLowerCase());
    if (chosen.length === 0) {
      const says = `The App is not installed on ${repository ? code(repository) : "any repository"}, or is suspended there.`;
      tell([findingsOn("Installation").failure(says, 'Choose "Install App" in the App\'s settings on GitHub.')]);
    }
    const probing = given.probe && chosen.length <= MOST_PROBES;
    for (const repo of chosen) {
      const api = await github.repo(repo);
      const found = await examineRepository(examined, api, asked);
      tell(found, nameOf(repo));
      if (!probing || !store || !canProbe(found)) {
        tell([NO_PROBE], nameOf(repo));
        continue;
      }
      if (await isKilled(store.db, api.id)) {
        tell(
          [findingsOn("Probe run").warning("The kill switch is on.", "Resume, and ask again."), NO_PROBE],
          nameOf(repo),
        );
        continue;
      }
      const patience = `${PROBE_MINUTES} minutes for a probe run, and ${TRIAL_MINUTES} more for set-up and the tests`;
      output.say(["dim", `  Waiting up to ${patience}. The App must be running.`]);
      await saveRepository(store.db, repo, clock.now());
      tell(await probe({ ...examined, db: store.db }, api), nameOf(repo));
    }
    if (given.probe && !probing) output.say("\nFor a probe run too, name one repository: legion doctor OWNER/NAME");
  } finally {
    await store?.close();
  }
}

async function linearFindings(settings: Settings, db: Db, installed: string[]): Promise<Finding[]> {
  const linear =
    settings.linear &&
    (await import("../trackers/linear/connect.ts")).connectLinear({ settings: settings.linear, clock, db });
  return examineLinear({ settings, linear, clock }, installed);
}

async function probe(examined: Examined & { db: Db }, api: RepoApi): Promise<Finding[]> {
  const needs = { ...examined, clock };
  const id = await startProbe(needs, { api, name: newSecret() });
  try {
    for (let pause = 100; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
      const findings = await probeFindings(needs, api, id);
      if (findings) return findings;
      await sleep(pause);
    }
  } finally {
    await removeProbe(examined.db, id);
  }
}
