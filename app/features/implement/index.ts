import { z } from "zod";
import type { Feature } from "../../runtime/feature.ts";
import type { Handlers, Readers } from "../../runtime/visit/context.ts";
import type { WordingEffects } from "./account.ts";
import { readContributions, readConvention, readOwnIdentity } from "./authorship.ts";
import type { Contribution } from "./commit-message.ts";
import { emptyCommit, openPull, rewordPull } from "./effects.ts";
import { baseMergeMessage, runMessage } from "./messages.ts";
import { presentAtRest, presentBefore } from "./present.ts";
import type { Convention } from "./pull-title.ts";
import { implementStep, skillStep } from "./step.ts";

interface WordingFacets {
  convention: () => Convention;
  /** The App's name and address, as its commits have them. */
  ownIdentity: () => string;
  /** The pull request's commits that others made. */
  contributions: () => Contribution[];
}

const KEYS = {
  /** `true` stands for the App itself. */
  sign_off: z
    .union([
      z.boolean(),
      z.string().regex(/^[^<>\n]{1,200} <[^\s<>@]{1,200}@[^\s<>@]{1,200}>$/, "must be true, or read Name <address>"),
    ])
    .default(false),
};

declare module "../../engine/config.ts" {
  interface Config extends ValuesOf<typeof KEYS> {}
}

declare module "../../engine/snapshot.ts" {
  interface Facets extends WordingFacets {}
}

export const implement: Feature = {
  name: "implement",
  steps: [implementStep],
  skillStep,
  config: KEYS,
  before: presentBefore,
  atRest: (task, { steps }) => presentAtRest(task, steps),
  commitMessage: (context, made, run) => (run ? runMessage(context, run, made) : baseMergeMessage(context)),
  readers: ({ api }, { repo, pull }): Readers<WordingFacets> => ({
    convention: () => readConvention(api, repo.sha),
    ownIdentity: () => readOwnIdentity(api),
    contributions: () => readContributions(api, pull?.number ?? 0),
  }),
  effects: { openPull, rewordPull, emptyCommit } satisfies Handlers<keyof WordingEffects>,
};
