import { PROVIDER_KEYS } from "../../../action/protocol/providers.ts";
import { UserError } from "../../errors.ts";
import { SOURCE } from "./source.ts";

const SECRETS = [...Object.values(PROVIDER_KEYS), "SETUP_SECRETS"];

const expression = (source: string): string => `\${{ ${source} }}`;

/** The text of a repository's `.github/workflows/legion.yml`. `worker` is where Legion's source is, as `acme/legion@v1`. */
export function callerWorkflow({ appUrl, worker }: { appUrl: string; worker: string }): string {
  const [repository, ref] = worker.split("@");
  if (!SOURCE.test(worker)) {
    throw new UserError(`"${worker}" does not name Legion's source. Write it as owner/name@ref, like acme/legion@v1.`);
  }
  if (!/^https?:\/\/[^\s{}]+$/.test(appUrl)) {
    throw new UserError(`"${appUrl}" is not the App's address. Give its public URL, like https://legion.example.com.`);
  }
  return `# Legion starts this workflow whenever it has work for an agent.
name: Legion
run-name: Legion ${expression("inputs.job")}

on:
  workflow_dispatch:
    inputs:
      job:
        description: The id of the job to claim from the App
        type: string
        required: true
      runner:
        description: The label of the runner to work on
        type: string
        default: ubuntu-latest

permissions: {}

jobs:
  worker:
    uses: ${repository}/.github/workflows/worker.yml@${ref}
    permissions:
      contents: read # to fetch the code; only the App writes
      id-token: write # to prove to the App which run this is
    with:
      job: ${expression("inputs.job")}
      runner: ${expression("inputs.runner")}
      app-url: ${JSON.stringify(appUrl)}
    secrets:
${SECRETS.map((name) => `      ${name}: ${expression(`secrets.${name}`)}`).join("\n")}
`;
}
