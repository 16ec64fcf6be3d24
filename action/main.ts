import { prepareAgent } from "./agents/prepare.ts";
import { messageOf } from "./failure.ts";
import { readInputs } from "./inputs.ts";
import { runJob } from "./job.ts";
import { Log } from "./log.ts";
import { Secrets } from "./secrets.ts";

const secrets = new Secrets();
const log = new Log(secrets);

const interruption = new AbortController();
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort());
// With nobody left to read the log, the processes that the job started must still be ended.
process.stdout.on("error", () => interruption.abort());

try {
  await runJob({ inputs: readInputs(), secrets, log, prepareAgent, interrupted: interruption.signal });
} catch (error) {
  log.error(messageOf(error));
  process.exitCode = 1;
} finally {
  log.close();
}
