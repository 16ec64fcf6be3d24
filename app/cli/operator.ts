import { fileURLToPath } from "node:url";
import { sourceOfCheckout } from "../onboarding/source.ts";
import { PACKAGE_ROOT } from "../sandbox/package-root.ts";
import { type Env, withSaved } from "../web/setup/saved.ts";
import { loadDotEnv } from "./dot-env.ts";

/** The environment, over `.env`, over what the set-up page saved. */
export function operatorEnv(): Env {
  loadDotEnv();
  return withSaved(process.env);
}

export function ownSource(): Promise<string | undefined> {
  return sourceOfCheckout(fileURLToPath(PACKAGE_ROOT));
}
