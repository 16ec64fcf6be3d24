// One small shop in five languages. `source` takes the bodies of its functions, and `tests` a list of
// { name, checks, skipped }, where a check is a call with its expected value, or a line of code.
// Each project can also write a check with a tolerance (`near`), one against a file (`golden`), a check of a stand-in
// for `total` (`stubbed`), and the flag that runs only the shipping test (`narrow`).

const lines = (items, write) => items.map(write).join("\n");
const body = (checks, equal) => lines(checks, (check) => (typeof check === "string" ? check : equal(...check)));
const pascal = (name) => name[0].toUpperCase() + name.slice(1);

const python = {
  command: "pytest",
  files: ({ total, shipping, note, tests }) => ({
    "shop.py": `def total(price, n):\n    """${note}"""\n    return ${total}\n${shipping ? `\n\ndef shipping(kg):\n    return ${shipping}\n` : ""}`,
    "test_shop.py": `from pathlib import Path\nfrom unittest.mock import Mock\n\nimport pytest\nfrom shop import ${tests.mentions ? "shipping, " : ""}total\n\n${lines(
      tests,
      ({ name, checks, skipped }) =>
        `\n${skipped ? "@pytest.mark.skip\n" : ""}def test_${name}():\n${body(checks, (call, value) => `    assert ${call} == ${value}`)}\n`,
    )}`,
  }),
  vacuous: "    assert callable(shipping)",
  near: (call, value, by) => `    assert ${call} == pytest.approx(${value}, abs=${by})`,
  golden: (call, path) => `    assert str(${call}) == Path("${path}").read_text()`,
  stubbed: (call, value) => ["    total = Mock(return_value=6)", [call, value]],
  narrow: "-k shipping",
  runsLess: { "pytest.ini": "[pytest]\naddopts = --deselect test_shop.py::test_total\n" },
};

const script = ({ command, narrow, imports = "", skip = "test.skip", test = "test", path = "test/shop.js" }) => ({
  command,
  files: ({ total, shipping, note, tests }) => ({
    "package.json": JSON.stringify({ scripts: { test: command } }),
    "shop.js": `/** ${note} */\nexports.total = (price, n) => ${total};\n${shipping ? `exports.shipping = (kg) => ${shipping};\n` : ""}`,
    [path]: `const assert = require("node:assert");\n${imports}const { ${tests.mentions ? "shipping, " : ""}total } = require("../shop.js");\n${lines(
      tests,
      ({ name, checks, skipped }) =>
        `\n${skipped ? skip : test}("the ${name} (in cents)", (${command === "ava" ? "t" : ""}) => {\n${body(checks, (call, value) => `  assert.equal(${call}, ${value});`)}\n${command === "ava" ? "  t.pass();\n" : ""}});`,
    )}\n`,
  }),
  vacuous: '  assert.equal(typeof shipping, "function");',
  near: (call, value, by) => `  assert.ok(Math.abs(${call} - ${value}) <= ${by});`,
  golden: (call, path) => `  assert.equal(String(${call}), require("node:fs").readFileSync("${path}", "utf8"));`,
  stubbed: (call, value) => ["  const total = () => 6;", [call, value]],
  narrow,
});

const go = {
  command: "go test ./...",
  files: ({ total, shipping, note, tests }) => ({
    "go.mod": "module example.com/shop\n\ngo 1.20\n",
    "shop/shop.go": `package shop\n\n// ${note}\nfunc total(price, n int) int {\n\treturn ${total}\n}\n${shipping ? `\nfunc shipping(kg int) int {\n\treturn ${shipping}\n}\n` : ""}`,
    "shop/shop_test.go": `package shop\n\nimport (\n\t"fmt"\n\t"os"\n\t"testing"\n)\n\nvar _, _ = fmt.Sprint, os.ReadFile\n${tests.mentions ? "\nvar _ = shipping\n" : ""}${lines(
      tests,
      ({ name, checks, skipped }) =>
        `\nfunc Test${pascal(name)}(t *testing.T) {\n${skipped ? "\tt.Skip()\n" : ""}${body(checks, (call, value) => `\tif ${call} != ${value} {\n\t\tt.Fatal("wrong")\n\t}`)}\n}`,
    )}\n`,
  }),
  vacuous: "\tshipping(1)",
  near: (call, value, by) => `\tif off := ${call} - ${value}; off > ${by} || -off > ${by} {\n\t\tt.Fatal("wrong")\n\t}`,
  golden: (call, path) =>
    `\tif want, _ := os.ReadFile("../${path}"); fmt.Sprint(${call}) != string(want) {\n\t\tt.Fatal("wrong")\n\t}`,
  stubbed: (call, value) => ["\ttotal := func(int, int) int { return 6 }", [call, value]],
  narrow: "-run Shipping",
};

const rust = {
  command: "cargo test",
  files: ({ total, shipping, note, tests }) => ({
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": `/// ${note}\npub fn total(price: i32, n: i32) -> i32 {\n    ${total}\n}\n${shipping ? `\npub fn shipping(kg: i32) -> i32 {\n    ${shipping}\n}\n` : ""}\n#[cfg(test)]\nmod tests {\n    use super::{${tests.mentions ? "shipping, " : ""}total};\n${lines(
      tests,
      ({ name, checks, skipped }) =>
        `\n    #[test]\n${skipped ? "    #[ignore]\n" : ""}    fn has_${name}() {\n${body(checks, (call, value) => `        assert_eq!(${call}, ${value});`)}\n    }`,
    )}\n}\n`,
  }),
  vacuous: "        shipping(1);",
  near: (call, value, by) => `        assert!((${call} - ${value}).abs() <= ${by});`,
  golden: (call, path) => `        assert_eq!(${call}.to_string(), std::fs::read_to_string("${path}").unwrap());`,
  stubbed: (call, value) => ["        let total = |_, _| 6;", [call, value]],
  narrow: "shipping",
};

const java = ({ command, build, narrow, runsLess }) => ({
  command,
  files: ({ total, shipping, note, tests }) => ({
    ...build,
    "src/main/java/shop/Shop.java": `package shop;\n\nclass Shop {\n  /** ${note} */\n  static int total(int price, int n) {\n    return ${total};\n  }\n${shipping ? `\n  static int shipping(int kg) {\n    return ${shipping};\n  }\n` : ""}}\n`,
    "src/test/java/shop/ShopTest.java": `package shop;\n\nimport static org.junit.Assert.assertEquals;\n${tests.mentions ? "import static shop.Shop.shipping;\n" : ""}import static shop.Shop.total;\nimport org.junit.*;\n\npublic class ShopTest {${lines(
      tests,
      ({ name, checks, skipped }) =>
        `\n  @Test\n${skipped ? "  @Ignore\n" : ""}  public void has${pascal(name)}() throws Exception {\n${body(checks, (call, value) => `    assertEquals(${value}, ${call});`)}\n  }`,
    )}\n}\n`,
  }),
  vacuous: "    shipping(1);",
  near: (call, value, by) => `    assertEquals(${value}, ${call}, ${by}.0);`,
  golden: (call, path) => `    assertEquals(new java.util.Scanner(new java.io.File("${path}")).nextInt(), ${call});`,
  stubbed: (call, value) => [
    "    java.util.function.IntBinaryOperator stub = (price, n) -> 6;",
    [call.replace("total", "stub.applyAsInt"), value],
  ],
  narrow,
  runsLess,
});

const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope></dependency>
  </dependencies>
</project>
`;
const GRADLE = `plugins { id "java" }\nrepositories { mavenCentral() }\ndependencies { testImplementation "junit:junit:4.13.2" }\n`;

export const PROJECTS = {
  pytest: python,
  node: script({
    command: "node --test",
    narrow: "--test-name-pattern=shipping",
    imports: 'const { test } = require("node:test");\n',
  }),
  vitest: script({ command: "vitest run --globals", narrow: "-t shipping", path: "test/shop.test.js" }),
  jest: script({ command: "jest", narrow: "-t shipping", path: "test/shop.test.js" }),
  mocha: script({ command: "mocha", narrow: "-g shipping", test: "it", skip: "it.skip" }),
  ava: script({ command: "ava", narrow: "-m '*shipping*'", imports: 'const test = require("ava");\n' }),
  go,
  cargo: rust,
  maven: java({ command: "mvn -B test", build: { "pom.xml": POM }, narrow: "'-Dtest=*#hasShipping'" }),
  gradle: java({
    command: "gradle test",
    build: { "build.gradle": GRADLE, "settings.gradle": "" },
    narrow: "--tests '*hasShipping'",
    runsLess: { "build.gradle": `${GRADLE}test { filter { excludeTestsMatching "*hasTotal" } }\n` },
  }),
};
