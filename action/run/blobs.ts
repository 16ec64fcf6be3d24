import { type AppLink, postPatiently, routeOf } from "../app-client.ts";
import type { Log } from "../log.ts";
import { abortAfter, scoped } from "../process/signals.ts";
import { LIMITS } from "../protocol/limits.ts";
import { type Download, Downloaded, type Upload } from "../protocol/messages.ts";

/** A run can do without any of these, so it waits for them far less long than to report. */
const PATIENCE_MS = 120_000;

/** Files that the App keeps between jobs. Both methods throw if it refuses or cannot be reached. */
export interface Blobs {
  upload(kind: Upload["kind"], name: string, content: Buffer): Promise<void>;
  download(kind: Download["kind"], name: string): Promise<Buffer | undefined>;
}

export function blobsOf({
  app,
  run,
  log,
  signal,
}: {
  app: AppLink;
  run: string;
  log: Log;
  signal: AbortSignal;
}): Blobs {
  const send = (route: "upload" | "download", body: Download | Upload) =>
    scoped(signal, (scope) => {
      abortAfter(scope, PATIENCE_MS, new Error("no answer came in time"));
      return postPatiently({ ...routeOf(app, route), body, timeoutMs: PATIENCE_MS, signal: scope.signal }, log);
    });
  return {
    async upload(kind, name, content) {
      if (content.length > LIMITS.blobBytes) throw new Error(`It is over the limit of ${LIMITS.blobBytes} bytes.`);
      await send("upload", { run, kind, name, base64: content.toString("base64") });
    },
    async download(kind, name) {
      const { base64 } = Downloaded.parse(await send("download", { run, kind, name }));
      return base64 === null ? undefined : Buffer.from(base64, "base64");
    },
  };
}
