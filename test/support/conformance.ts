import { expect, onTestFinished } from "vitest";
import type { SandboxGitHub } from "../../app/sandbox/github/handle.ts";
import { loadOpenApi } from "./openapi.ts";

const { problems, deliveryProblems } = loadOpenApi();

/** Fails the running test unless all that passes through this GitHub fits the published description. */
export function holdToDescription(github: SandboxGitHub): void {
  const found = new Set<string>();
  github.onExchange((exchange) => {
    for (const problem of problems(exchange)) found.add(problem);
  });
  onTestFinished(() => {
    for (const problem of github.deliveries.flatMap(deliveryProblems)) found.add(problem);
    expect([...found], "traffic that GitHub's description does not allow").toEqual([]);
  });
}
