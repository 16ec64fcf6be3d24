import { readFileSync } from "node:fs";

const UNITS = { KiB: 1024, MiB: 1024 * 1024 };
const page = readFileSync(new URL("../../../docs/operations.md", import.meta.url), "utf8");

/** The limits that docs/operations.md states, by section and then by input. */
export const STATED = Object.fromEntries(
  page.split(/^### /m).map((section) => {
    const rows = [...section.matchAll(/^\| ([^|]+) \| ([\d,]+)(?: (\w+))? \|/gm)].map(([, input, amount, unit]) => [
      input,
      Number(amount.replaceAll(",", "")) * (unit ? UNITS[unit] : 1),
    ]);
    return [section.split("\n")[0], Object.fromEntries(rows)];
  }),
);
