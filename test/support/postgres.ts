import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { requireProgram } from "./tools.ts";

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function query(url, text) {
  const { Client } = await import("pg");
  const client = new Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Makes an empty database on the server, and returns its address. */
async function createDatabase(serverUrl) {
  const name = `legion_${randomUUID().replaceAll("-", "")}`;
  await query(serverUrl, `create database ${name}`);
  return new URL(`/${name}`, serverUrl).href;
}

/** With LEGION_TEST_POSTGRES set to a throw-away server's address, each story gets a database there. */
export async function databaseForStories(server = process.env.LEGION_TEST_POSTGRES) {
  return server ? createDatabase(server) : undefined;
}

/** A throw-away server on loopback. */
export async function startPostgres() {
  const dir = mkdtempSync(join(tmpdir(), "legion-postgres-"));
  const user = unprivileged();
  if (user.uid) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir, env: { PATH: process.env.PATH } };
  const init = ["--pgdata", dir, "--username=legion", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"];
  execFileSync(requireProgram("initdb"), init, options);
  const port = await freePort();
  const url = `postgres://legion@127.0.0.1:${port}/postgres`;
  const flags = ["-D", dir, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-F"];
  let server: ReturnType<typeof spawn>;
  const start = async () => {
    server = spawn(requireProgram("postgres"), flags, { ...options, stdio: "ignore" });
    await vi.waitFor(() => query(url, "select 1"), { timeout: 60_000, interval: 100 });
  };
  const halt = async () => {
    if (server.kill("SIGQUIT")) await once(server, "exit");
  };
  await start();
  return {
    url,
    createDatabase: () => createDatabase(url),
    /** As a crash would. */
    async restart() {
      await halt();
      await start();
    },
    async stop() {
      await halt();
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** Backs a database up, and returns the function that puts it back as it was. */
export function dump(databaseUrl, file) {
  const run = (program, ...args) => execFileSync(requireProgram(program), args, { env: { PATH: process.env.PATH } });
  run("pg_dump", "--format=custom", `--file=${file}`, databaseUrl);
  return async () => {
    const [server, name] = [new URL("/postgres", databaseUrl).href, new URL(databaseUrl).pathname.slice(1)];
    await query(server, `drop database ${name} with (force)`);
    await query(server, `create database ${name}`);
    run("pg_restore", `--dbname=${databaseUrl}`, file);
    // The old replica's turn at the sweep would run out by itself, but a story's sweeps are days apart.
    await query(databaseUrl, "delete from duties");
  };
}
