import { seeded } from "../../bench/simulation/random.js";

const TROUBLES = ["none", "none", "crashes once", "fails CI once", "fails CI once", "fails CI always", "escalates"];

/**
 * A goal with a random graph, in which a task may have a graph of its own, and how its workers and its CI behave.
 * A node's `prerequisites` include its parent's, and a `doomed` one cannot merge.
 */
export function scenario({ seed, most }) {
  const draw = seeded(seed);
  const nodes = new Map();

  function add(node) {
    nodes.set(node.id, node);
    if (!node.large) {
      node.trouble = TROUBLES[draw(`trouble ${node.id}`, 0, TROUBLES.length - 1)];
      node.doomed = ["fails CI always", "escalates"].includes(node.trouble);
      return node;
    }
    const top = node.id === "goal";
    node.tasks = [];
    for (let n = 0; n < (top ? draw("size", 3, most) : 2); n++) {
      const id = `${top ? "t" : node.id}${top ? n : "ab"[n]}`;
      const after = node.tasks.filter((other) => draw(`edge ${other.id} ${id}`, 1, 5) <= 2);
      const large = top && draw(`large ${id}`, 1, 6) === 1;
      const prerequisites = [...node.prerequisites, ...after];
      node.tasks.push(add({ id, large, prerequisites, depends_on: after.map((other) => other.id) }));
    }
    return node;
  }
  add({ id: "goal", large: true, prerequisites: [] });

  function agent({ role, step, issue, turn }) {
    const { id, trouble, tasks } = nodes.get(issue.title);
    const minutes = draw(`minutes ${id} ${role} ${turn}`, 1, 4) / 2;
    if (step === "architect" && role === "architect") {
      const listed = tasks.map(({ id, large, depends_on }) => ({
        id,
        title: id,
        spec: "Write it.",
        large,
        depends_on,
      }));
      return { minutes, tasks: listed };
    }
    if (role !== "implementer") return { minutes };
    if (trouble === "escalates") return { minutes, write: {}, escalation: { blocker: "No key." } };
    const broken = trouble === "fails CI always" || (trouble === "fails CI once" && turn === 1);
    const write = { [`${id}.txt`]: `${broken ? "broken" : "sound"} ${turn}\n` };
    return { minutes, write, title: id, crash: trouble === "crashes once" && turn === 1 };
  }

  function check({ paths, read }) {
    const written = paths().filter((path) => path.endsWith(".txt"));
    return { minutes: 0.5, passed: written.every((path) => read(path).startsWith("sound")) };
  }

  const workers = draw("workers", 1, 3);
  const config = {
    pipeline: [{ architect: { rounds: 0 } }, "implement", "checks", "merge"],
    graph: { rescope: draw("rescope", 1, 4) > 1 },
    limits: { workers },
  };
  return { nodes, workers, config, script: { agent, check }, draw };
}
