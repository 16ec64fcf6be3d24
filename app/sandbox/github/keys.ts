import { generateKeyPair, type KeyPairKeyObjectResult } from "node:crypto";
import { promisify } from "node:util";

const keys = new Map<string, Promise<KeyPairKeyObjectResult>>();

/** RSA keys are slow to make, so a process makes each one once. */
export function keyPair(purpose: "app" | "oidc"): Promise<KeyPairKeyObjectResult> {
  const pair = keys.get(purpose) ?? promisify(generateKeyPair)("rsa", { modulusLength: 2048 });
  keys.set(purpose, pair);
  return pair;
}
