// The whole run, the summary, and the order in which the page is built.

function showRun() {
  const { run } = data;
  const dropped = run?.dropped ? ` ${plural(run.dropped, "later visit")} had no room here, but count in the tables.` : "";
  const legend = "Green is a parallel region and each thread's part in it, blue a task, yellow serial code, red a failed run-time test.";
  if (!showSection("run", Boolean(run), legend + dropped)) return;
  const tasksOf = new Map(data.graphs.map((graph) => [graph.region, graph.ids]));
  const name = (span) =>
    span.kind === KIND.task ? tasksOf.get(span.region)?.[span.task] ?? `task ${span.task}` : run.regions[span.region].name;
  const kinds = ["in parallel", "on one thread", "its run-time test failed", "this thread's part", "a task", "the original code"];
  new Viewport(find("#run .viewport"), HINT).show(new Timeline([...runSpans], run.elapsed, {
    laneName: threadName,
    time: duration,
    name,
    colour: (span) => ["parallel", "serial", "critical", "share", "task", "serial"][span.kind],
    describe: (span) => `${name(span)}\n${kinds[span.kind]}: ${duration(span.length)}, from ${duration(span.start)}`,
  }));
}

const ranInParallel = data.run?.regions.filter((totals) => totals.kind !== "serial" && totals.runs) ?? [];

function showForecast() {
  const measured = ranInParallel.length > 0 || data.run?.threads > 1 || !data.findings.length;
  const note = measured ? "Amdahl's law on this run, with each region as efficient as it was. Memory bandwidth is not modelled."
    : `From the compiler's estimates, with no overhead. ${data.run ? "No region ran in parallel in the trace." : "Add a trace for a measured basis."}`;
  if (showSection("forecast", Boolean(data.run) || data.findings.length > 0, note))
    drawSpeedups(find("#forecast .chart"), measured ? data.run.speedups : data.speedups);
}

function showSummary() {
  const { run } = data;
  const figures = [];
  if (run) {
    const share = Math.min(1, sum(ranInParallel, (totals) => totals.elapsed) / run.elapsed || 0);
    figures.push(["Run time", duration(run.elapsed)], ["Threads", count(run.threads)], ["Time in parallel", `${Math.round(100 * share)}%`]);
  }
  if (findings.length) figures.push(["Regions", count(regions.length)]);
  if (data.findings.length || (!run && !data.graphs.length)) figures.push(["Refusals", count(findings.length - regions.length)]);
  else if (data.graphs.length) figures.push(["Tasks", count(sum(data.graphs, (graph) => graph.ids.length))]);
  for (const [name, value] of figures)
    find("#summary").append(element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  find("#title").textContent = data.title;
  document.title = `${data.title} · Heddle`;
}

showSummary();
showForecast();
const [dearestRefusal, longestRegion] = [showRefusals(), showRegions()];
if (!data.findings.length && !data.run && !data.graphs.length)
  showSection("refusals", true, "The compiler found no loop or call that is long enough to speak of.");
showSources(dearestRefusal ?? longestRegion);
showGraphs();
showRun();
document.body.dataset.ready = "";
