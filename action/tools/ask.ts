import { z } from "zod";
import type { Environment } from "../environment.ts";
import { messageOf } from "../failure.ts";
import { abortAfter, scoped } from "../process/signals.ts";
import { gatherBriefing } from "../prompt/briefing.ts";
import { questionMessage } from "../prompt/messages.ts";
import { renderPrompt, untrusted } from "../prompt/prompt.ts";
import type { Agent } from "../protocol/assignment.ts";
import type { Escalation, Role } from "../protocol/results.ts";
import type { Run } from "../run/context.ts";
import { openSession, restoreSession } from "../run/sessions.ts";
import { takeTurn } from "../run/turn.ts";
import type { Repository } from "../workspace/checkout.ts";
import { findRun, listRuns } from "./handoffs.ts";
import { historyTools } from "./history.ts";
import { serveTools } from "./server.ts";
import { defineTool, type Tool } from "./tool.ts";

const MOST_QUESTIONS = 8;
const ANSWER_MINUTES = 8;

const Question = z.string().trim().min(1).max(10_000).describe("One specific question, with what you already know");
const Summarised = z.object({ summary: z.string().trim().min(1) });

interface Place {
  repository: Repository;
  env: Environment;
}

/** Who is asked. An earlier role has a run, whose session may have been saved, and a result. */
interface Asked {
  agent: Agent;
  role: Role;
  run?: string;
  result?: unknown;
}

export interface Advisers {
  /** The tools that put a question to another agent. That one gets neither, so questions cannot nest. */
  tools: Tool[];
  /** The oracle's view of what blocks the agent, unless the agent has already asked it or it has none. */
  secondOpinion(escalation: Escalation): Promise<string | undefined>;
}

export function advisersOf(run: Run, place: Place): Advisers {
  const { earlier, helpers } = run.assignment;
  const { oracle } = helpers;
  let questions = 0;
  let oracleAsked = false;
  const ask = async (asked: Asked, question: string, waiting?: AbortSignal) => {
    oracleAsked ||= asked.role === "oracle";
    if (++questions > MOST_QUESTIONS) {
      throw new Error(
        `A run may ask ${MOST_QUESTIONS} questions, and this one has. Decide with what you know, or escalate.`,
      );
    }
    return scoped(run.heartbeats.working, (scope) => {
      waiting?.addEventListener("abort", () => scope.abort());
      abortAfter(scope, ANSWER_MINUTES * 60_000, new Error(`No answer came in ${ANSWER_MINUTES} minutes.`));
      return consult(run, { ...place, asked, question, signal: scope.signal }).catch((error) => {
        throw new Error(run.log.line(`The ${asked.role} could not answer: ${messageOf(error)}`));
      });
    });
  };
  const limit = `It changes nothing, and costs money; a run may ask ${MOST_QUESTIONS} questions in all.`;
  const askRole = defineTool({
    name: "ask_role",
    description: `Asks the agent of an earlier run what it meant or why it decided as it did. ${limit} The runs are: ${listRuns(earlier)}.`,
    input: z.object({
      role: z.string().describe("A role or step for its latest run, or a run's id"),
      question: Question,
    }),
    call: ({ role, question }, signal) => ask(findRun(earlier, role), question, signal),
  });
  const askOracle = (agent: Agent) =>
    defineTool({
      name: "ask_oracle",
      description: `Asks a researcher that reads the code, its git history and the lessons of earlier tasks. Ask it before you escalate to a person. ${limit}`,
      input: z.object({ question: Question }),
      call: ({ question }, signal) => ask({ agent, role: "oracle" }, question, signal),
    });
  return {
    tools: [...(earlier.length > 0 ? [askRole] : []), ...(oracle ? [askOracle(oracle)] : [])],
    async secondOpinion({ blocker, options }) {
      if (!oracle || oracleAsked) return undefined;
      const question = `I am about to ask a person. Does the repository settle this?\n\n${[blocker, ...options].join("\n- ")}`;
      return ask({ agent: oracle, role: "oracle" }, question).catch(() => undefined);
    },
  };
}

async function consult(
  run: Run,
  given: Place & { asked: Asked; question: string; signal: AbortSignal },
): Promise<string> {
  const { repository, env, asked, question, signal } = given;
  const { agent, role } = asked;
  // Nothing can make a program of the repository's own read-only, and it could only repeat its handoff.
  if (agent.cli === "command") {
    if (!asked.run) throw new Error(`${agent.name} is a \`command\` agent, which cannot be kept from changing files.`);
    return `The ${role} takes no questions. This is all that it handed over:\n\n${untrusted(JSON.stringify(asked.result, null, 2))}`;
  }
  const session = await openSession({ ...run, signal }, repository, agent);
  try {
    const resumed = asked.run !== undefined && (await restoreSession(run, session, asked.run));
    const handoffs = { ...run.assignment.handoffs, ...(asked.run ? { [`the ${role}'s own`]: asked.result } : {}) };
    const reading = { writes: false, feedback: [], focus: undefined, skills: [], brief: {}, earlier: [], helpers: {} };
    const assignment = { ...run.assignment, ...reading, agent, role, handoffs };
    // Without its session, an earlier role is a researcher with that role's handoff.
    const researcher = { ...assignment, role: "oracle" as const };
    const briefing = await gatherBriefing({ assignment: researcher, repository, folder: await run.kept.newFolder() });
    const message = questionMessage({ from: run.assignment.role, question });
    const standIn = asked.run ? `Answer for this task's ${role}, from its handoff above.\n\n` : "";
    const { handBack } = session;
    const prompt = resumed
      ? message
      : renderPrompt({ assignment: researcher, briefing, handBack, sections: [["The question", standIn + message]] });

    let lastWords = "";
    const answer = await takeTurn(run, {
      session,
      prefix: `[${role}] `,
      turn: {
        assignment: resumed ? assignment : researcher,
        prompt,
        abilities: { shell: false, edit: false },
        readable: briefing.readable,
        servers: [await serveTools({ tools: historyTools(repository), secrets: run.secrets, signal })],
        workspace: repository.workspace,
        env,
        signal,
      },
      observe(event) {
        if (event.type === "text") lastWords = event.text;
      },
    });
    // An answer in plain words is still an answer.
    const text =
      answer.kind === "result"
        ? (Summarised.safeParse(answer.value).data?.summary ?? JSON.stringify(answer.value))
        : lastWords;
    if (!text.trim()) throw new Error("It ended without a word.");
    const caveat =
      asked.run && !resumed ? `The ${role}'s session is gone, so this answer rests on its handoff.\n\n` : "";
    return caveat + untrusted(text);
  } finally {
    await session.close();
  }
}
