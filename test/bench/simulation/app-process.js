import { fork } from "node:child_process";
import { once } from "node:events";

/** The simulation then waits for this App in place of the sandbox's own. */
export function replaceApp(sandbox, app) {
  Object.defineProperty(sandbox, "app", { value: app });
}

/** Starts a module that answers messages. `ask(name, given)` calls its function of that name. */
export function startChild(url, onMessage) {
  const child = fork(url, { execArgv: ["--expose-gc"] });
  const asked = new Map();
  let count = 0;
  child.on("message", (message) => {
    asked.get(message.answers)?.resolve(message.value);
    if (!asked.delete(message.answers)) onMessage?.(message);
  });
  const exited = once(child, "exit").then(() => {
    for (const { reject } of asked.values()) reject(new Error(`${url} ended before it answered.`));
  });
  return {
    tell: (name, given) => child.connected && child.send({ name, given }),
    ask: (name, given) =>
      new Promise((resolve, reject) => {
        asked.set(++count, { resolve, reject });
        child.send({ name, given, id: count }, (error) => error && reject(error));
      }),
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Moves a simulation's App to a process of its own, still on the simulated clock, so that it is measured alone. */
export async function moveAppOut(simulation, changes = {}) {
  const { sandbox, clock } = simulation;
  await sandbox.stopApp();
  const timers = new Map();
  const child = startChild(new URL("app-child.js", import.meta.url), ({ timer, due }) => {
    timers.get(timer)?.();
    timers.delete(timer);
    const fire = () => timers.delete(timer) && child.tell("fire", { timer, now: clock.now() });
    if (due !== undefined) timers.set(timer, clock.after(due - clock.now(), fire));
  });
  const { step } = clock;
  clock.step = (limit) => {
    step(limit);
    child.tell("fire", { now: clock.now() });
  };
  await child.ask("start", { settings: { ...sandbox.settings, linear: undefined, ...changes }, now: clock.now() });
  replaceApp(sandbox, { idle: () => child.ask("idle"), tasks: () => child.ask("tasks") });
  const { stop } = simulation;
  simulation.stop = () => child.stop().then(stop);
  return child;
}
