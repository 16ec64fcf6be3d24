import type { AgentSession, Turn } from "../agents/agent.ts";
import type { Section } from "../equipment.ts";
import { messageOf } from "../failure.ts";
import { confinement } from "../process/confine.ts";
import { scoped } from "../process/signals.ts";
import { restartSection, steeringMessage } from "../prompt/messages.ts";
import type { Agent } from "../protocol/assignment.ts";
import type { Escalation } from "../protocol/results.ts";
import { type Intervention, Watchdog } from "../watchdog/watchdog.ts";
import type { Run } from "./context.ts";
import { Reading } from "./reading.ts";
import { type Answer, takeTurn } from "./turn.ts";

const TICK_MS = 30_000;

export interface Setting {
  /** What every turn has in common. */
  turn: Omit<Turn, "assignment" | "prompt" | "permit" | "signal">;
  wholePrompt(given: { handBack: string; sections: Section[]; resumed: boolean }): string;
  open(agent: Agent): Promise<AgentSession>;
  changedLines(): Promise<number>;
}

/** A run's talk with its agent, under the watchdog's eye and open to steering. */
export class Conversation {
  session: AgentSession;
  /** The watchdog has ended it. */
  givenUp = false;
  reading = new Reading();
  readonly #run: Run;
  readonly #setting: Setting;
  readonly #watchdog: Watchdog;
  /** Every message so far. An agent that keeps no conversation is told them all each time. */
  readonly #said: string[] = [];
  readonly #steeredWith: string[] = [];
  /** Until the session has had the whole prompt. */
  #opening: { sections: Section[]; resumed: boolean } | undefined;
  #turns = 0;

  constructor({
    run,
    setting,
    session,
    resumed,
  }: { run: Run; setting: Setting; session: AgentSession; resumed: boolean }) {
    const { watchdog: settings, role, writes, planned, helpers } = run.assignment;
    const { converses } = session;
    this.session = session;
    this.#run = run;
    this.#setting = setting;
    this.#opening = { sections: [], resumed };
    const canStepUp = helpers.stronger !== undefined;
    this.#watchdog = new Watchdog({ settings, role, writes, planned, canStepUp, converses, now: Date.now() });
  }

  /** Takes turns until the agent answers. The first call needs no message. */
  async say(message?: string): Promise<Answer> {
    let messages = message === undefined ? [] : [message];
    for (;;) {
      const ending = await this.#turn(messages);
      messages = [];
      if ("kind" in ending) {
        // Steering that came too late for this turn may change the answer.
        if (!this.session.converses || this.#run.heartbeats.steering.length === 0) return ending;
      } else if (ending.do === "nudge") {
        messages = [ending.text];
      } else {
        const escalation = ending.do === "escalate" ? ending.escalation : await this.#restart(ending);
        if (escalation) return this.#giveUp(ending.signal, escalation);
      }
    }
  }

  async #turn(messages: string[]): Promise<Answer | Intervention> {
    const { assignment, log, heartbeats } = this.#run;
    // This also fetches the steering that was sent before the turn began.
    await heartbeats.permit();
    const said = [...messages];
    for (const steering of heartbeats.steering) {
      said.push(steeringMessage(steering.text));
      this.#heard(steering);
    }
    this.#said.push(...said);
    const prompt = this.#prompt(said);
    const feedback = this.session.converses ? assignment.feedback : [...assignment.feedback, ...this.#said];
    const turn = { ...this.#setting.turn, assignment: { ...assignment, feedback }, prompt };
    return log.group(`The ${assignment.role}'s turn ${++this.#turns}`, () => {
      for (const text of said) log.line(`Legion says: ${text}`);
      return scoped(heartbeats.working, (scope) => this.#watch({ ...turn, signal: scope.signal }, scope));
    });
  }

  #prompt(said: string[]): string {
    const { handBack, converses } = this.session;
    const opening = this.#opening;
    if (!opening) return said.join("\n\n");
    if (converses) this.#opening = undefined;
    const later = converses ? said : this.#said;
    const sections: Section[] = later.length > 0 ? [["Messages for you", later.join("\n\n")]] : [];
    return this.#setting.wholePrompt({ ...opening, handBack, sections: [...opening.sections, ...sections] });
  }

  async #watch(turn: Omit<Turn, "permit">, scope: AbortController): Promise<Answer | Intervention> {
    const { assignment, log, heartbeats, secrets } = this.#run;
    const { session } = this;
    let interruption: Intervention | undefined;
    const announce = (intervention: Intervention) => {
      log.warning(`The watchdog saw ${intervention.signal}, and will ${intervention.do}.`);
      return intervention;
    };
    const intervene = (intervention: Intervention | undefined) => {
      if (!intervention) return;
      announce(intervention);
      if (intervention.do === "nudge" && session.steer(intervention.text)) return;
      interruption = intervention;
      scope.abort();
    };
    const ticker = setInterval(async () => {
      if (session.runsUnreportedTool?.()) this.#watchdog.unreportedTool(Date.now());
      const changedLines = assignment.writes ? await this.#setting.changedLines().catch(() => undefined) : undefined;
      const workspace = changedLines === undefined ? undefined : { changedLines };
      if (!scope.signal.aborted) intervene(this.#watchdog.tick(Date.now(), workspace));
    }, TICK_MS);
    heartbeats.onSteering = () => {
      for (const steering of heartbeats.steering) {
        if (scope.signal.aborted || !session.steer(steeringMessage(steering.text))) return;
        log.line(`Steered: ${steering.text}`);
        this.#heard(steering);
      }
    };

    try {
      const answer = await takeTurn(this.#run, {
        session,
        turn,
        observe: (raw) => {
          // Redacted on the way in: both shorten what they quote, and half a secret would no longer be found.
          const event = secrets.redactAll(raw);
          this.reading.observe(event);
          // Only after a failure: a browser's chatter is not worth an interruption.
          const blocked = event.type === "tool-result" && !event.ok && confinement()?.egress.news();
          if (blocked) session.steer(blocked);
          if (!scope.signal.aborted) intervene(this.#watchdog.observe(event, Date.now()));
        },
      });
      if (interruption) return interruption;
      const doubt =
        answer.kind === "result" && this.#watchdog.observe({ type: "result", value: answer.value }, Date.now());
      return doubt ? announce(doubt) : answer;
    } catch (error) {
      heartbeats.working.throwIfAborted();
      if (interruption) return interruption;
      throw error;
    } finally {
      clearInterval(ticker);
      heartbeats.onSteering = undefined;
    }
  }

  #giveUp(signal: string, escalation: Escalation): Answer {
    this.givenUp = true;
    return { kind: "result", value: { summary: `The watchdog stopped this run (${signal}).`, escalation } };
  }

  #heard(steering: { id: string; text: string }): void {
    this.#run.heartbeats.acknowledge(steering);
    this.#steeredWith.push(steeringMessage(steering.text));
  }

  /** Hands the work to the stronger helper, or gives the escalation to report if that cannot start. */
  async #restart({ signal, handoff }: { signal: string; handoff: string }): Promise<Escalation | undefined> {
    const { assignment, note, stepUp } = this.#run;
    const { stronger } = assignment.helpers;
    let fresh: AgentSession;
    try {
      if (!stronger) throw new Error("None is configured.");
      fresh = await this.#setting.open(stronger);
    } catch (error) {
      this.#run.signal.throwIfAborted();
      return {
        completed: handoff,
        blocker: `The agent is stuck (${signal}), and no stronger one could take over. ${messageOf(error)}`,
        options: ["Reply with guidance, and the agent goes on.", "Mend the stronger agent's set-up, and reply."],
      };
    }
    await this.session.close();
    this.session = fresh;
    this.reading = new Reading();
    // What people said to the first agent holds for the second.
    const steering: Section[] =
      this.#steeredWith.length > 0 ? [["Steering so far", this.#steeredWith.join("\n\n")]] : [];
    this.#opening = { sections: [restartSection(handoff), ...steering], resumed: false };
    this.#said.length = 0;
    stepUp();
    note(`The watchdog saw ${signal}, so ${stronger.name} took over from a handoff.`);
    return undefined;
  }
}
