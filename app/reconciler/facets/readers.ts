/** The functions that fetch some facets. */
export type Readers<Facets> = {
  [Name in keyof Facets]: Facets[Name] extends (...args: infer Args) => infer Value
    ? (...args: Args) => Promise<Value>
    : never;
};
