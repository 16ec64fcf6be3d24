import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { prepareAgent } from "../../action/agents/prepare.ts";
import { Assignment } from "../../action/protocol/assignment.ts";
import { Report } from "../../action/protocol/messages.ts";
import { workThrough } from "../../action/run/assignments.ts";
import { Secrets } from "../../action/secrets.ts";
import {
  anAssignment,
  GITHUB_TOKEN,
  JOB_TOKEN,
  makeRepository,
  readable,
  startApp,
  temporaryFolder,
} from "./harness.ts";

export const talker = (name) => ({ name, cli: "claude", family: name });
export const result = (value = { summary: "Done." }) => ({ type: "result", value });
export const spends = (cost_usd) => ({ type: "usage", usage: { cost_usd, input_tokens: 1000, output_tokens: 10 } });
export const untilAborted = ({ signal }) =>
  new Promise((_, reject) =>
    signal.aborted ? reject(signal.reason) : signal.addEventListener("abort", () => reject(signal.reason)),
  );

export function edit({ workspace }, path, text) {
  mkdirSync(dirname(join(workspace, path)), { recursive: true });
  writeFileSync(join(workspace, path), text);
}

function recordedLog(secrets, lines) {
  const line = (text) => lines[lines.push(secrets.redact(text)) - 1];
  return {
    line,
    error: line,
    warning: line,
    drained: async () => {},
    mask: (name, value) => secrets.add(name, value),
    group: (title, work) => line(title) && work(),
  };
}

/** A conversation whose turns are lists of events, or generators that are given the turn and the session. */
function scriptedSession({ agent }, { scripts, steerable, turns }) {
  const session = {
    handBack: "Hand it back.",
    converses: true,
    steered: [],
    restored: undefined,
    async *turn(turn) {
      turns.push({ ...turn, agent: agent.name, restored: session.restored });
      const script = scripts[agent.name].shift();
      yield* typeof script === "function" ? script(turn, session) : script;
    },
    steer: (text) => steerable && session.steered.push(text) > 0,
    save: async () => Buffer.from(`memory of ${agent.name}`),
    async restore(saved) {
      if (String(saved).startsWith("memory")) session.restored = String(saved);
      return session.restored !== undefined;
    },
    close: async () => {},
  };
  return session;
}

/**
 * Works a claimed job in this process, which costs far less than starting the action. The agent is `run`, a command, or
 * `scripts.author`; other keys of `scripts` are other agents. `replies` is the App's, and may be a function of the assignment.
 */
export async function work({
  run,
  scripts,
  steerable = false,
  assignment: overrides,
  replies,
  inputs,
  folder = temporaryFolder(),
  ...contents
}) {
  const agent = scripts ? talker("author") : { name: "scripted", cli: "command", family: "in-house", run };
  const assignment = Assignment.parse(
    anAssignment({ agent, checkout: makeRepository(folder, contents), env: { OUT: folder }, ...overrides }),
  );
  const { url, calls } = await startApp(assignment, typeof replies === "function" ? replies(assignment) : replies);
  const [secrets, lines, turns] = [new Secrets(), [], []];
  secrets.add("GITHUB_TOKEN", GITHUB_TOKEN);
  const job = {
    app: { url, token: JOB_TOKEN, heartbeatMs: 50 },
    inputs: {
      githubToken: GITHUB_TOKEN,
      setupSecrets: "",
      keys: {},
      repositoryUrl: `file://${folder}/server/acme/shop.git`,
      workspace: join(folder, "workspace"),
      temp: join(folder, "temp"),
      ...inputs,
    },
    secrets,
    log: recordedLog(secrets, lines),
    prepareAgent: async (context) =>
      scripts?.[context.agent.name] ? scriptedSession(context, { scripts, steerable, turns }) : prepareAgent(context),
    interrupted: new AbortController().signal,
  };
  const code = await workThrough(job, assignment).then(
    () => 0,
    (error) => job.log.error(error.message) && 1,
  );
  const reports = calls.report.map(({ body }) => Report.parse(body));
  const report = reports.at(-1);
  return {
    code,
    log: lines.join("\n"),
    report,
    reports,
    calls,
    turns,
    folder,
    changes: readable(report?.changes ?? []),
  };
}
