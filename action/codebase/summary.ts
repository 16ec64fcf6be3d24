import { type Hotspot, hotspotsOf } from "./churn.ts";
import { coverageOf } from "./coverage.ts";
import { importsOf, linked, names } from "./link.ts";
import type { CodebaseIndex } from "./model.ts";

const HOTSPOTS = 20;

export interface Summary {
  files: Record<string, { imports: string[]; tests: string[]; exports: string[] }>;
  hotspots: Hotspot[];
}

/** The whole index, as `legion index --json` prints it. */
export function summaryOf(index: CodebaseIndex): Summary {
  const files: Summary["files"] = {};
  for (const path of linked(index).modules.keys()) {
    const tests = [...(coverageOf(index).get(path)?.keys() ?? [])];
    files[path] = { imports: importsOf(index, path), tests, exports: names(index).publicNames(path) };
  }
  return { files, hotspots: hotspotsOf(index).slice(0, HOTSPOTS) };
}
