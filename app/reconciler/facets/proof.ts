import type { ProofFacets } from "../../pipeline/proof/types.ts";
import type { World } from "../observe.ts";
import type { Pass } from "../pass.ts";
import type { Readers } from "./readers.ts";

export function proofReaders(_pass: Pass, _world: World): Readers<ProofFacets> {
  return {};
}
