// One task graph at a time: its DAG, and its planned and measured timelines.

const KIND = { parallel: 0, serial: 1, guardFailed: 2, share: 3, task: 4, original: 5 };
const HINT = "Drag to pan. Click, then scroll to zoom.";
const threadName = (lane) => (lane ? `thread ${lane}` : "main");

const runSpans = (data.run?.start ?? []).map((start, index) => {
  const [length, kind, lane, region, task] = ["length", "kind", "thread", "region", "task"].map((name) => data.run[name][index]);
  return { start, length, kind, lane, region, task };
});

/** The tasks of a graph's run of median length, in parallel if any was. */
function typicalRunOf(graph) {
  const own = runSpans.filter((span) => span.region === graph.region);
  const kind = own.some((span) => span.kind === KIND.parallel) ? KIND.parallel : KIND.serial;
  const visits = own.filter((span) => span.kind === kind).sort((a, b) => a.length - b.length);
  const visit = visits[visits.length >> 1];
  if (!visit) return undefined;
  const within = (span) => span.start >= visit.start && span.start <= visit.start + visit.length;
  const spans = own.filter((span) => span.kind === KIND.task && span.task < graph.ids.length && within(span));
  return { length: visit.length, among: visits.length, spans: spans.map((span) => ({ ...span, start: span.start - visit.start })) };
}

const views = Object.fromEntries(["graph", "planned", "measured"].map((id) => [id, new Viewport(find(`#${id} .viewport`), HINT)]));

function showGraph(graph) {
  const selection = {
    set(task) {
      this.task = task;
      find("#graph .chosen").textContent = task === undefined ? "" : dag.describe(task).replace("\n", ": ");
      Object.values(views).forEach((view) => view.redraw());
    },
  };
  const dag = new Dag(graph, selection);
  const { plan, ids, weight } = graph;
  const unit = graph.key ? " cycles" : "";
  const [work, chain] = [sum(weight, (each) => each), sum(graph.critical, (task) => weight[task])];
  showSection("graph", true, `${plural(ids.length, "task")} and ${plural(graph.from.length, "edge")}. ` +
    `The work is ${amount(work)}${unit}; the critical path, in red, is ${amount(chain)} in ${plural(graph.critical.length, "task")}.`);
  views.graph.show(dag);
  selection.set(undefined);
  drawSpeedups(find("#scaling .chart"), graph.speedups);

  const styleOf = (laneName, time) => ({
    laneName,
    time,
    name: (span) => ids[span.task],
    colour: (span) => (dag.critical.has(span.task) ? "critical" : "task"),
    describe: (span) => `${ids[span.task]}\n${time(span.length)}, from ${time(span.start)}`,
    isChosen: (span) => span.task === selection.task,
    choose: (span) => {
      selection.set(span?.task);
      if (span) views.graph.focus(dag.centre(span.task));
    },
  });
  const planned = plan.task.map((task, index) => ({ task, lane: plan.lane[index], start: plan.start[index], length: plan.length[index] }));
  showSection("planned", true, `${amount(plan.makespan)}${unit} on ${plural(new Set(plan.lane).size, "processor")}.`);
  views.planned.show(new Timeline(planned, plan.makespan, styleOf((lane) => `lane ${lane}`, amount)));

  const measured = typicalRunOf(graph);
  const absent = data.run ? "The runtime never ran this graph in the trace." : "Record a run with HEDDLE_TRACE=file, and add that file.";
  showSection("measured", true, measured ? `${duration(measured.length)}, the median of ${plural(measured.among, "run")}.` : absent);
  find("#measured .viewport").hidden = !measured;
  if (measured) views.measured.show(new Timeline(measured.spans, measured.length, styleOf(threadName, duration)));

  find("#graph input").onkeydown = ({ key, target }) => {
    if (key !== "Enter" || !target.value) return;
    // The exact name comes first, and then each in turn that contains it.
    const holds = (id) => id.includes(target.value);
    const exact = ids[selection.task] !== undefined && holds(ids[selection.task]) ? -1 : ids.indexOf(target.value);
    const task = [exact, ids.findIndex((id, index) => index > selection.task && holds(id)), ids.findIndex(holds)].find((each) => each >= 0);
    selection.set(task);
    if (task === undefined) find("#graph .chosen").textContent = "No task has that in its name.";
    else views.graph.focus(dag.centre(task));
  };
}

function showGraphs() {
  for (const id of ["graph", "scaling", "planned", "measured"]) find(`#${id}`).hidden = !data.graphs.length;
  if (!data.graphs.length) return;
  const findingOf = new Map(data.findings.map((finding) => [finding.key, finding]));
  const timeOf = (graph) => data.run?.regions[graph.region]?.elapsed ?? (isTraced ? 0 : findingOf.get(graph.key)?.estimate ?? 0);
  const graphs = [...data.graphs].sort((a, b) => timeOf(b) - timeOf(a));
  const choice = find("#graph select");
  for (const graph of graphs) {
    const finding = findingOf.get(graph.key);
    choice.append(element("option", {}, `${graph.name}${finding?.file ? `, ${fileName(finding.file)}:${finding.line}` : ""}`));
  }
  choice.onchange = () => showGraph(graphs[choice.selectedIndex]);
  showGraph(graphs[0]);
}
