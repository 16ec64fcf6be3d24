import type { Equip } from "../equipment.ts";

/** Tells the agent what it can reach, so that it spends no turns on a way round. */
export const equip: Equip = async ({ assignment: { confinement, setup } }) => {
  if (!confinement || !setup) return {};
  const { allow_hosts, allow_ports, docker } = confinement;
  const reachable = [
    "the project's package sources",
    ...allow_hosts,
    ...allow_ports.map((port) => `localhost:${port}`),
  ];
  const lines = [
    `You can write to the workspace, your home and /tmp. There is no \`sudo\`${docker ? "" : " and no Docker"}.`,
    `You can reach servers that you or set-up start, and ${reachable.join(", ")}.`,
    "Other machines are reached only through the proxy in `$HTTPS_PROXY`. A program that ignores it has no network.",
    "That proxy answers 403 for any other host, and the people on this task are told which. Do not look for a way " +
      "round it. Do without the host, or escalate and name it.",
  ];
  return { sections: [["Confinement", lines.map((line) => `- ${line}`).join("\n")]] };
};
