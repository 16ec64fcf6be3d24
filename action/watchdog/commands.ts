import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";

const COMMAND_CHARACTERS = 2000;
const TEST_RUNNER =
  /(?:^|[\s/])(?:pytest|unittest|tox|nox|vitest|jest|mocha|rspec|phpunit|ctest|nextest|(?:npm|pnpm|yarn|bun|deno|go|cargo|make|just|mvnw?|gradlew?|dotnet|mix|swift|rake|rails|playwright|manage\.py)(?: run)? test|node --test)(?=[\s:]|$)/;
const INSTALLER = /^\S+(?: \S+){0,2} (?:install|add|i) /;
const LOOKS =
  /^(?:cd|ls|cat|head|tail|grep|rg|find|git|echo|printf|pwd|wc|sed|awk|sort|diff|tree|which|test|\[|true|mkdir|touch|rm|mv|cp)(?:\s|$)/;
const WAITS = /^(?:sleep|curl|wget|nc|pg_isready)(?:\s|$)/;
const FAILING_TEST = [
  /^(?:FAILED|ERROR) (\S+::\S+)/gm, // pytest
  /^(?:FAIL|ERROR): (\w+ \(\S+\))/gm, // unittest
  /^ *FAIL +(\S+ > .+)$/gm, // Vitest
  /^ *● (?!Console)(.+)$/gm, // Jest
  /^ *--- FAIL: (\S+)/gm, // Go
  /^test (\S+) \.\.\. FAILED/gm, // Cargo
  /^ *not ok \d+ - (.+)$/gm, // TAP
];
const VOLATILE =
  /\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds)\b|\b0x[0-9a-f]+|\b\d\d:\d\d:\d\d\S*|(?<=\.[a-z]{1,4}):\d+(?::\d+)?|\bline \d+|\/tmp\/\S+/gi;

/** The simple commands of a command line. Quoting is ignored, which is good enough to tell what kind each is. */
function partsOf(command: string): string[] {
  return command
    .slice(0, COMMAND_CHARACTERS)
    .replace(/^\S*sh -l?c ["']?(.*?)["']?$/s, "$1")
    .split(/&&|[;\n]|\s\|\|?\s/)
    .map((part) => part.trim())
    .filter(Boolean);
}

export const isTestCommand = (command: string) =>
  partsOf(command).some((part) => !LOOKS.test(part) && !INSTALLER.test(part) && TEST_RUNNER.test(part));

/** An unknown program counts as running code, since it may be the project's own test script. */
export const runsCode = (command: string) => partsOf(command).some((part) => !LOOKS.test(part));

/** Waiting for a server fails the same way until it succeeds. */
export const isPolling = (command: string) => partsOf(command).some((part) => WAITS.test(part));

export function failingTests(output: string): string[] {
  const plain = stripVTControlCharacters(output);
  const names = FAILING_TEST.flatMap((pattern) => Array.from(plain.matchAll(pattern), ([, name = ""]) => name.trim()));
  return [...new Set(names)].sort();
}

export const reportsFailure = (output: string) =>
  /\b[1-9]\d* (?:failed|failing)\b/.test(stripVTControlCharacters(output)) || failingTests(output).length > 0;

export const digest = (text: string) => createHash("sha256").update(text).digest("base64");

/** Equal for two outputs that differ only in timings, addresses and line numbers. Counts and values still matter. */
export const fingerprint = (output: string) => digest(stripVTControlCharacters(output).replace(VOLATILE, ""));
