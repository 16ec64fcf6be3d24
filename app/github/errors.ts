import { UserError } from "../errors.ts";

export function statusOf(error: unknown): number | undefined {
  const status = error instanceof Error && "status" in error ? error.status : undefined;
  return typeof status === "number" ? status : undefined;
}

/** The service understood the request and said no, so sending it again would not help. */
export function isRefusal(error: unknown): boolean {
  return error instanceof UserError || [400, 403, 404, 410, 422].includes(statusOf(error) ?? 0);
}

/** Resolves to undefined where GitHub answers with one of these statuses. */
export async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statuses.includes(statusOf(error) ?? 0)) return undefined;
    throw error;
  }
}
