import { z } from "zod";
import { HttpError } from "../runtime/http.ts";
import type { Services } from "../runtime/services.ts";
import { type Scope, setSwitch } from "../store/switches.ts";
import type { Viewer, Viewers } from "./auth/viewers.ts";
import { readTask } from "./data/tasks.ts";
import { notFound } from "./respond.ts";

const Request = z.object({
  scope: z.string().regex(/^(all|(repo|task):\d{1,15})$/),
  state: z.enum(["on", "paused", "killed"]),
  seen: z.enum(["paused", "killed"]).optional(),
});

interface Asked {
  viewers: Viewers;
  viewer: Viewer;
  form: URLSearchParams;
}

/** Returns why the switch is not as asked, if so. */
export async function flipSwitch(services: Services, asked: Asked): Promise<string | undefined> {
  const request = Request.safeParse(Object.fromEntries(asked.form)).data;
  if (!request) throw new HttpError(400, "The form does not say which switch to set, and how. Reload the page.");
  const { login, isOperator } = asked.viewer;
  const scope = await allowed(services, asked, request.scope);
  const refusal = await setSwitch(services, { ...request, scope, by: login, asOperator: isOperator });
  services.log.info({ ...request, login, refusal }, `A switch was ${refusal ? "refused" : "set"} from the dashboard`);
  return refusal;
}

async function allowed({ db }: Services, { viewers, viewer }: Asked, scope: string): Promise<Scope> {
  if (scope === "all") {
    if (viewer.isOperator) return scope;
    throw new HttpError(403, "Only those named in LEGION_OPERATORS can do that for all of Legion.");
  }
  const [kind, id = ""] = scope.split(":");
  const task = kind === "task" ? await readTask(db, viewer.repos, id) : undefined;
  const repo = kind === "task" ? task?.repo : viewer.repos.get(Number(id));
  if (!repo) throw notFound();
  if (!(await viewers.canWriteNow(viewer, repo)))
    throw new HttpError(
      403,
      `That needs write access to ${repo.fullName}, and GitHub did not confirm that you have it.`,
    );
  return task ? { taskId: task.id } : { repoId: repo.id };
}
