import type { Environment } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import type { Log } from "../log.ts";
import type { Assignment } from "../protocol/assignment.ts";
import type { Proof } from "../protocol/proof.ts";
import type { Repository } from "../workspace/checkout.ts";

export interface ProveOptions {
  assignment: Assignment;
  repository: Repository;
  workspace: string;
  env: Environment;
  folder: string;
  log: Log;
  signal: AbortSignal;
}

export async function prove(_options: ProveOptions): Promise<Proof> {
  throw new RunFailure("setup", "This release of the action cannot run the tdd gate.");
}
