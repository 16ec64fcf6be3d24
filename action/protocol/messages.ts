import { z } from "zod";
import { Accounts } from "./accounts.ts";
import { Agent, Assignment } from "./assignment.ts";
import { Confined } from "./confinement.ts";
import { TestRun } from "./proof.ts";

// Every call is a POST of JSON with a bearer token: the job's OIDC token for the claim, the job token after it.
// Each may be repeated safely. A 4xx answer is final and carries a `Refusal`; anything else is worth another try.
export const ROUTES = {
  claim: "/worker/v1/claim",
  heartbeat: "/worker/v1/heartbeat",
  report: "/worker/v1/report",
  next: "/worker/v1/next",
  upload: "/worker/v1/upload",
  download: "/worker/v1/download",
  probe: "/worker/v1/probe",
} as const;

/** Names the job in the OIDC token, so that a token minted for anything else claims nothing. */
export const audienceFor = (job: string): string => `legion:${job}`;

export const Refusal = z.object({ error: z.string() });

/** worker.yml passes no secret to a job whose id begins so. */
export const SECRETLESS = "fork-";

export const Claim = z.object({
  job: z.string().max(64),
  /** The providers whose keys the runner has. */
  providers: z.array(z.string().max(64)).max(64),
  /** This worker knows `confinement`. An older one would pass over it. */
  confines: z.boolean().optional(),
  /** It can swap its OIDC token for a provider's credential. */
  federates: z.boolean().optional(),
  /** From a `SECRETLESS` job that was indeed given none. */
  secretless: z.boolean().optional(),
});
export type Claim = z.infer<typeof Claim>;

export const Claimed = z.object({
  token: z.string(),
  heartbeat_seconds: z.number(),
  /** Null when there is nothing to do after all; `reason` then says why. */
  assignment: Assignment.nullable(),
  reason: z.string().optional(),
  /**
   * The job tries its keys, the gateway's at each of these addresses, and sends a `ProbeReport`. It then carries out
   * `trial`, a prover's assignment on the default branch, and sends the report again with the outcome.
   */
  probe: z
    .object({
      gateways: z.array(z.string()),
      accounts: Accounts.optional(),
      /** Each of these is proved by one small request to its model. */
      agents: z.array(Agent).optional(),
      trial: Assignment.optional(),
    })
    .optional(),
});
export type Claimed = z.infer<typeof Claimed>;

/** The run's totals so far. */
export const Usage = z.object({
  cost_usd: z.number().min(0).default(0),
  input_tokens: z.int().min(0).default(0),
  output_tokens: z.int().min(0).default(0),
});
export type Usage = z.infer<typeof Usage>;

export const Heartbeat = z.object({
  run: z.string(),
  usage: Usage,
  /** The models whose price is not known, and was estimated. */
  estimated: z.array(z.string().max(200)).max(20).optional(),
  /** The ids of the steering messages that have reached the agent. */
  steered: z.array(z.string()).max(1000).default([]),
});
export type Heartbeat = z.infer<typeof Heartbeat>;

export const HeartbeatReply = z.object({
  cancel: z.boolean(),
  /** Why the run must end now and hand back its unfinished work, as a `budget` failure. */
  stop: z.string().optional(),
  /** What the run may spend beyond this heartbeat's usage if no later one is answered. */
  allowance_usd: z.number().min(0).optional(),
  /** Sent again with each reply until a heartbeat or the report names them in `steered`. */
  steering: z.array(z.object({ id: z.string(), text: z.string() })).default([]),
});
export type HeartbeatReply = z.infer<typeof HeartbeatReply>;

export const FileChange = z.union([
  z.object({ path: z.string(), deleted: z.literal(true) }),
  // Any of git's modes may be reported; the App's change policy decides which are allowed.
  z.object({
    path: z.string(),
    mode: z.string(),
    base64: z.string(),
    /** In a merge: the file is as the incoming commit has it, and `base64` is empty. */
    incoming: z.boolean().optional(),
  }),
]);
export type FileChange = z.infer<typeof FileChange>;

export const Failure = z.object({
  kind: z.enum([
    /** A `setup` command failed, or a secret or program that the run needs is missing. No model was paid. */
    "setup",
    /** The provider refused the key. */
    "credentials",
    /** The provider's quota or credit is spent. */
    "quota",
    /** The provider said to slow down, or is overloaded. */
    "rate-limit",
    /** The App said `stop`, or could not be reached and the allowance ran out. */
    "budget",
    /** The run reached its time limit. */
    "timeout",
    /** The agent crashed, or the job was stopped. */
    "agent",
    /** The agent ended without a usable result. */
    "result",
    /** The change is too large or holds a secret. */
    "change",
  ]),
  message: z.string().max(20_000),
  retry_after_seconds: z.number().min(0).optional(),
});
export type Failure = z.infer<typeof Failure>;

/** Whether a failure cut sound work short, so that its changes and its session are worth keeping. */
export const isInterruption = ({ kind }: { kind: string }): boolean =>
  ["budget", "quota", "rate-limit", "timeout"].includes(kind);

const Reported = Heartbeat.extend({
  /** The stronger helper took over, and so is an author too. */
  stepped_up: z.boolean().default(false),
  /** What people should know of how the run went, such as that its session could not be restored. */
  notes: z.array(z.string().max(1000)).max(20).default([]),
  confined: Confined.optional(),
  /** The job will ask for its next assignment. */
  will_wait: z.boolean().default(false),
});

/** With an escalation or an interruption, `changes` is the unfinished work. */
export const Report = z.discriminatedUnion("outcome", [
  Reported.extend({ outcome: z.literal("finished"), result: z.unknown(), changes: z.array(FileChange) }),
  Reported.extend({ outcome: z.literal("failed"), failure: Failure, changes: z.array(FileChange).default([]) }),
]);
export type Report = z.infer<typeof Report>;

/** The request's body is `{}`. The App holds it for up to 20 seconds; with neither field set, the job asks again. */
export const Next = z.object({ assignment: Assignment.optional(), retire: z.string().optional() });
export type Next = z.infer<typeof Next>;

/**
 * `run` is always the caller's own. A session is named by the id of the run that saved it, and a run uploads only its
 * own, before its report. Evidence is named like a file. The `index` is one for each repository; the App takes it only
 * from a job in which no agent or repository code has run, which a job shows by sending it before its first heartbeat.
 */
export const Download = z.object({
  run: z.string(),
  kind: z.enum(["session", "evidence", "index", "image"]),
  name: z.string().regex(/^\w[\w.-]{0,99}$/),
});
export type Download = z.infer<typeof Download>;

export const Upload = Download.extend({ kind: Download.shape.kind.exclude(["image"]), base64: z.string() });
export type Upload = z.infer<typeof Upload>;

export const Downloaded = z.object({ base64: z.string().nullable() });

export const KeyProof = z.object({
  provider: z.string().max(64),
  outcome: z.enum(["works", "refused", "unproved"]),
  /** The provider's HTTP status, or 0 with no answer. Its words stay on the runner, as they may quote the key. */
  status: z.int().min(0).max(999),
  /** The agent whose model was asked. Without it, models were listed. */
  agent: z.string().max(200).optional(),
  /** The job's OIDC token was used, not a key. With `exchange`, it got no credential for that. */
  federated: z.boolean().optional(),
  exchange: z.boolean().optional(),
  /** The key is a subscription's token, and was sent nowhere. */
  subscription: z.boolean().optional(),
});
export type KeyProof = z.infer<typeof KeyProof>;

/** How `setup` and the tests went on the default branch. */
export const Trial = z.object({
  /** Why the checkout or `setup` failed. No test has run then. */
  failure: z.string().max(20_000).optional(),
  tests: z.array(TestRun).max(64),
  /** Whether the runner can keep an agent from the action's process. */
  confines: z.boolean(),
});
export type Trial = z.infer<typeof Trial>;

export const ProbeReport = z.object({ job: Claim.shape.job, keys: z.array(KeyProof).max(64), trial: Trial.optional() });
export type ProbeReport = z.infer<typeof ProbeReport>;
