import { MINUTE } from "../../bench/simulation/runner.js";

const BAD_GATEWAY = { status: 502, body: { message: "Bad Gateway" } };
const LIMITED = {
  status: 403,
  body: { message: "You have exceeded a secondary rate limit." },
  headers: { "retry-after": "60" },
};

/** How many times in a thousand each fault strikes: of deliveries, of jobs, of the App's reads or of its writes. */
const ODDS = {
  "dropped deliveries": 100,
  "repeated deliveries": 100,
  "late deliveries": 150,
  "vanished runners": 80,
  "failed reads": 15,
  "failed writes": 40,
  "lost answers": 80,
  "rate limits": 15,
  kills: 20,
  freezes: 20,
  "store failures": 15,
};

/** Sets faults on a simulation until `end()`. `counts` says how many of each struck. */
export function injectFaults({ github, clock }, { cluster, random, harshness }) {
  const counts = Object.fromEntries(Object.keys(ODDS).map((name) => [name, 0]));
  const draws = {};
  let over = false;
  // Each fault counts its own chances, so the seed fixes which of them strike, however the others interleave.
  const draw = (name, least, most) => {
    draws[name] = (draws[name] ?? 0) + 1;
    return random(`${name} ${draws[name]}`, least, most);
  };
  const comesUp = (name) => !over && draw(name, 0, 999) < ODDS[name] * harshness;
  const strikes = (name, act = () => true) => comesUp(name) && act() && ++counts[name];
  const aWhile = () => ({ ms: draw("pause", 1000, 3 * MINUTE) });
  // Most are short. At an even spread the App would be down for as long as issues take to come, and never catch up.
  const outage = () => ({ ms: Math.min(aWhile().ms, aWhile().ms, aWhile().ms) });
  const later = (delivery) => clock.after(aWhile().ms, () => void github.redeliver(delivery));

  github.filterDeliveries((delivery) => {
    if (strikes("dropped deliveries")) return false;
    if (strikes("late deliveries", () => later(delivery))) return false;
    strikes("repeated deliveries", () => later(delivery));
    return true;
  });
  github.intercept(({ caller, method }) => {
    if (caller !== "app") return undefined;
    if (method === "GET") return strikes("failed reads") ? { when: "before", answer: BAD_GATEWAY } : undefined;
    // These strike in mid-write, and the write may still go through.
    strikes("kills", () => cluster.kill(outage()));
    strikes("store failures", () => cluster.failStore(outage()));
    if (comesUp("freezes"))
      cluster.freeze({ ms: draw("frozen for", MINUTE, 5 * MINUTE), onFrozen: () => counts.freezes++ });
    if (strikes("failed writes")) return { when: "before", answer: BAD_GATEWAY };
    if (strikes("rate limits")) return { when: "before", answer: LIMITED };
    return strikes("lost answers")
      ? { when: "after", answer: draw("how lost", 0, 1) ? "drop" : BAD_GATEWAY }
      : undefined;
  });
  return {
    counts,
    runnerVanishes: () => Boolean(strikes("vanished runners")),
    end() {
      over = true;
    },
  };
}
