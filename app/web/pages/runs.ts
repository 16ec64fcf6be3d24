import { z } from "zod";
import type { RunStatus } from "../../engine/run.ts";
import { clip } from "../../text/shorten.ts";
import type { ShownRun } from "../data/detail.ts";
import { evidencePath } from "../evidence.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { duration, facts, mark, money, type Status } from "./words.ts";

const STATUSES: Record<RunStatus, Status> = {
  queued: { tone: "idle", label: "Queued" },
  dispatched: { tone: "busy", label: "Starting" },
  running: { tone: "busy", label: "Running" },
  succeeded: { tone: "good", label: "Finished" },
  failed: { tone: "bad", label: "Failed" },
  escalated: { tone: "warn", label: "Asked for help" },
  cancelled: { tone: "idle", label: "Cancelled" },
};

const STANDINGS: Record<ShownRun["exhibits"][number]["standing"], Status> = {
  met: { tone: "good", label: "Met" },
  failed: { tone: "bad", label: "Failed" },
  unproven: { tone: "idle", label: "Shows nothing" },
};

const Summarised = z.object({ summary: z.string() });
const PICTURE = /\.(png|jpe?g|gif|webp)$/i;

export function runList(runs: ShownRun[], now: number): Html {
  return html`<ul class="card rows marked">${runs.map((run) => runRow(run, now))}</ul>`;
}

/** What a worker wrote is shown as plain text. */
function runRow(run: ShownRun, now: number): Html {
  const { agent, startedAt, endedAt, request } = run;
  const status = STATUSES[run.status];
  const said = run.failure?.message ?? run.escalation?.blocker ?? Summarised.safeParse(run.result).data?.summary;
  const details = facts(
    run.status !== "succeeded" && status.label,
    agent && [agent.name, agent.model && ` (${agent.model})`],
    startedAt && duration((endedAt ?? now) - startedAt),
    run.costUsd > 0 && [money(run.costUsd), run.estimated && " (estimated)"],
    run.url && link(run.url, "Log"),
  );
  return html`<li>${mark(status)}<div><div class="heading"><h3>${request.role}${request.focus && ` · ${request.focus}`}</h3>${details}</div>
    ${said && html`<p class="said">${clip(said, 1500)}</p>`}</div></li>`;
}

/** Newest first. Undefined when no run left any. */
export function evidenceList(runs: ShownRun[]): Html | undefined {
  const items = runs.toReversed().flatMap((run) => {
    const exhibits = run.exhibits.map(({ criterion, command, rerun, standing, why }, index) => {
      return html`<li>${mark(STANDINGS[standing])}<details id="exhibit-${run.id}-${index}">
        <summary>${clip(criterion, 500)} <code>${run.sha.slice(0, 7)}</code></summary>
        <p>${why}</p><pre>$ ${clip(command, 4000)}${"\n"}${rerun?.output.slice(-4000)}</pre></details></li>`;
    });
    return run.files.length > 0
      ? [...exhibits, html`<li class="files">${run.files.map((name) => file(run, name))}</li>`]
      : exhibits;
  });
  return items.length > 0 ? html`<ul class="card rows marked">${items}</ul>` : undefined;
}

function file(run: ShownRun, name: string): Content {
  const path = evidencePath(run.id, name);
  return html`<a href="${path}">${PICTURE.test(name) && html`<img src="${path}" alt="" loading="lazy">`}${name}</a>`;
}
