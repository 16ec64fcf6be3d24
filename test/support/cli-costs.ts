import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { temporaryFolder } from "../action/harness.ts";
import { pathWithAgents } from "./mock-model.ts";
import { requireProgram } from "./tools.ts";

/** A PATH on which the two CLIs that report dollars keep a copy of what they print. `dollars` adds up their own figures. */
export function overhearCosts() {
  const folder = temporaryFolder();
  const log = join(folder, "printed");
  writeFileSync(log, "");
  for (const cli of ["claude", "opencode"]) {
    const script = `#!/bin/bash\nset -o pipefail\n"${requireProgram(cli)}" "$@" | while IFS= read -r line || [ "$line" ]; do echo "$line" >> "${log}"; echo "$line"; done\n`;
    writeFileSync(join(folder, cli), script, { mode: 0o755 });
  }
  const printed = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .filter((line) => /^\{.*\}$/.test(line))
      .map((line) => JSON.parse(line));
  const costsIn = (event) =>
    event.type === "step_finish"
      ? [event.part.cost]
      : Object.values(event.model_usage_since_last_result ?? {}).map(({ costUSD }) => costUSD);
  return {
    path: [folder, pathWithAgents()].join(delimiter),
    printed,
    dollars: () =>
      printed()
        .flatMap(costsIn)
        .reduce((sum, cost) => sum + cost, 0),
  };
}
