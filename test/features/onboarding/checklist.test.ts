import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { DAY, systemClock } from "../../../app/clock.ts";
import { findingsOn } from "../../../app/features/doctor/finding.ts";
import { linearChanges, parseLinear } from "../../../app/web/setup/linear.ts";
import { startServer } from "../../../app/web/setup/server.ts";
import { stepsOf } from "../../../app/web/setup/steps.ts";
import { folderWith } from "../../cli/legion.ts";

const address = "https://legion.example.com";
const app = { name: "legion", url: "", hookUrl: `${address}/api/github/webhooks`, lastDelivery: "7" };
const failing = (topic) => [findingsOn(topic).failure("Wrong.", "Mend it.")];
const doubting = (topic) => [findingsOn(topic).warning("Odd.", "Look at it.")];
const [PROBE, WORKFLOW] = ["Model keys and a probe run", "Workflow and config"];
const unprobed = { probe: undefined };

test.each([
  ["all is well", {}, []],
  ["the machine cannot reach its own address, but GitHub can", { doubt: { message: "" } }, []],
  ["another server says yes there", { doubt: { message: "", misleading: true } }, ["Address", "Webhooks"]],
  ["the last delivery failed", { findings: failing("Webhooks") }, ["Webhooks"]],
  ["there has been no delivery", { app: { ...app, lastDelivery: undefined } }, ["Webhooks"]],
  ["the last delivery went to the old address", { moved: { lastDelivery: "7" } }, ["Webhooks"]],
  ["a relay forwards webhooks", { app: { ...app, hookUrl: "https://relay.example.com" } }, []],
  ["webhooks go elsewhere", { app: { ...app, hookUrl: "" }, repository: unprobed }, ["Webhooks", PROBE]],
  ["a permission is missing", { findings: failing("Permissions") }, ["GitHub App"]],
  ["the workflow is missing", { repository: { findings: failing("Workflow") } }, [WORKFLOW, PROBE]],
  ["the config is wrong", { repository: { findings: failing("Config") } }, [WORKFLOW]],
  [
    "the workflow has another address",
    { repository: { findings: doubting("Workflow"), ...unprobed } },
    [WORKFLOW, PROBE],
  ],
  ["that address has worked", { repository: { findings: doubting("Workflow") } }, []],
  ["a key is refused", { repository: { probe: failing("Model keys"), hasMerged: true } }, [PROBE]],
  ["the probe is running", { repository: { probe: "running" } }, [PROBE]],
  ["a task has merged", { repository: { ...unprobed, hasMerged: true } }, []],
  ["it merged at the old address", { moved: {}, repository: { ...unprobed, hasMerged: true } }, [PROBE]],
  ["Linear refuses its key", { linear: { problems: ["Refused."] } }, ["Linear"]],
  ["Linear's application is not installed", { linear: { problems: [], lockout: "Not installed." } }, ["Linear"]],
])("what is left when %s", (_, facts, left) => {
  const repository = { name: "acme/shop", findings: [], probe: [], ...facts.repository };
  const steps = stepsOf({ address, app, findings: [], installed: ["acme/shop"], ...facts, repository });
  expect(steps.filter(({ state }) => state !== "done" && state !== "off").map(({ name }) => name)).toEqual(left);
});

const prefixed = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`LINEAR_${name}`, value]));
const ROUTING = { REPOSITORIES: "ENG=acme/api", APPROVERS: "lead@example.com" };
const APPLICATION = { CLIENT_ID: "id", CLIENT_SECRET: "old", WEBHOOK_SECRET: "signing", ...ROUTING };

test.each([
  ["empty secrets are kept", { CLIENT_SECRET: "", WEBHOOK_SECRET: "" }, APPLICATION],
  ["a new secret replaces one", { CLIENT_SECRET: "new" }, { ...APPLICATION, CLIENT_SECRET: "new" }],
  [
    "a key leaves nothing of the application",
    { CLIENT_ID: "", API_KEY: "key" },
    { API_KEY: "key", WEBHOOK_SECRET: "signing", ...ROUTING },
  ],
])("Linear's form: %s", (_, form, saved) => {
  expect(linearChanges({ form: prefixed(form), present: prefixed(APPLICATION), fixed: {} })).toEqual(prefixed(saved));
});

test("Linear's form removes a secret only when asked, and saves nothing of the environment's", () => {
  const form = { "remove-LINEAR_WEBHOOK_SECRET": "on" };
  const changes = linearChanges({ form, present: prefixed(APPLICATION), fixed: prefixed({ CLIENT_SECRET: "old" }) });
  expect(changes).toEqual(prefixed({ CLIENT_ID: "id", ...ROUTING }));
});

test.each([
  [{ CLIENT_SECRET: "" }, "CLIENT_SECRET"],
  [{ CLIENT_ID: "" }, "CLIENT_ID"],
  [{ API_KEY: "key" }, "API_KEY"],
  [{ WEBHOOK_SECRET: "changeme" }, "WEBHOOK_SECRET"],
  [{ REPOSITORIES: "acme/api" }, "REPOSITORIES"],
  [{ APPROVERS: "" }, "APPROVERS"],
])("Linear's form refuses %j at its field, and names no variable", (wrong, field) => {
  const { errors } = parseLinear(prefixed({ ...APPLICATION, ...wrong }));
  expect(errors).toEqual({ [`LINEAR_${field}`]: expect.not.stringContaining("LINEAR_") });
});

test("a link lasts a day, and the browser that it let in a week, over restarts", async () => {
  let days = 0;
  const clock = { ...systemClock, now: () => Date.now() + days * DAY };
  const env = { HOST: "127.0.0.1", PORT: "0", LEGION_DATA_DIR: folderWith({ "setup.json": "{ damaged" }) };
  async function start() {
    const server = await startServer({ env, clock, log: pino({ level: "silent" }) });
    onTestFinished(() => server.stop());
    return server;
  }
  const first = await start();
  const cookie = (await fetch(first.setupUrl, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];
  await first.stop();
  const { url, setupUrl } = await start();
  const statuses = async () => [
    (await fetch(setupUrl)).status,
    (await fetch(`${url}/setup`, { headers: { cookie } })).status,
  ];
  days = 2;
  expect(await statuses()).toEqual([403, 200]);
  days = 8;
  expect(await statuses()).toEqual([403, 403]);
});
