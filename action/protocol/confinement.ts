import { z } from "zod";

/** A name or an address, with `*.` for every name below it, and a port if it is neither 80 nor 443. */
export const HOST = /^(?:(?:\*\.(?=.*[a-z]))?[a-z\d_](?:[a-z\d_.-]{0,251}[a-z\d])?|\[[a-f\d:]{2,45}\])(?::\d{1,5})?$/;

const NOT_A_HOST = "must be a host with no scheme or path, such as api.example.com, *.example.com or example.com:8443";
const NOT_LOOPBACK = "is the runner itself: put the service's port under `allow_ports`";

const Host = z.string().regex(HOST);
const Port = z.int().min(1).max(65_535);

/** The config's `confinement` key. */
export const ConfinementSettings = z.object({
  allow_hosts: z
    .array(
      z
        .string()
        .trim()
        .toLowerCase()
        .regex(HOST, NOT_A_HOST)
        .regex(/^(?!(localhost|127\.0\.0\.1|\[::1\])(:|$))/, NOT_LOOPBACK),
    )
    .max(200)
    .default([]),
  allow_ports: z.array(Port).max(100).default([]),
  allow_paths: z
    .array(z.string().regex(/^~?\/+[^/]/, "must start with / or ~/, and name something below it"))
    .max(100)
    .default([]),
  docker: z.boolean().default(false),
});
export type ConfinementSettings = z.infer<typeof ConfinementSettings>;

export const MOST_HOSTS = 100;

/** The hosts that each set-up command reached on the default branch, by a digest of the command. */
const Sources = z.record(z.string().max(64), z.array(Host).max(MOST_HOSTS));
export type Sources = z.infer<typeof Sources>;

/** `sources` is what the task's earlier runs have learnt. */
export const AssignedConfinement = ConfinementSettings.extend({ sources: Sources.default({}) });
export type AssignedConfinement = z.infer<typeof AssignedConfinement>;

/** How a run was confined. `processes` keeps it from the action's process, and from nothing else. */
export const Confined = z.object({
  level: z.enum(["full", "processes", "none"]),
  /** The hosts that it reached, and those that it was refused. */
  reached: z.array(Host).max(MOST_HOSTS).default([]),
  blocked: z.array(Host).max(MOST_HOSTS).default([]),
  /** The runner's services that were open to it. */
  ports: z.array(Port).max(1000).default([]),
  docker: z.boolean().default(false),
  sources: Sources.default({}),
});
export type Confined = z.infer<typeof Confined>;
