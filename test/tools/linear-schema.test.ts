import { readFileSync } from "node:fs";
import { buildClientSchema, execute, isEnumType, isRequiredArgument, parse, validate } from "graphql";
import { describe, expect, test } from "vitest";
import { schema as sandbox } from "../../app/sandbox/linear/schema.ts";
import { operations } from "../../app/trackers/linear/operations.ts";
import { storyInLinear } from "../trackers/linear/agent-story.ts";

function testOperations(schema) {
  test.each(Object.keys(operations))("the operation %s is valid", (name) => {
    expect(validate(schema, parse(operations[name].query))).toEqual([]);
  });
}

/** Each type, field, argument and enum value as a line, with the line of what it belongs to. */
function declarations(schema) {
  return Object.values(schema.getTypeMap())
    .filter(({ name }) => !name.startsWith("__"))
    .flatMap((type) => {
      const owner = `${type[Symbol.toStringTag]} ${type.name}`;
      const values = isEnumType(type) ? type.getValues().map(({ name }) => ({ line: `${type.name}.${name}` })) : [];
      const fields = Object.values(type.getFields?.() ?? {}).flatMap((field) => {
        const line = `${type.name}.${field.name}: ${field.type}`;
        const args = (field.args ?? []).map((arg) => ({
          line: `${line} (${arg.name}: ${arg.type})`,
          owner: line,
          required: isRequiredArgument(arg),
        }));
        return [{ line, owner, required: !field.args && isRequiredArgument(field) }, ...args];
      });
      return [{ line: owner }, ...values, ...fields];
    });
}

describe("against the sandbox's schema", () => testOperations(sandbox));

// Linear's schema is not part of this repository. LINEAR_SCHEMA names a file with its introspection result.
if (process.env.LINEAR_SCHEMA) {
  describe("against Linear's schema", () => {
    const introspection = JSON.parse(readFileSync(process.env.LINEAR_SCHEMA, "utf8"));
    const published = buildClientSchema(introspection.data ?? introspection);
    const ours = new Set(declarations(sandbox).map(({ line }) => line));
    const theirs = declarations(published);

    testOperations(published);

    test("every request of a story in Linear, and every reply of the sandbox's, fits the schema", async () => {
      const exchanges = [];
      await storyInLinear({ webhooks: false, watch: (exchange) => exchanges.push(exchange) });
      expect(new Set(exchanges.map(({ operation }) => operation)).size).toBeGreaterThan(15);
      for (const { query, variables, reply } of exchanges) {
        const document = parse(query);
        expect(validate(published, document)).toEqual([]);
        // Running the query over the reply checks the variables, and each value against its declared type.
        const answer = JSON.parse(JSON.stringify(reply));
        const { data, errors } = await execute({
          schema: published,
          document,
          variableValues: variables,
          rootValue: answer.data ?? {},
          fieldResolver: (source, _args, _context, { path }) => source[path.key],
          typeResolver: ({ type = "prompt" }) => `AgentActivity${type[0].toUpperCase()}${type.slice(1)}Content`,
        });
        if (answer.errors) expect(data, query).not.toBeUndefined();
        else expect({ data, errors }, query).toEqual({ data: answer.data });
      }
    });

    test("the sandbox declares nothing that Linear does not", () => {
      const known = new Set(theirs.map(({ line }) => line));
      expect([...ours].filter((line) => !known.has(line))).toEqual([]);
    });

    test("the sandbox leaves out no input that Linear requires", () => {
      expect(theirs.filter(({ line, owner, required }) => required && ours.has(owner) && !ours.has(line))).toEqual([]);
    });
  });
}
