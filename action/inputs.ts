import { getInput } from "@actions/core";
import { PROVIDER_KEYS, PROVIDERS, type Provider } from "./protocol/providers.ts";

export interface Inputs {
  job: string;
  appUrl: string;
  githubToken: string;
  /** As given: a JSON object or NAME=value lines. */
  setupSecrets: string;
  keys: Partial<Record<Provider, string>>;
  /** Where a provider's own API is reached, if the job's environment names another address for it. */
  addresses?: Partial<Record<Provider, string>>;
  repositoryUrl: string;
  workspace: string;
  temp: string;
  /** The file whose Markdown becomes the job's summary. */
  summaryFile?: string;
}

export function readInputs(): Inputs {
  const keys: Inputs["keys"] = {};
  const addresses: Inputs["addresses"] = {};
  for (const provider of PROVIDERS) {
    addresses[provider] = process.env[`LEGION_${provider.toUpperCase()}_URL`] || undefined;
    const key = getInput(PROVIDER_KEYS[provider].toLowerCase().replaceAll("_", "-"));
    if (key) keys[provider] = key;
  }
  const appUrl = getInput("app-url", { required: true }).replace(/\/+$/, "");
  if (!/^https?:\/\//.test(appUrl) || !URL.canParse(appUrl)) {
    throw new Error(
      `app-url is "${appUrl}", which is not an HTTP address. Correct it in .github/workflows/legion.yml.`,
    );
  }
  return {
    job: getInput("job", { required: true }),
    appUrl,
    githubToken: getInput("github-token"),
    setupSecrets: getInput("setup-secrets"),
    keys,
    addresses,
    repositoryUrl: `${fromRunner("GITHUB_SERVER_URL").replace(/\/+$/, "")}/${fromRunner("GITHUB_REPOSITORY")}.git`,
    workspace: fromRunner("GITHUB_WORKSPACE"),
    temp: fromRunner("RUNNER_TEMP"),
    summaryFile: process.env.GITHUB_STEP_SUMMARY,
  };
}

function fromRunner(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. This program runs as a step of a GitHub Actions job.`);
  return value;
}
