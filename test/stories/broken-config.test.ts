import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

test("an approval that is given under a broken config merges nothing until it is mended, and no run is repeated", async () => {
  const world = await startWorld();
  const { pull } = await world.start();
  const [path, runs] = [".github/legion.yml", world.runs().length];
  const config = world.git("show", `main:${path}`);
  await world.push("main", { [path]: "pipeline: [implement" });
  await pull.say("/legion approve");
  expect(await pull.merged()).toBe(false);

  await world.push("main", { [path]: config });
  await world.settle();
  expect(await pull.merged()).toBe(true);
  expect(world.runs()).toHaveLength(runs);
});
