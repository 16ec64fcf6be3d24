import { MINUTE } from "../clock.ts";
import { isRefusal } from "../github/errors.ts";
import { Pump, type Queue, retryAt } from "../pump.ts";
import type { Services } from "../services.ts";
import { actOn } from "./act.ts";
import type { Letter, Signal } from "./signal.ts";

const WIDTH = 8;
const MOST_PER_INSERT = 500;
/** How long a letter that is being read stays hidden from other readers. */
const HOLD_MS = 5 * MINUTE;
/** With the pauses between them, about a day. */
const MOST_ATTEMPTS = 300;

/** Events are stored before they are acknowledged, and acted on afterwards. */
export class Inbox {
  readonly pump: Pump;
  readonly #services: Services;
  #batch: { letters: Letter[]; stored: Promise<void> } | undefined;

  constructor(services: Services) {
    this.#services = services;
    this.pump = new Pump({ queue: letterQueue(services), clock: services.clock, log: services.log, width: WIDTH });
  }

  /** Resolves once the letter is on disk. Those that come together share one commit, which is most of the cost. */
  add(letter: Letter): Promise<void> {
    if (!this.#batch || this.#batch.letters.length >= MOST_PER_INSERT) {
      const letters: Letter[] = [];
      this.#batch = { letters, stored: new Promise(setImmediate).then(() => this.#store(letters)) };
    }
    this.#batch.letters.push(letter);
    return this.#batch.stored;
  }

  /** After a restart, what the last process was reading is due at once. */
  async resume(): Promise<void> {
    await this.#services.db.updateTable("inbox").set({ due_at: 0 }).where("due_at", "is not", null).execute();
    this.pump.poke();
  }

  async #store(letters: Letter[]): Promise<void> {
    if (this.#batch?.letters === letters) this.#batch = undefined;
    const now = this.#services.clock.now();
    await this.#services.db
      .insertInto("inbox")
      .values(letters.map(({ id, signal }) => ({ id, signal: JSON.stringify(signal), received_at: now, due_at: now })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    this.pump.poke();
  }
}

function letterQueue(services: Services): Queue {
  const { db, clock } = services;
  const pending = db.selectFrom("inbox").where("due_at", "is not", null).orderBy("due_at");
  const inTurn = turnTaker();
  return {
    async take(most) {
      const now = clock.now();
      const rows = await pending.selectAll().where("due_at", "<=", now).limit(most).execute();
      if (rows.length === 0) return [];
      const held = db.updateTable("inbox").set({ due_at: now + HOLD_MS });
      await held
        .where(
          "id",
          "in",
          rows.map(({ id }) => id),
        )
        .execute();
      return rows.map(({ id, attempts, ...row }) => {
        const signal: Signal = JSON.parse(row.signal);
        const topic = "subject" in signal ? JSON.stringify(signal.subject) : id;
        return () => inTurn(topic, () => read(services, { id, signal, attempts }));
      });
    },
    nextDue: async () => (await pending.select("due_at").limit(1).executeTakeFirst())?.due_at ?? undefined,
  };
}

async function read(services: Services, { id, signal, attempts }: Letter & { attempts: number }): Promise<void> {
  const { db, clock, log } = services;
  const letter = db.updateTable("inbox").where("id", "=", id);
  try {
    await actOn(services, signal);
    // The id stays, to know a repeat by.
    await letter.set({ due_at: null, signal: "" }).execute();
  } catch (err) {
    const failures = attempts + 1;
    const hopeless = failures >= (isRefusal(err) ? 3 : MOST_ATTEMPTS);
    log[hopeless ? "error" : "warn"]({ err, delivery: id, failures }, "Could not act on an event");
    await letter
      .set({ due_at: hopeless ? null : retryAt(err, { failures, now: clock.now() }), attempts: failures })
      .execute();
  }
}

/** Letters about one issue are read one after another, so that a command finds the task that a label just started. */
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
