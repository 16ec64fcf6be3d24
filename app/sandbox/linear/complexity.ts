import { type DocumentNode, type FieldNode, Kind, type SelectionSetNode, valueFromASTUntyped } from "graphql";
import { DEFAULT_PAGE } from "./paging.ts";

export const MAX_COMPLEXITY = 10_000;

/** A valid operation's price: 0.1 for a field and 1 for an object, times the size of each page around it. */
export function complexity(root: SelectionSetNode, document: DocumentNode, variables: Record<string, unknown>): number {
  const fragments = document.definitions.filter((definition) => definition.kind === Kind.FRAGMENT_DEFINITION);

  function pageSize(field: FieldNode): number {
    const argument = field.arguments?.find(({ name }) => name.value === "first" || name.value === "last");
    return Number((argument && valueFromASTUntyped(argument.value, variables)) ?? DEFAULT_PAGE);
  }

  function price(set: SelectionSetNode | undefined, size: number): number {
    const prices = (set?.selections ?? []).map((node) => {
      if (node.kind === Kind.INLINE_FRAGMENT) return price(node.selectionSet, size);
      if (node.kind === Kind.FRAGMENT_SPREAD) {
        return price(fragments.find(({ name }) => name.value === node.name.value)?.selectionSet, size);
      }
      if (!node.selectionSet) return 0.1;
      const count = node.name.value === "nodes" || node.name.value === "edges" ? size : 1;
      return count * (1 + price(node.selectionSet, pageSize(node)));
    });
    return prices.reduce((sum, each) => sum + each, 0);
  }

  return Math.ceil(price(root, 1));
}
