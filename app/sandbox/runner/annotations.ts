import { relative, resolve } from "node:path";
import type { JobEnd } from "./runner.ts";
import { decodeCommand } from "./shown-log.ts";

const ERROR_COMMAND = /^\s*::error (.*?)::(.*)$/gm;
const MOST = 50;

/** Reads `::error file=…,line=…::message` workflow commands, with paths made relative to the checkout. */
export function annotationsIn(log: string, workspace: string): NonNullable<JobEnd["annotations"]> {
  return Array.from(log.matchAll(ERROR_COMMAND))
    .flatMap(([, list = "", message = ""]) => {
      const properties = new Map(
        Array.from(list.matchAll(/(\w+)=([^,]*)/g), ([, key, value = ""]) => [key, decodeCommand(value)]),
      );
      const file = properties.get("file");
      if (!file) return [];
      const title = properties.get("title");
      return {
        path: relative(workspace, resolve(workspace, file)),
        line: Number.parseInt(properties.get("line") ?? "", 10) || 1,
        ...(title && { title }),
        message: decodeCommand(message),
      };
    })
    .slice(0, MOST);
}
