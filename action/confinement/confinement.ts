import { mkdtemp, realpath } from "node:fs/promises";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "../environment.ts";
import { RunFailure } from "../failure.ts";
import type { Inputs } from "../inputs.ts";
import type { Log } from "../log.ts";
import type { Launch } from "../process/confine.ts";
import { shippedRoot } from "../prompt/skills.ts";
import type { AssignedConfinement, Confined, Sources } from "../protocol/confinement.ts";
import { bubblewrapped, cannotConfine, type Programs, requireBubblewrap } from "./bubblewrap.ts";
import { Egress } from "./egress.ts";
import { furnishHome } from "./home.ts";
import {
  installationOf,
  installedPrograms,
  isWithin,
  makeStandIns,
  mountsFor,
  privateFolders,
  spellings,
  type View,
} from "./mounts.ts";
import { listeningPorts, Network } from "./network.ts";

const PORT_POLL_MS = 500;
const LOOPBACK = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];
const PROXY_VARIABLES = [
  "http_proxy",
  "https_proxy",
  "HTTP_PROXY",
  "HTTPS_PROXY",
  "YARN_HTTP_PROXY",
  "YARN_HTTPS_PROXY",
];

interface Options {
  settings: AssignedConfinement;
  inputs: Pick<Inputs, "workspace" | "temp">;
  /** The job's own folder, which stays hidden, and the one inside it that holds every agent's home. */
  folder: string;
  shared: string;
  log: Pick<Log, "line">;
}

/** The files and the network that all of a job's agents, and all of the repository's code, are held to. */
export class Confinement {
  readonly egress: Egress;
  /** What this job has learnt. */
  readonly sources: Sources = {};
  /** The one checkout that can be seen. Set-up swaps it while it runs on the default branch's files. */
  workspace: string;
  readonly shared: string;
  /** Leads set-up to its home, and everything after it to what it installed there. */
  environment: Environment = {};
  readonly network: Network;
  readonly #programs: Programs;
  readonly #view: Omit<View, "writable">;
  readonly #granted: string[];
  readonly #docker: string | undefined;
  /** The allowed ports on which nothing has listened yet. Until then, a service inside may have the number. */
  readonly #awaited: Set<number>;
  readonly #ports: number[] = [];
  readonly #poll = setInterval(() => void this.#forwardAwaited(), PORT_POLL_MS).unref();
  #proxyPort = 0;

  private constructor(options: Options, parts: { programs: Programs; network: Network; standIns: View["standIns"] }) {
    const { settings, inputs } = options;
    const hidden = [...privateFolders(), ...spellings(inputs.temp)];
    const socket = process.env.DOCKER_HOST?.match(/^unix:\/\/(.+)/)?.[1] ?? "/var/run/docker.sock";
    this.egress = new Egress(settings.allow_hosts);
    this.workspace = inputs.workspace;
    this.shared = options.shared;
    this.network = parts.network;
    this.#programs = parts.programs;
    this.#view = { hidden, readable: [...installedPrograms(hidden), shippedRoot()], standIns: parts.standIns };
    this.#docker = settings.docker ? socket : undefined;
    this.#granted = settings.allow_paths.map((path) => path.replace(/^~/, homedir())).concat(this.#docker ?? []);
    this.#awaited = new Set(settings.allow_ports);
  }

  /** Throws, with the remedy, where the runner cannot confine. */
  static async open(options: Options): Promise<Confinement> {
    const programs = await requireBubblewrap(options.log);
    const [standIns, home] = await Promise.all([makeStandIns(options.folder), mkdtemp(join(options.shared, "home-"))]);
    const environment = await furnishHome(home);
    const opened = new Confinement(options, { programs, standIns, network: await Network.open(programs.bwrap) });
    opened.environment = environment;
    opened.#proxyPort = (await opened.network.listen(0, opened.#proxy())) ?? 0;
    return opened;
  }

  /** Most runs ask for no host, and need not load the proxy. */
  #proxy(): (socket: Socket) => void {
    let loaded: Promise<(socket: Socket) => void> | undefined;
    return async (socket) => {
      socket.on("error", () => socket.destroy());
      loaded ??= import("./filter.ts").then(({ filteringProxy }) =>
        filteringProxy((host) => this.egress.permits(host)),
      );
      (await loaded)(socket);
    };
  }

  async wrap(launch: Launch): Promise<Launch> {
    await this.#forwardAwaited();
    const { pid } = this.network;
    if (!pid) throw cannotConfine("The process that holds its network has ended. Check the runner's memory.");
    const mounts = mountsFor({ ...this.#view, writable: [this.workspace, this.shared] }, this.#granted);
    return bubblewrapped({ ...launch, env: this.#inside(launch.env) }, { ...this.#programs, pid, mounts });
  }

  #inside({ all_proxy, ALL_PROXY, ...env }: Environment): Environment {
    const port = this.#proxyPort;
    // Java reads neither the proxy variables nor HOME.
    const java = [
      ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`),
      `-Daether.connector.http.useSystemProperties=true -Duser.home=${this.environment.HOME}`,
    ].join(" ");
    return {
      ...env,
      ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, `http://127.0.0.1:${port}`])),
      ...Object.fromEntries(["no_proxy", "NO_PROXY"].map((name) => [name, LOOPBACK.join(",")])),
      ...Object.fromEntries(["MAVEN_OPTS", "GRADLE_OPTS"].map((name) => [name, `${java} ${env[name] ?? ""}`.trim()])),
      ...(env.TMPDIR === process.env.TMPDIR && { TMPDIR: "/tmp" }),
      ...(this.#docker && { DOCKER_HOST: `unix://${this.#docker}` }),
    };
  }

  /** As Playwright takes it. Chromium would otherwise pass by the proxy for all of 127.0.0.0/8. */
  get browserProxy(): { server: string; bypass: string } {
    return {
      server: `http://127.0.0.1:${this.#proxyPort}`,
      bypass: "<-loopback>,localhost,*.localhost,127.0.0.1,[::1],0.0.0.0",
    };
  }

  /** Shows a program that the action has installed. */
  async show(program: string): Promise<void> {
    this.#view.readable.push(installationOf(dirname(await realpath(program))));
  }

  canWrite(path: string): boolean {
    return [this.workspace, this.shared].flatMap(spellings).some((folder) => isWithin(path, folder));
  }

  /** Opens one of the action's own servers to the inside, until `signal`. */
  async admit(port: number, signal: AbortSignal): Promise<void> {
    if (!(await this.network.forward(port, signal)))
      throw new RunFailure("agent", `Legion needs port ${port}, which something in the confinement is using.`);
  }

  /** Opens a service of the runner's. False if a service inside has its port. */
  async openPort(port: number): Promise<boolean> {
    this.#awaited.delete(port);
    return (await this.network.forward(port)) && this.#ports.push(port) > 0;
  }

  async #forwardAwaited(): Promise<void> {
    const ready = this.#awaited.size > 0 ? listeningPorts().filter((port) => this.#awaited.has(port)) : [];
    await Promise.all(ready.map((port) => this.openPort(port)));
  }

  /** The account of the run that has just ended. */
  account(): Confined {
    const hosts = this.egress.settle();
    return { level: "full", ...hosts, ports: this.#ports, docker: this.#docker !== undefined, sources: this.sources };
  }

  close(): void {
    clearInterval(this.#poll);
    this.network.close();
  }
}
