import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { cp, mkdtemp } from "node:fs/promises";
import { userInfo } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { inheritedEnvironment } from "../environment.ts";
import { pathFolders } from "../process/programs.ts";

/** What confined code sees of the machine's files. Nothing else exists for it. */
export interface View {
  readable: string[];
  writable: string[];
  /** Kept out of sight even inside a readable folder. What is named below one of these still shows. */
  hidden: string[];
  /** Writable folders of the job's own, by the path where each stands in for the machine's. */
  standIns: Record<string, string>;
}

const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store"],
  ...["/var/cache/fontconfig", "/var/lib/dpkg", "/var/lib/ca-certificates"],
];
/** A folder with one of these beside its programs is an installation. Without, it may as well hold a login. */
const INSTALLED_PARTS = ["lib", "libexec", "versions", "installs", "tools"];
const TOOLCHAIN = /^(JAVA_HOME|GOROOT|ANDROID_|DOTNET_ROOT|RUSTUP_HOME|RUNNER_TOOL_CACHE|SSL_CERT_)|_CA(_|INFO)/;

export const isWithin = (path: string, folder: string) => path === folder || path.startsWith(join(folder, "/"));

/** A path as it was given and as it really is, if it exists. */
export const spellings = (path: string) => (existsSync(path) ? [...new Set([resolve(path), realpathSync(path)])] : []);

function attempt<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** The runner's homes, and its own folder, which holds a self-hosted runner's credentials. */
export function privateFolders(): string[] {
  const runner = /^(.+)\/externals[^/]*\/node/.exec(process.execPath)?.[1];
  const folders = [process.env.HOME, ...attempt(() => [userInfo().homedir]), runner];
  return folders.flatMap((folder) => (folder && folder !== "/" ? spellings(folder) : []));
}

/** All that the programs in a folder need to run. */
export function installationOf(folder: string): string {
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (packages) return packages;
  const parent = dirname(folder);
  const holdsParts = () => INSTALLED_PARTS.some((part) => existsSync(join(parent, part)));
  const isProgramFolder = ["bin", "sbin", "shims", "libexec"].includes(basename(folder));
  return isProgramFolder && basename(parent) !== ".local" && holdsParts() ? parent : folder;
}

function linkedFrom(folder: string): string[] {
  const links = attempt(() => readdirSync(folder, { withFileTypes: true })).filter((entry) => entry.isSymbolicLink());
  return links.flatMap(({ name }) => spellings(resolve(folder, readlinkSync(join(folder, name))))).map(dirname);
}

/** The system, and the programs and toolchains that the runner's environment names, wherever they are installed. */
export function installedPrograms(hidden: string[]): string[] {
  const env = inheritedEnvironment();
  const onPath = pathFolders().flatMap(spellings);
  const linked = onPath.filter((folder) => !/^(\/usr)?\/s?bin$/.test(folder)).flatMap(linkedFrom);
  const isNarrow = (path: string) => ![...hidden, "/tmp", "/run", "/var"].some((folder) => isWithin(folder, path));
  const programs = [...new Set([...onPath, ...linked, dirname(process.execPath)])];
  const toolchains = Object.entries({ RUSTUP_HOME: join(env.HOME ?? "/", ".rustup"), ...env })
    .filter(([name, value]) => TOOLCHAIN.test(name) && isAbsolute(value))
    .map(([, value]) => value);
  const named = [...programs.flatMap((folder) => [installationOf(folder), folder]), ...toolchains];
  return [...SYSTEM, ...named.filter(isNarrow)];
}

/** /tmp, and the shims of pyenv and its like, which fail an install if they cannot rewrite those. */
export async function makeStandIns(folder: string): Promise<View["standIns"]> {
  const standIns: View["standIns"] = { "/tmp": await mkdtemp(join(folder, "tmp-")) };
  for (const shims of new Set(pathFolders().filter((one) => basename(one) === "shims" && existsSync(one)))) {
    const [path, copy] = [realpathSync(shims), await mkdtemp(join(folder, "shims-"))];
    await cp(path, copy, { recursive: true, verbatimSymlinks: true });
    standIns[path] = copy;
  }
  return standIns;
}

/** A read-only mount does not keep a program from a socket, so each one that listens is covered. */
function listeningSockets(): string[] {
  const paths = readFileSync("/proc/net/unix", "utf8").matchAll(/^\S+ \S+ \S+ 00010000 \S+ \S+ +\d+ (\/.*)$/gm);
  return Array.from(paths, ([, path = ""]) => path);
}

type Mount = { path: string; kind: "readable" | "writable" | "hidden" | "standIn" };

/** Bubblewrap's arguments for a view. `granted` is readable too, sockets included. */
export function mountsFor({ readable, writable, hidden, standIns }: View, granted: string[]): string[] {
  const all = (kind: Mount["kind"], paths: string[]) =>
    [...new Set(paths)].flatMap(spellings).map((path): Mount => ({ path, kind }));
  const wanted: Mount[] = [
    ...all("hidden", hidden),
    ...all("readable", [...readable, ...granted]),
    ...all("writable", writable),
    ...Object.keys(standIns).map((path): Mount => ({ path, kind: "standIn" })),
  ];
  const mounts: Mount[] = [];
  const around = (path: string) => mounts.findLast((mount) => isWithin(path, mount.path))?.kind;
  for (const mount of wanted.sort((a, b) => a.path.length - b.path.length)) {
    const outer = around(mount.path);
    // Nothing is ever mounted from inside a writable folder, where it could have been swapped for a link.
    if (outer === "writable") continue;
    if (mount.kind === "hidden" ? outer === "readable" : mount.kind !== outer) mounts.push(mount);
  }
  const isGranted = (path: string) => granted.flatMap(spellings).some((folder) => isWithin(path, folder));
  const sockets = listeningSockets().filter((path) => around(path) === "readable" && !isGranted(path));
  const flags = ({ path, kind }: Mount) =>
    ({
      standIn: ["--bind", standIns[path] ?? "", path],
      hidden: ["--tmpfs", path],
      readable: ["--ro-bind", path, path],
      writable: ["--bind", path, path],
    })[kind];
  const sealed = mounts.filter(({ kind }) => kind === "hidden").map(({ path }) => path);
  return [
    ...mounts.flatMap(flags),
    ...sockets.filter(existsSync).flatMap((path) => ["--ro-bind", "/dev/null", path]),
    ...[...sealed, "/"].flatMap((path) => ["--remount-ro", path]),
  ];
}
