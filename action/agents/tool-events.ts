import { isAbsolute, relative, resolve } from "node:path";
import { z } from "zod";
import type { ToolKind } from "./agent.ts";
import type { CliEvent } from "./driver.ts";

const KINDS: [ToolKind, RegExp][] = [
  ["shell", /^(bash|shell|run_shell_command)$/i],
  ["edit", /^(edit|write|notebookedit|patch|apply_patch|replace|write_file)$/i],
  ["read", /^(read|glob|grep|read_file|read_many_files|grep_search|list_directory)$/i],
  ["plan", /^write_todos$/],
];

const text = z.string().optional().catch(undefined);
const Input = z
  .object({ command: text, file_path: text, path: text, patchText: text, paths: z.array(z.string()).optional() })
  .catch({});

export function toolCall(id: string, name: string, input: unknown): CliEvent {
  const kind = KINDS.find(([, names]) => names.test(name))?.[0] ?? "other";
  const { command, file_path, path, patchText = "", paths = [] } = Input.parse(input);
  const patched = Array.from(patchText.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)$/gm), ([, file]) => file);
  const named = [file_path, path, ...paths, ...patched].filter((file) => file !== undefined);
  return {
    type: "tool",
    ...{ id, name, kind, input },
    ...(kind === "shell" && { command }),
    ...((kind === "edit" || kind === "read") && { paths: named }),
  };
}

export function fromWorkspace(workspace: string, path: string): string {
  const inside = relative(workspace, resolve(workspace, path));
  return /^\.\.(\/|$)/.test(inside) || isAbsolute(inside) ? path : inside;
}

const KEPT_CHARACTERS = 4000;

/** Cuts between lines where it can, because half of a secret would escape redaction. */
export function toolResult(id: string, ok: boolean, whole: string): CliEvent {
  if (whole.length <= 2 * KEPT_CHARACTERS) return { type: "tool-result", id, ok, output: whole };
  const head = whole.slice(0, KEPT_CHARACTERS).replace(/\n.*$/, "");
  const tail = whole.slice(-KEPT_CHARACTERS).replace(/^.*\n(?=.)/, "");
  // A slice would keep the whole string in memory.
  return { type: "tool-result", id, ok, output: Buffer.from(`${head}\n[…]\n${tail}`).toString() };
}
