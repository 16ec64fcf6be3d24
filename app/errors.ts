/** A problem that the reader can mend. Its message names the cause and the remedy, and is shown with no stack. */
export class UserError extends Error {}

/** A service asked Legion to slow down. Nothing is sent to it before `until`. */
export class RateLimited extends Error {
  readonly until: number;

  constructor(service: string, until: number) {
    super(`${service} is limiting requests until ${new Date(until).toISOString()}.`);
    this.until = until;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For work that can wait. Resolves to the rate limit that held it back, if one did. */
export async function limitOn(work: Promise<void>): Promise<RateLimited | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof RateLimited) return error;
    throw error;
  }
}
