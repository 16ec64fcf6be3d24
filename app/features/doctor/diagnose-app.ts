import { code } from "../../text/inert.ts";
import { count, listed } from "../../text/words.ts";
import { PERMISSIONS, type Permission, WEBHOOK_PATH } from "../onboarding/permissions.ts";
import { type Finding, findingsOn, orElse } from "./finding.ts";

export type Grants = Record<string, string | undefined>;

interface AppFacts {
  name: string;
  permissions: Grants;
  events: string[];
  /** Undefined when the App's webhook is switched off. */
  hook: { url: string; contentType: string } | undefined;
  /** The App's answers to the latest deliveries, newest first; 0 for none. */
  deliveries: number[];
  publicUrl: string | undefined;
  canSignIn: boolean;
}

const PAGE = "the App's settings on GitHub";

export function diagnoseCredentials({ status, message }: { status: number | undefined; message: string }): Finding {
  const { failure } = findingsOn("Credentials");
  if (/'(Expiration time|Issued at)'/.test(message))
    return failure("GitHub finds the time in Legion's token wrong.", "Set this machine's clock right.");
  if (status === 401 || status === 404) {
    const remedy = `Compare APP_ID with ${PAGE}, generate a private key there, and set PRIVATE_KEY_PATH to it.`;
    return failure("GitHub does not accept this App id with this private key.", remedy);
  }
  return failure(`GitHub did not answer: ${code(message)}.`, "Check GITHUB_API_URL and this machine's network.");
}

export function diagnoseApp(facts: AppFacts): Finding[] {
  const { ok, warning } = findingsOn("Credentials");
  const signIn = `Set GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET from ${PAGE}.`;
  return [
    ok(`GitHub knows Legion as ${code(facts.name)}.`),
    ...(facts.canSignIn ? [] : [warning("Nobody can sign in to the dashboard.", signIn)]),
    ...diagnosePermissions(facts),
    ...diagnoseHook(facts),
  ];
}

export function lacking(grants: Grants): Permission[] {
  return PERMISSIONS.filter(({ name, access }) => grants[name] !== "write" && grants[name] !== access);
}

export function namedPermissions(permissions: Permission[]): string {
  return listed(permissions.map(({ title, access }) => `${title} (${access})`));
}

function diagnosePermissions({ permissions, events }: AppFacts): Finding[] {
  const { ok, warning, failure } = findingsOn("Permissions");
  const missing = lacking(permissions).filter(({ optional }) => !optional);
  const needed = PERMISSIONS.filter(({ optional }) => !optional).flatMap((permission) => permission.events);
  const unheard = needed.filter((event) => !events.includes(event));
  const used = PERMISSIONS.map(({ name }) => name);
  const spare = Object.keys(permissions).filter((name) => !used.includes(name));
  const where = `under "Permissions & events" in ${PAGE}`;
  return orElse(
    [
      missing.length > 0 &&
        failure(
          `The App lacks ${namedPermissions(missing)}.`,
          `Grant that ${where}, and accept it on the installation.`,
        ),
      unheard.length > 0 && failure(`The App does not hear ${listed(unheard.map(code))}.`, `Subscribe ${where}.`),
      spare.length > 0 &&
        warning(`The App has ${listed(spare.map(code))}, which Legion never uses.`, `Take that away ${where}.`),
    ],
    ok("The App has the permissions and events that it needs."),
  );
}

// The webhook's address is never quoted: a relay's is as good as a password, and this may become a public comment.
function diagnoseHook({ hook, deliveries, publicUrl }: AppFacts): Finding[] {
  const { ok, warning, failure } = findingsOn("Webhooks");
  const wanted = code(`${publicUrl ?? "https://YOUR-HOST"}${WEBHOOK_PATH}`);
  const setUrl = `Set the webhook URL to ${wanted} in ${PAGE}`;
  if (!hook?.url) return [failure("The App has no active webhook.", `${setUrl}, and tick "Active".`)];
  if (hook.contentType !== "json")
    return [failure("GitHub sends webhooks as forms.", "Set `content_type` to `json` with `PATCH /app/hook/config`.")];
  const [latest] = deliveries;
  const failed = deliveries.filter((status) => status < 200 || status >= 300);
  const elsewhere = publicUrl !== undefined && hook.url !== publicUrl + WEBHOOK_PATH;
  if (latest === 401) {
    const remedy = `Give WEBHOOK_SECRET and the webhook secret in ${PAGE} the same value.`;
    return [failure("Legion refused the latest delivery's signature.", remedy)];
  }
  if (latest !== undefined && failed.includes(latest)) {
    const how = latest === 0 ? "got no answer" : `was answered with HTTP ${latest}`;
    const remedy = elsewhere ? `${setUrl}.` : `Check that Legion is running, and that GitHub can reach ${wanted}.`;
    return [failure(`The latest delivery ${how}.`, remedy)];
  }
  const latestOnes = count(deliveries.length, "delivery", "deliveries");
  return orElse(
    [
      elsewhere &&
        warning("Webhooks go to another address than Legion's own.", `${setUrl}, unless a relay forwards them.`),
      latest === undefined && warning("GitHub has delivered nothing lately.", "Comment on an issue, and ask again."),
      failed.length > 0 &&
        warning(
          `${failed.length} of the latest ${latestOnes} failed, though the last one arrived.`,
          "The sweep makes up for them. If Legion was not down, look at its log and its proxy's.",
        ),
    ],
    ok(`The latest ${latestOnes} arrived.`),
  );
}

export interface LinearFacts {
  /** Linear will not let Legion in. */
  lockout?: { says: string; remedy: string };
  /** Why else a query failed. */
  error?: string;
  /** The repositories that teams are sent to, where the App is not installed. */
  uninstalled: string[];
  /** How many of those listed may approve. */
  approvers: number;
  /** What the settings name and the workspace lacks, and the teams that it has. */
  unknown?: { teams: string[]; people: string[]; teamKeys: string[] };
}

/** `inPublic` leaves teams and people unnamed. */
export function diagnoseLinear(facts: LinearFacts | undefined, { inPublic = false } = {}): Finding[] {
  const { ok, warning, failure } = findingsOn("Linear");
  if (!facts) return [ok("Not connected. Work comes from GitHub issues.")];
  const { teams = [], people = [] } = facts.unknown ?? {};
  const named = (names: string[]) => (inPublic ? `${names.length} of those listed` : listed(names.map(code)));
  return orElse(
    [
      facts.lockout && failure(facts.lockout.says, facts.lockout.remedy),
      facts.error !== undefined &&
        failure(
          `A query failed: ${code(facts.error)}`,
          "Check Linear's status, LINEAR_API_URL and this machine's network, and ask again.",
        ),
      ...facts.uninstalled.map((name) =>
        failure(
          `Tickets go to ${code(name)}, where the App is not installed.`,
          "Install it there, or correct LINEAR_REPOSITORIES.",
        ),
      ),
      teams.length > 0 &&
        warning(`Linear shows Legion no team for ${named(teams)}.`, "Correct the team keys in LINEAR_REPOSITORIES."),
      people.length > 0 &&
        warning(`Linear has no active user for ${named(people)}.`, "Correct LINEAR_APPROVERS or LINEAR_STARTERS."),
      facts.approvers === 0 && failure("Nobody may start work from Linear.", "List people in LINEAR_APPROVERS."),
    ],
    ok("Linear answers Legion's queries."),
  );
}
