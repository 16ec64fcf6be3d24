import {
  type DocumentNode,
  type FieldNode,
  Kind,
  separateOperations,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from "graphql";
import { schema } from "./schema.ts";

/** The SDK fails without these, so they are answered from a list that is always empty here. */
const NEEDED_LISTS = ["pinnedResources", "resourceSections", "projectStatuses"];
const field = (value: string): FieldNode => ({ kind: Kind.FIELD, name: { kind: Kind.NAME, value } });
const EMPTY_LIST: FieldNode = {
  ...field("facets"),
  selectionSet: { kind: Kind.SELECTION_SET, selections: [field("id")] },
};

/**
 * The models of Linear's SDK ask, in fragments, for every field that Linear has. Of a document with fragments, this
 * keeps what the sandbox knows, and the rest is absent from the answer. An operation's own fields must all be known.
 */
export function withinSchema(document: DocumentNode): DocumentNode {
  const fragments = document.definitions.filter((node) => node.kind === Kind.FRAGMENT_DEFINITION);
  if (fragments.length === 0) return document;
  const types = new TypeInfo(schema);
  const unknownVariables = new Set<string>();
  let inFragment = false;
  const pruned = visit(
    document,
    visitWithTypeInfo(types, {
      OperationDefinition() {
        inFragment = false;
      },
      FragmentDefinition() {
        inFragment = true;
      },
      VariableDefinition({ variable }) {
        if (types.getInputType()) return undefined;
        unknownVariables.add(variable.name.value);
        return null;
      },
      Argument: ({ value }) =>
        value.kind === Kind.VARIABLE && unknownVariables.has(value.name.value) ? null : undefined,
      Field: {
        leave({ name }) {
          if (!inFragment || types.getFieldDef()) return undefined;
          return NEEDED_LISTS.includes(name.value) ? { ...EMPTY_LIST, alias: name } : null;
        },
      },
    }),
  );
  // This leaves out the fragments that nothing uses any more.
  const operations = Object.values(separateOperations(pruned));
  return { ...pruned, definitions: [...new Set(operations.flatMap(({ definitions }) => definitions))] };
}
