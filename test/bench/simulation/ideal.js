/**
 * The minutes that a scheduler with no overhead takes over a graph, longest remaining path first.
 * A task is `{ id, depends_on, stages }`, listed after its prerequisites, and a stage is `{ minutes, worker }`.
 * Merges go one at a time, and cost `ciMinutes` when the base has moved since the task's last stage with no worker, its CI.
 */
export function idealMinutes(tasks, { workers, ciMinutes }) {
  const all = tasks.map((task) => ({ ...task, stage: 0 }));
  for (const task of all.toReversed()) {
    const after = all.filter(({ depends_on }) => depends_on.includes(task.id)).map(({ path }) => path);
    task.path = task.stages.reduce((sum, { minutes }) => sum + minutes, 0) + Math.max(0, ...after);
  }
  all.sort((one, other) => other.path - one.path);

  const merged = new Set();
  let now = 0;
  let running = [];
  const isReady = (task) =>
    !merged.has(task.id) && !running.some((run) => run.task === task) && task.depends_on.every((id) => merged.has(id));

  while (merged.size < all.length) {
    for (const task of all.filter(isReady)) {
      const stage = task.stages[task.stage];
      if (stage?.worker && running.filter(({ worker }) => worker).length >= workers) continue;
      if (!stage && running.some(({ merge }) => merge)) continue;
      if (stage && !stage.worker) task.base = merged.size;
      const minutes = stage?.minutes ?? (task.base === merged.size ? 0 : ciMinutes);
      running.push({ task, worker: stage?.worker, merge: !stage, until: now + minutes });
    }
    now = Math.min(...running.map(({ until }) => until));
    for (const { task, merge } of running.filter(({ until }) => until === now)) {
      if (merge) merged.add(task.id);
      else task.stage++;
    }
    running = running.filter(({ until }) => until > now);
  }
  return now;
}
