import { existsSync } from "node:fs";
import { backup } from "../operations/backup.ts";
import { EXIT } from "./exit.ts";
import type { Output } from "./output.ts";

export async function runBackup(file: string, output: Output): Promise<number> {
  if (existsSync(".env")) process.loadEnvFile(".env");
  const made = await backup({ dataDir: process.env.LEGION_DATA_DIR || ".legion" }, file);
  output.say(`Saved ${made.bytes.toLocaleString("en")} bytes to ${made.file}.`);
  output.result(made);
  return EXIT.success;
}
