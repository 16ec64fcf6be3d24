import { randomUUID } from "node:crypto";
import { isRefusal } from "../../github/errors.ts";
import { behindFence } from "../../store/fence.ts";
import {
  addEvents,
  eventFiler,
  makeUnreadDue,
  nextEventDue,
  putBack,
  renewEvent,
  takeEvents,
} from "../../store/inbox.ts";
import { PendingWrites, renewing } from "../../store/replica.ts";
import { Pump, type Queue, retryAt } from "../pump.ts";
import type { Services } from "../services.ts";
import { actOn } from "./act.ts";
import type { InboxEvent, Signal } from "./signal.ts";

const WIDTH = 8;
const MOST_PER_INSERT = 500;
/** With the pauses between them, about a day. */
const MOST_ATTEMPTS = 300;

/** Events are stored before they are acknowledged, and acted on afterwards. */
export class Inbox {
  readonly pump: Pump;
  readonly #services: Services;
  #batch: { events: InboxEvent[]; stored: Promise<void> } | undefined;

  constructor(services: Services) {
    this.#services = services;
    const queue = eventQueue(services);
    this.pump = new Pump({ queue, clock: services.clock, log: services.log, width: WIDTH });
  }

  /** Resolves once the event is on disk. Those that come together share one commit, which is most of the cost. */
  add(event: InboxEvent): Promise<void> {
    if (!this.#batch || this.#batch.events.length >= MOST_PER_INSERT) {
      const events: InboxEvent[] = [];
      this.#batch = { events, stored: new Promise(setImmediate).then(() => this.#store(events)) };
    }
    this.#batch.events.push(event);
    return this.#batch.stored;
  }

  /** After a restart, what the last process was reading is due at once. A replica leaves the others' events alone. */
  async resume(): Promise<void> {
    const { db, settings } = this.#services;
    if (!settings.databaseUrl) await makeUnreadDue(db);
    this.pump.poke();
  }

  async #store(events: InboxEvent[]): Promise<void> {
    if (this.#batch?.events === events) this.#batch = undefined;
    const now = this.#services.clock.now();
    const row = ({ id, signal }: InboxEvent) => ({ id, signal: JSON.stringify(signal), topic: topicOf(signal) });
    await addEvents(
      this.#services.db,
      events.map((event) => ({ ...row(event), received_at: now, due_at: now })),
    );
    this.pump.poke();
  }
}

function topicOf(signal: Signal): string | null {
  return "subject" in signal ? JSON.stringify(signal.subject) : null;
}

function eventQueue(services: Services): Queue {
  const { db, clock, settings } = services;
  const inTurn = turnTaker();
  const file = eventFiler(db);
  const pending = new PendingWrites();
  const reportStall = async ({ signal }: InboxEvent) => {
    if (!settings.databaseUrl || !("subject" in signal) || signal.subject.service !== "github") return;
    const event = { id: `stalled:${randomUUID()}`, signal: { kind: "stalled", subject: signal.subject } } as const;
    await pending.add(() => services.post(event));
  };
  return {
    async take(most) {
      await pending.settle();
      return (await takeEvents(db, { now: clock.now(), most })).map(({ id, attempts, topic, signal }) => {
        const renew = () => renewEvent(services, id);
        const work = async () => {
          const event = { id, signal: JSON.parse(signal), attempts };
          let wasHeld = false;
          try {
            wasHeld = await behindFence(settings, renew, () => read(services, event, file));
          } finally {
            if (!wasHeld) await reportStall(event);
          }
        };
        return () => renewing({ clock, renew }, () => inTurn(topic ?? id, work));
      });
    },
    nextDue: () => nextEventDue(db, clock.now()),
  };
}

/** Says whether this replica held the event to the end. */
async function read(
  services: Services,
  { id, signal, attempts }: InboxEvent & { attempts: number },
  file: (id: string) => Promise<boolean>,
): Promise<boolean> {
  const { db, clock, log } = services;

  try {
    const delivery = id.replace(/^\w+:(?=[^:]+$)/, "");
    const wake = (tasks: number[]) => {
      if (tasks.length > 0) log.info({ delivery, tasks }, "An event woke tasks");
      return services.wake(tasks);
    };
    await actOn({ ...services, wake }, signal);
    return await file(id);
  } catch (err) {
    const failures = attempts + 1;
    const hopeless = failures >= (isRefusal(err) ? 3 : MOST_ATTEMPTS);
    log[hopeless ? "error" : "warn"]({ err, delivery: id, failures }, "Could not act on an event");
    return putBack(db, id, {
      due_at: hopeless ? null : retryAt(err, { failures, now: clock.now() }),
      attempts: failures,
    });
  }
}

/** Events about one issue are read one after another, so that a command finds the task that a label just started. */
function turnTaker(): (topic: string, work: () => Promise<void>) => Promise<void> {
  const last = new Map<string, Promise<void>>();
  return (topic, work) => {
    const mine = (last.get(topic) ?? Promise.resolve()).then(work, work).finally(() => {
      if (last.get(topic) === mine) last.delete(topic);
    });
    last.set(topic, mine);
    return mine;
  };
}
