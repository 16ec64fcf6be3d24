import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { connect, type Server, type Socket } from "node:net";
import { cannotConfine } from "./bubblewrap.ts";

/**
 * Keeps a network namespace alive. A socket stays in the namespace where it was made, so this listens there and hands
 * the listener to the action, which then takes the connections itself.
 */
const KEEPER = `
process.on("disconnect", () => process.exit()).on("message", async ({ id, port, url, ms }) => {
  if (url) {
    const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(ms) }).catch(() => {});
    process.send({ id, value: response?.status });
    return response?.body?.cancel().catch(() => {});
  }
  const server = require("node:net").createServer().on("error", () => process.send({ id }));
  server.listen(port, "127.0.0.1", () => process.send({ id, value: server.address().port }, server, () => server.close()));
}).send({ id: 0, value: process.pid });`;

interface Reply {
  value?: number;
  server?: Server;
}

/** A network with only a loopback. All that a job confines shares it, and so reaches the services that it started. */
export class Network {
  pid = 0;
  readonly #keeper: ChildProcess;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  readonly #open = new Set<Server | Socket>();
  #asked = 0;
  #errors = "";

  private constructor(bwrap: string) {
    const namespaces = ["--unshare-user", "--unshare-net", "--cap-add", "CAP_NET_BIND_SERVICE", "--die-with-parent"];
    const args = [...namespaces, "--dev-bind", "/", "/", process.execPath, "-e", KEEPER];
    // Detached, so that a signal to the action's group leaves it time to save the session.
    this.#keeper = spawn(bwrap, args, {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    this.#keeper.stderr?.on("data", (chunk) => {
      this.#errors += chunk;
    });
    this.#keeper.on("message", ({ id, value }: { id: number; value?: number }, server) => {
      this.#waiting.get(id)?.({ value, server: server as Server | undefined });
      this.#waiting.delete(id);
    });
    const giveUp = () => {
      this.pid = 0;
      for (const answer of this.#waiting.values()) answer({});
    };
    this.#keeper.on("error", giveUp).on("close", giveUp);
  }

  static async open(bwrap: string): Promise<Network> {
    const network = new Network(bwrap);
    const { value } = await new Promise<Reply>((resolve) => network.#waiting.set(0, resolve));
    if (!value) throw cannotConfine(`Bubblewrap could not make a network (${network.#errors.trim()}).`);
    network.pid = value;
    return network;
  }

  #ask(question: object): Promise<Reply> {
    const id = ++this.#asked;
    return new Promise((resolve) => {
      this.#waiting.set(id, resolve);
      this.#keeper.send({ id, ...question }, (error) => error && resolve({}));
    });
  }

  /** Takes the connections to a port inside, any free one for 0, until `signal`. Undefined if the port is in use. */
  async listen(port: number, accept: (socket: Socket) => void, signal?: AbortSignal): Promise<number | undefined> {
    const { value, server } = await this.#ask({ port });
    if (!server) return undefined;
    this.#keep(Object.assign(server, { allowHalfOpen: true, noDelay: true }));
    server.on("connection", (socket) => accept(this.#keep(socket)));
    if (signal?.aborted || !this.pid) server.close();
    else signal?.addEventListener("abort", () => server.close(), { once: true });
    return value;
  }

  /** Makes a port of the runner's loopback the same port inside. */
  async forward(port: number, signal?: AbortSignal): Promise<boolean> {
    const relay = (inner: Socket) => {
      const outer = this.#keep(connect({ port, host: "localhost", allowHalfOpen: true, noDelay: true }));
      inner.on("error", () => outer.destroy()).pipe(outer);
      outer.on("error", () => inner.resetAndDestroy()).pipe(inner);
    };
    return (await this.listen(port, relay, signal)) !== undefined;
  }

  /** What a server inside answers to a GET, if anything. */
  async statusOf(url: string, ms: number): Promise<number | undefined> {
    return (await this.#ask({ url, ms })).value;
  }

  #keep<T extends Server | Socket>(one: T): T {
    this.#open.add(one);
    one.once("close", () => this.#open.delete(one));
    return one;
  }

  close(): void {
    this.pid = 0;
    for (const one of this.#open) "destroy" in one ? one.destroy() : one.close();
    this.#keeper.kill("SIGKILL");
  }
}

/** The TCP ports on which something listens, on the runner itself. */
export function listeningPorts(): number[] {
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter(existsSync).map((file) => readFileSync(file, "utf8"));
  const rows = tables.join("").matchAll(/^ *\d+: \w+:(\w{4}) \w+:0000 0A /gm);
  return [...new Set(Array.from(rows, ([, port = ""]) => Number.parseInt(port, 16)))];
}
