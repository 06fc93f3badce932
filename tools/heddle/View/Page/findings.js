// The tables of refusals and regions, by the time that each takes.

const isProbed = data.findings.some((finding) => finding.probe);
const isTraced = data.findings.some((finding) => finding.totals);

/** With a trace alone, its regions stand in for the compiler's findings. */
function listFindings() {
  if (!data.findings.length)
    return (data.run?.regions ?? []).filter((totals) => totals.kind !== "serial")
      .map((totals) => ({ totals, region: 1, file: "", function: totals.name, text: totals.kind, estimate: 0 }));
  // The optimizer may have made several copies of one loop.
  const merged = new Map();
  for (const finding of data.findings) {
    const { file, line, text } = finding;
    const identity = JSON.stringify([file, line, text, line ? "" : finding.function]);
    const same = merged.get(identity);
    if (!same) merged.set(identity, { ...finding, original: finding.probe?.elapsed ?? 0 });
    else Object.assign(same, { estimate: same.estimate + finding.estimate, original: same.original + (finding.probe?.elapsed ?? 0) });
  }
  return [...merged.values()];
}
const findings = listFindings();

const ADVICE = {
  Alias: "mark the pointers restrict, or build with -flto so that the callers are seen",
  Budget: "split it into smaller functions",
  Dependence: "compute each result from data that the same loop does not write",
  Upkeep: "reserve the container's size beforehand, or reuse it",
};
const adviceOn = (finding) => finding.advice || ADVICE[finding.kind] || "move the part named here out of it";

function failuresOf({ totals }) {
  const tests = totals.failedTests.map((each) => each.test).join("; ");
  return `its run-time test failed ${plural(totals.guardFailed, "time")}${tests && ` (${tests})`}`;
}

const adviceOnTests = ({ totals }) =>
  totals.failedTests.length && totals.failedTests.every((each) => each.test.startsWith("a size"))
    ? "keep its accesses from meeting at these sizes"
    : "pass it separate arrays, and indices that do not repeat";

function visitsOf(finding) {
  const { totals } = finding;
  if (!totals) return isTraced || isProbed ? "never reached the runtime" : "";
  const parts = [`${plural(totals.parallel, "run")} in parallel`];
  if (totals.elapsed) parts[0] += `, ${(totals.busy / totals.elapsed).toFixed(1)} threads busy`;
  if (totals.serial) parts.push(`${count(totals.serial)} serial`);
  if (totals.guardFailed) parts.push(failuresOf(finding));
  return parts.join("; ");
}

function remarkOn(finding) {
  if (finding.region) return [finding.text, visitsOf(finding)].filter(Boolean).join(". Measured: ");
  return `${finding.text}; ${adviceOn(finding)}${isProbed ? `. Measured: ${duration(finding.original)}` : ""}`;
}

/** Each row has a `finding`, a `time` and the `cells` that follow its place. */
function fillTable(table, headings, rows, whole, isMeasured) {
  const STEP = 200;
  rows.sort((a, b) => b.time - a.time);
  const body = element("tbody");
  const more = element("button", { onclick: addRows }, "Show more");
  function addRows() {
    for (const { finding, time, cells } of rows.slice(body.children.length, body.children.length + STEP)) {
      const share = Math.min(1, time / whole || 0);
      const bar = element("div", { className: "bar" });
      bar.style.width = `${100 * share}%`;
      const onclick = () => {
        sourceView.goTo(finding);
        find("#source").scrollIntoView({ block: "nearest" });
      };
      const place = finding.file
        ? [element("button", { className: "link", onclick }, `${fileName(finding.file)}:${finding.line}`),
          element("small", {}, finding.function)]
        : [finding.function];
      body.append(element("tr", {},
        element("td", {}, isMeasured ? duration(time) : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`, bar),
        element("td", {}, ...place), ...cells.map((cell) => element("td", {}, cell))));
    }
    more.hidden = body.children.length === rows.length;
  }
  table.append(element("thead", {}, element("tr", {}, ...headings.map((text) => element("th", {}, text)))), body);
  table.after(more);
  addRows();
  table.hidden = !rows.length;
}

const regions = findings.filter((finding) => finding.region);
const wholeEstimate = data.serialEstimate + sum(regions, (finding) => finding.estimate);

/** Returns the dearest. */
function showRefusals() {
  const rows = findings.filter((finding) => !finding.region).map((finding) => ({
    finding, time: isProbed ? finding.original : finding.estimate, cells: [finding.text, adviceOn(finding)],
  }));
  for (const finding of regions.filter((each) => each.totals?.guardFailed)) {
    const { parallel, serial, guardFailed } = finding.totals;
    const time = isProbed ? finding.original : finding.estimate * (1 - parallel / (parallel + serial + guardFailed));
    rows.push({ finding, time, cells: [`parallelized, but ${failuresOf(finding)}`, adviceOnTests(finding)] });
  }
  const basis = isProbed ? "Measured on the main thread, outside parallel regions."
    : `Estimated shares of the time on one core, from ${data.counted ? "the profile's counts" : "guessed trip counts"}. ` +
      "Build with -mllvm -heddle-measure and add a trace to measure them.";
  showSection("refusals", data.findings.length > 0 || rows.length > 0,
    rows.length ? `${basis} A loop's time includes the loops within it.` : "Nothing was refused.");
  fillTable(find("#refusals table"), ["Time", "Where", "Why", "What would lift it"], rows,
    isProbed ? data.run.elapsed : wholeEstimate, isProbed);
  return rows[0]?.finding;
}

function showRegions() {
  const isMeasured = regions.some((finding) => finding.totals);
  const rows = regions.map((finding) => ({
    finding,
    time: isMeasured ? (finding.totals?.elapsed ?? 0) + (finding.original ?? 0) : finding.estimate,
    cells: [isMeasured ? visitsOf(finding) : finding.text],
  }));
  showSection("regions", rows.length > 0);
  fillTable(find("#regions table"), ["Time", "Where", isMeasured ? "How it ran" : "How"], rows,
    isMeasured ? data.run.elapsed : wholeEstimate, isMeasured);
  return rows[0]?.finding;
}
