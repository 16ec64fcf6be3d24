import { z } from "zod";
import { Assignment } from "./assignment.ts";

// Every call is a POST of JSON with a bearer token: the job's OIDC token for the claim, the job token after it.
// Each may be repeated safely. A 4xx answer is final and carries a `Refusal`; anything else is worth another try.
export const ROUTES = {
  claim: "/worker/v1/claim",
  heartbeat: "/worker/v1/heartbeat",
  report: "/worker/v1/report",
} as const;

/** Names the job in the OIDC token, so that a token minted for anything else claims nothing. */
export const audienceFor = (job: string): string => `legion:${job}`;

export const Refusal = z.object({ error: z.string() });

export const Claim = z.object({
  job: z.string().max(64),
  /** The providers whose keys the runner has. */
  providers: z.array(z.string().max(64)).max(64),
});
export type Claim = z.infer<typeof Claim>;

export const Claimed = z.object({
  token: z.string(),
  heartbeat_seconds: z.number(),
  /** Null when there is nothing to do after all; `reason` then says why. */
  assignment: Assignment.nullable(),
  reason: z.string().optional(),
});
export type Claimed = z.infer<typeof Claimed>;

/** The run's totals so far. */
export const Usage = z.object({
  cost_usd: z.number().min(0).default(0),
  input_tokens: z.int().min(0).default(0),
  output_tokens: z.int().min(0).default(0),
});
export type Usage = z.infer<typeof Usage>;

export const Heartbeat = z.object({ run: z.string(), usage: Usage });
export type Heartbeat = z.infer<typeof Heartbeat>;

export const HeartbeatReply = z.object({ cancel: z.boolean() });
export type HeartbeatReply = z.infer<typeof HeartbeatReply>;

export const FileChange = z.union([
  z.object({ path: z.string(), deleted: z.literal(true) }),
  // Any of git's modes may be reported; the App's change policy decides which are allowed.
  z.object({ path: z.string(), mode: z.string(), base64: z.string() }),
]);
export type FileChange = z.infer<typeof FileChange>;

export const Failure = z.object({
  kind: z.enum([
    /** A `setup` command failed, or a secret or program that the run needs is missing. No model was paid. */
    "setup",
    /** The provider refused the key. */
    "credentials",
    /** The agent crashed or ran out of time. */
    "agent",
    /** The agent ended without a usable result. */
    "result",
    /** The change is too large or holds a secret. */
    "change",
  ]),
  message: z.string().max(20_000),
});
export type Failure = z.infer<typeof Failure>;

export const Report = z.discriminatedUnion("outcome", [
  z.object({
    run: z.string(),
    outcome: z.literal("finished"),
    result: z.unknown(),
    changes: z.array(FileChange),
    usage: Usage,
  }),
  z.object({ run: z.string(), outcome: z.literal("failed"), failure: Failure, usage: Usage }),
]);
export type Report = z.infer<typeof Report>;
