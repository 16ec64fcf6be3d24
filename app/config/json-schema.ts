import { z } from "zod";
import { Pipeline } from "../engine/config.ts";
import { stepOf, stepsOf } from "../engine/stages.ts";
import type { Policies } from "../engine/step.ts";
import { configSchema } from "./schema.ts";

export const SCHEMA_PATH = "/schema/legion.json";

type Schema = z.core.JSONSchema.JSONSchema;

/** For editors. What holds between keys, such as the order of steps, only `legion config check` can tell. */
export function configJsonSchema(features: Policies): Schema {
  const schema = convert(configSchema(features), { $ref: "#/definitions/pipeline" });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Legion's .github/legion.yml",
    ...schema,
    definitions: { pipeline: pipelineSchema(features) },
  };
}

/** It is the same for everyone and holds nothing private, so an editor in a browser may read it too. */
export function schemaResponse(features: Policies): Response {
  return Response.json(configJsonSchema(features), { headers: { "access-control-allow-origin": "*" } });
}

function convert(type: z.ZodType, pipeline?: Schema): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(type, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      if (pipeline && zodSchema._zod.def === Pipeline._zod.def) replace(jsonSchema, pipeline);
    },
  });
  forgive(schema);
  return schema;
}

function replace(schema: Record<string, unknown>, next: Schema): void {
  for (const key of Object.keys(schema)) delete schema[key];
  Object.assign(schema, next);
}

/** An editor must not mark what Legion reads well: an empty section, or one item in place of a list. */
function forgive(schema: unknown): void {
  if (!isSchema(schema)) return;
  const { type, items, properties = {}, additionalProperties, anyOf = [] } = schema;
  for (const inner of [items, additionalProperties, ...Object.values(properties), ...anyOf]) forgive(inner);
  if (type === "object") Object.assign(schema, { type: ["object", "null"] });
  // A reviewer may be given by its agent's name alone.
  if (properties.agent && properties.focus) replace(schema, { anyOf: [{ ...schema }, { type: "string" }] });
  if (type === "array" && isSchema(items)) replace(schema, { anyOf: [{ ...schema }, items, { type: "null" }] });
}

function isSchema(value: unknown): value is Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The config's own schema leaves a step's options to that step. */
function pipelineSchema(features: Policies): Schema {
  const options = Object.fromEntries(stepsOf(features).map((step) => [step.name, convert(step.options)]));
  const own = convert(stepOf({ step: "own", skill: "" }, features)?.options ?? z.never());
  const flat = (of: Schema, step: Schema): Schema => ({
    ...of,
    type: "object",
    properties: { step, ...of.properties },
    required: ["step", ...(of.required ?? [])],
  });
  const entry: Schema = {
    anyOf: [
      { enum: Object.keys(options) },
      { type: "object", properties: options, additionalProperties: own, minProperties: 1, maxProperties: 1 },
      ...Object.entries(options).map(([name, of]) => flat(of, { const: name })),
      flat(own, { type: "string" }),
    ],
  };
  return { anyOf: [{ type: "array", items: entry, minItems: 1 }, { enum: [...Object.keys(options), null] }] };
}
