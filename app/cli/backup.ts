import { backup } from "../store/backup.ts";
import { EXIT } from "./exit.ts";
import { storeLocation } from "./operator.ts";
import type { Output } from "./output.ts";

export async function runBackup(file: string, output: Output): Promise<number> {
  const made = await backup(storeLocation(), file);
  output.say(`Saved ${made.bytes.toLocaleString("en")} bytes to ${made.file}.`);
  output.result(made);
  return EXIT.success;
}
