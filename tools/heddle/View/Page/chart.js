// Speed-up against cores, both on logarithmic scales.

function drawSpeedups(holder, speedups) {
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  };
  const powers = Math.max(1, Math.ceil(Math.log2(speedups.at(-1) * 1.05)));
  const x = (cores) => 40 + (Math.log2(cores) / 6) * 330;
  const y = (speedup) => 205 - (Math.log2(speedup) / powers) * 190;
  const times = (value) => `${Number(value.toPrecision(value < 10 ? 2 : 3))}×`;
  const points = data.cores.map((cores, index) => [cores, speedups[index]]);
  const words = points.map(([cores, speedup]) => `${times(speedup)} on ${plural(cores, "core")}`);
  const chart = shape("svg", { viewBox: "0 0 415 245", role: "img", "aria-label": words.join(", ") });
  for (let power = 0; power <= powers; ++power)
    chart.append(
      shape("line", { x1: x(1), x2: x(64), y1: y(2 ** power), y2: y(2 ** power) }),
      shape("text", { x: 32, y: y(2 ** power) + 4, "text-anchor": "end" }, `${2 ** power}×`));
  const ideal = Math.min(64, 2 ** powers);
  chart.append(
    shape("line", { class: "ideal", x1: x(1), y1: y(1), x2: x(ideal), y2: y(ideal) }),
    shape("polyline", { points: points.map(([cores, speedup]) => `${x(cores)},${y(speedup)}`).join(" ") }),
    shape("text", { x: x(8), y: 240, "text-anchor": "middle" }, "cores"));
  points.forEach(([cores, speedup], index) => {
    chart.append(shape("circle", { cx: x(cores), cy: y(speedup), r: 3 }, shape("title", {}, words[index])));
    if (!Number.isInteger(Math.log2(cores))) return;
    chart.append(shape("text", { x: x(cores), y: 223, "text-anchor": "middle" }, `${cores}`));
    const above = y(speedup) > 186;
    if (cores > 1)
      chart.append(shape("text", { class: "value", x: x(cores) + 3, y: y(speedup) + (above ? -7 : 15) }, times(speedup)));
  });
  holder.replaceChildren(chart);
}
