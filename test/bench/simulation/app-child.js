// The other end of `moveAppOut`. With no `now`, the App runs on real time.
import { subscribe } from "node:diagnostics_channel";
import { pino } from "pino";
import { load } from "./load.js";

const timers = new Map();
let count = 0;
let time;
let app;
let trace;

const parentsClock = {
  now: () => time,
  after(ms, callback) {
    const timer = ++count;
    timers.set(timer, callback);
    process.send({ timer, due: time + ms });
    return () => void (timers.delete(timer) && process.send({ timer }));
  },
};

function watchTraffic() {
  subscribe("http.server.request.start", () => trace.arrivals.push(performance.now()));
  subscribe("undici:request:create", ({ request }) => {
    trace.requests.set(request, { path: request.path, from: performance.now() });
  });
  subscribe("undici:request:headers", ({ request }) => {
    Object.assign(trace.requests.get(request) ?? {}, { until: performance.now() });
  });
}

const ANSWERS = {
  async start({ settings, now }) {
    const [{ startLegion }, { systemClock }] = await Promise.all([load("app/legion"), load("app/clock")]);
    (await load("app/legion")).keepHeapSmall();
    time = now;
    const log = pino({ level: process.env.LEGION_TEST_LOG ?? "silent" });
    app = await startLegion({ settings, log, clock: now ? parentsClock : systemClock });
    return app.url;
  },
  /** The baseline: it checks the signature, calls a handler that does nothing, and stores nothing. */
  async startBareProbot({ appId, privateKey, webhookSecret: secret }) {
    const [{ createNodeMiddleware, Probot }, { createServer }] = await Promise.all([
      import("probot"),
      import("node:http"),
    ]);
    const probot = new Probot({ appId, privateKey, secret, log: pino({ level: "silent" }) });
    const server = createServer(await createNodeMiddleware((bare) => bare.onAny(() => {}), { probot }));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    return `http://127.0.0.1:${server.address().port}`;
  },
  fire({ timer, now }) {
    time = now;
    const callback = timers.get(timer);
    timers.delete(timer);
    callback?.();
  },
  /** Moves this process's time alone, and fires every timer. The simulation cannot go on afterwards. */
  leap(ms) {
    const now = time + ms;
    for (const timer of [...timers.keys()]) ANSWERS.fire({ timer, now });
    return app.idle();
  },
  idle: () => app.idle(),
  tasks: () => app.tasks(),
  cpuMs: () => (process.cpuUsage().user + process.cpuUsage().system) / 1000,
  memory() {
    globalThis.gc();
    const { heapUsed, rss } = process.memoryUsage();
    return { heap: heapUsed / 1e6, resident: rss / 1e6, peak: (process.resourceUsage().maxRSS * 1024) / 1e6 };
  },
  /** When requests came in and went out, since this was last asked. */
  traffic() {
    const last = trace ?? watchTraffic();
    trace = { arrivals: [], requests: new Map() };
    return last && { arrivals: last.arrivals, requests: [...last.requests.values()] };
  },
};

process.on("disconnect", () => process.exit());
process.on("message", async ({ name, given, id }) => {
  const value = await ANSWERS[name](given);
  if (id) process.send({ answers: id, value });
});
