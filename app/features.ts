import { approvals } from "./features/approvals/index.ts";
import { checks } from "./features/checks/index.ts";
import { confinement } from "./features/confinement/index.ts";
import { controls } from "./features/controls/index.ts";
import { conversation } from "./features/conversation/index.ts";
import { doctor } from "./features/doctor/index.ts";
import { e2e } from "./features/e2e/index.ts";
import { graph } from "./features/graph/index.ts";
import { implement } from "./features/implement/index.ts";
import { landing } from "./features/landing/index.ts";
import { lessons } from "./features/lessons/index.ts";
import { mcpServers } from "./features/mcp-servers/index.ts";
import { onboarding } from "./features/onboarding/index.ts";
import { plan } from "./features/plan/index.ts";
import { proof } from "./features/proof/index.ts";
import { reopening } from "./features/reopening/index.ts";
import { requirements } from "./features/requirements/index.ts";
import { restore } from "./features/restore/index.ts";
import { reverts } from "./features/reverts/index.ts";
import { review } from "./features/review/index.ts";
import { routes } from "./features/routes/index.ts";
import { spending } from "./features/spending/index.ts";
import { tasks } from "./features/tasks/index.ts";
import { uninstall } from "./features/uninstall/index.ts";
import { workflowEdits } from "./features/workflow-edits/index.ts";
import type { Feature } from "./runtime/feature.ts";
import { githubIssues } from "./trackers/github-issues/index.ts";
import { linear } from "./trackers/linear/index.ts";

/**
 * The only list of features. Where two have a say in the same thing, the earlier one is asked first.
 * The App cannot do without those in `ESSENTIAL`, which are the only ones that other code may import.
 */
export const FEATURES: readonly Feature[] = [
  githubIssues,
  linear,
  tasks,
  approvals,
  requirements,
  plan,
  implement,
  checks,
  landing,
  proof,
  e2e,
  review,
  conversation,
  reverts,
  restore,
  workflowEdits,
  confinement,
  lessons,
  mcpServers,
  graph,
  routes,
  reopening,
  controls,
  spending,
  doctor,
  onboarding,
  uninstall,
];

export const ESSENTIAL = [githubIssues, linear, tasks, implement, checks, landing, doctor, onboarding];
