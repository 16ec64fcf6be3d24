import { spawnSync } from "node:child_process";

const AS_NOBODY = ["/usr/bin/setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];

/** What to put before a command so that it runs as an ordinary user, who then owns these folders. */
export function asOrdinaryUser(...folders) {
  if (process.getuid() !== 0) return [];
  const [setpriv, ...args] = AS_NOBODY;
  // Where only root may enter this clone, a namespace gives the command another id and no capability.
  if (spawnSync(setpriv, [...args, "test", "-r", import.meta.filename]).status !== 0)
    return ["/usr/bin/unshare", "--map-user=65534", "--map-group=65534"];
  const handOver = `/bin/chown -R 65534:65534 ${folders.map((folder) => `'${folder}'`).join(" ")}`;
  // Unlike dash, bash passes on the variables of an action, which have dashes in their names.
  return ["/bin/bash", "-c", `${handOver} && exec "$@"`, "sh", ...AS_NOBODY];
}
