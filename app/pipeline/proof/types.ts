export type ProofFacets = Record<never, never>;
