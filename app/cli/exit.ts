import { UserError } from "../errors.ts";

export const EXIT = { success: 0, failure: 1, wrongCall: 2 } as const;

/** The arguments make no sense, or name something that is not there. */
export class WrongCall extends UserError {}

/** Aborts on Ctrl-C, on a request to terminate, or when the terminal goes, so that the command can clean up. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  // The handlers stay, because npm forwards a Ctrl-C that the terminal has already delivered.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort());
  return controller.signal;
}
