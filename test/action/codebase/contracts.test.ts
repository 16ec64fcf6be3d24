// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are source code
import { expect, test } from "vitest";
import { analyseDiff } from "../../../action/codebase/analysis.ts";
import { contractsOf } from "../../../action/codebase/contracts/impact.ts";
import { diffOf, snapshotOf } from "./support.ts";

const CONTRACTS = {
  "api/openapi.yaml": `openapi: 3.1.0
paths:
  /pets:
    get: {operationId: listPets}
    post: {operationId: createPet}
  /pets/{petId}: {$ref: pet.yaml}
components: {schemas: {Pet: {properties: {name: {type: string}}}}}`,
  "api/pet.yaml": "get: {responses: {200: {$ref: 'openapi.yaml#/components/schemas/Pet'}}}\ndelete: {}",
  "api/pay.proto":
    'syntax = "proto3";\nservice Billing { rpc ChargeCard(Charge) returns (Charge); }\nmessage Charge { int32 cents = 1; }',
  "api/schema.graphql": "type Query { petNames: [String] }\ntype Mutation { adopt(id: ID): Boolean }",
};
const GET = "GET /pets/{petId}";
const FASTAPI = 'r = APIRouter(prefix="/pets")\n@r.get("/{id}")\ndef show(id):\n  return 1';
const FETCH = "export function load(id) {\n  return fetch(`${base}/api/v1/pets/${id}?full=1`);\n}";

test.each([
  ["s.py", FASTAPI, `${GET} served by s.py:2 in show`],
  ["s.py", '@app.route("/pets", methods=["POST"])\ndef make(): ...', "POST /pets served by s.py:1 in make"],
  [
    "s.js",
    'function drop() {}\nrouter.delete("/pets/:id", auth, drop);',
    "DELETE /pets/{petId} served by s.js:1 in drop",
  ],
  ["s.js", 'app.get("/pets", (req) => {\n  db.delete(1);\n});', "GET /pets served by s.js:1"],
  [
    "s.go",
    'package s\nfunc show() {}\nfunc f() { m.HandleFunc("GET /pets/{id}", show) }',
    `${GET} served by s.go:2 in show`,
  ],
  [
    "s.go",
    'package s\nfunc mk() {}\nfunc f() { m.HandleFunc("/pets", mk).Methods("POST") }',
    "POST /pets served by s.go:2 in mk",
  ],
  [
    "s.rs",
    'fn mk() {}\nfn f() { Router::new().route("/x", get(x)).route("/pets", post(mk)); }',
    "POST /pets served by s.rs:1 in mk",
  ],
  [
    "S.java",
    '@RequestMapping("/pets") class S {\n  @PostMapping\n  void make() {}\n}',
    "POST /pets served by S.java:2 in S.make",
  ],
  ["S.java", "class S implements PetsApi {\n  void listPets() {}\n}", "GET /pets served by S.java:2 in S.listPets"],
  ["c.ts", FETCH, `${GET} called by c.ts:2 in load`],
  ["c.ts", 'fetch("/pets", { method: "POST" }); fetch("/owners/1/pets"); open("pets");', "POST /pets called by c.ts:1"],
  ["c.py", 'def f(id): requests.delete(BASE + "/pets/" + id)', "DELETE /pets/{petId} called by c.py:1 in f"],
  ["c.go", 'package c\nfunc f() { http.Get(fmt.Sprintf("%s/pets/%d", base, 1)) }', `${GET} called by c.go:2 in f`],
  ["c.py", "def f(client): client.create_pet(1)", "POST /pets called by c.py:1 in f"],
  [
    "s.py",
    "class B(pb.BillingServicer):\n  def ChargeCard(self, r, c): ...",
    "Billing.ChargeCard served by s.py:2 in B.ChargeCard",
  ],
  [
    "c.go",
    "package c\nfunc f() { pb.NewBillingClient(c).ChargeCard(x, y) }",
    "Billing.ChargeCard called by c.go:2 in f",
  ],
  ["pay_pb2_grpc.py", "class BillingServicer:\n  def ChargeCard(self): ...", ""],
  [
    "s.js",
    "const r = {\n  Mutation: {\n    adopt: () => 1,\n  },\n};\nfunction petNames() {}",
    "Mutation.adopt served by s.js:3 in r.adopt",
  ],
  [
    "s.py",
    "class Query:\n  def resolve_pet_names(self): ...",
    "Query.petNames served by s.py:2 in Query.resolve_pet_names",
  ],
  [
    "c.ts",
    "const Q = gql`\n  query All {\n    names: petNames\n  }\n  ${PART}\n`;",
    "Query.petNames called by c.ts:3 in Q",
  ],
  [
    "s.js",
    "gql`type Query { toys: Int }`;\nconst r = {\n  Query: {\n    toys() {},\n  },\n};",
    "Query.toys served by s.js:4 in r.toys",
  ],
  ["c.graphql", "mutation { adopt(id: 1) }", "Mutation.adopt called by c.graphql:1"],
])("%s with %j", async (path, source, expected) => {
  const { linked } = contractsOf(await snapshotOf({ ...CONTRACTS, [path]: source }), [path]);
  const links = linked.flatMap(({ operation, servers, callers }) => [
    ...servers.map((site) => `${operation} served by ${site}`),
    ...callers.map((site) => `${operation} called by ${site}`),
  ]);
  expect(links.join()).toBe(expected);
});

const BOTH = "Served by s.py:2 in show. Called by c.ts:2 in load.";

test.each([
  ["s.py", "return 1", "return 2", `note: The change touches the server of ${GET} in api/openapi.yaml. ${BOTH}`],
  ["c.ts", "full=1", "full=2", `note: The change touches a caller of ${GET} in api/openapi.yaml. ${BOTH}`],
  [
    "api/openapi.yaml",
    "name:",
    "title:",
    `note: The change touches the contract of ${GET} in api/openapi.yaml. ${BOTH}`,
  ],
  ["api/openapi.yaml", "{type: string}", "{type: string, description: Its name}", ""],
  [
    "api/pet.yaml",
    "get:",
    "put:",
    `warning: ${GET} is gone from api/openapi.yaml, and still stands in c.ts, s.py. ${BOTH}`,
  ],
  ["api/pay.proto", "int32", "int64", "note: The change touches the contract of Billing.ChargeCard"],
  ["api/pay.proto", "}", "", "note: Not analysed. api/pay.proto could not be read as a contract"],
])("in %s, %j becomes %j", async (path, from, to, expected) => {
  const files = { ...CONTRACTS, "s.py": FASTAPI, "c.ts": FETCH };
  const diff = await diffOf(files, { [path]: files[path].replace(from, to) });
  const { findings } = await analyseDiff(diff, { symbols: true, contracts: true });
  expect(findings.map(({ severity, title, body }) => `${severity}: ${title}. ${body}`)).toEqual(
    expected ? [expect.stringContaining(expected)] : [],
  );
  expect((await analyseDiff(diff, { symbols: true, contracts: false })).findings).toEqual([]);
});
