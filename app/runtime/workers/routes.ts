import { Claim, Download, Heartbeat, ROUTES, Upload } from "../../../action/protocol/messages.ts";
import { type Call, type Route, readBody, readJson } from "../http.ts";
import type { Services } from "../services.ts";
import { authenticate, bearer, type Caller, tokenVerifier } from "./caller.ts";
import { claim } from "./claim.ts";
import { heartbeat } from "./heartbeat.ts";
import { next } from "./next.ts";
import { report } from "./report.ts";
import { download, UPLOAD_BYTES, upload } from "./transfers.ts";

export function workerRoutes(services: Services, stopping: AbortSignal): Record<string, Route> {
  const verify = tokenVerifier(services.settings.github.oidcIssuer, services.clock);
  const fromJob =
    (handle: (caller: Caller, request: Call) => Promise<unknown>): Route =>
    async (request) =>
      handle(await authenticate(services.db, request), request);
  return {
    [`POST ${ROUTES.claim}`]: async (request) =>
      claim(services, { oidcToken: bearer(request), verify, ...(await readJson(request, Claim)) }),

    [`POST ${ROUTES.heartbeat}`]: fromJob(async (caller, request) =>
      heartbeat(services, caller, await readJson(request, Heartbeat)),
    ),
    [`POST ${ROUTES.report}`]: fromJob((caller, request) => report(services, caller, request)),
    [`POST ${ROUTES.upload}`]: fromJob(async (caller, request) =>
      upload(services, caller, await readJson(request, Upload, UPLOAD_BYTES)),
    ),
    [`POST ${ROUTES.download}`]: fromJob(async (caller, request) =>
      download(services, caller, await readJson(request, Download)),
    ),
    [`POST ${ROUTES.next}`]: fromJob(async ({ job }, request) => {
      await readBody(request, 1024);
      return next(services, job, stopping);
    }),
  };
}
