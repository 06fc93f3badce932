// The source files, with each remark under its line.

const sourceView = {
  CHUNK: 200,

  show(index) {
    const file = data.sources[index];
    this.index = index;
    find("#source select").selectedIndex = index;
    showSection("source", true, `${file.path}${file.problem ? `: ${file.problem}` : ""}`);
    this.lines = file.text.replace(/\n$/, "").split("\n");
    this.remarks = new Map();
    for (const finding of findings.filter((each) => each.file === file.path)) {
      const line = Math.max(1, Math.min(finding.line, this.lines.length));
      this.remarks.set(line, [...(this.remarks.get(line) ?? []), finding]);
    }
    // A long file gets its lines as they come into view.
    const holder = find("#source .scroll");
    this.watcher?.disconnect();
    this.watcher = new IntersectionObserver(
      (entries) => entries.forEach((entry) => entry.isIntersecting && this.fill(entry.target)),
      { root: holder, rootMargin: "600px" });
    holder.replaceChildren();
    for (let first = 0; first < this.lines.length; first += this.CHUNK) {
      const chunk = element("div", { first });
      chunk.style.minHeight = `${18 * Math.min(this.CHUNK, this.lines.length - first)}px`;
      this.watcher.observe(holder.appendChild(chunk));
    }
    this.fill(holder.firstChild);
  },

  fill(chunk) {
    if (chunk.firstChild) return;
    this.lines.slice(chunk.first, chunk.first + this.CHUNK).forEach((text, offset) => {
      const number = chunk.first + offset + 1;
      chunk.append(element("div", { className: "line", id: `line-${number}` },
        element("span", {}, `${number}`), element("span", {}, text)));
      for (const finding of this.remarks.get(number) ?? [])
        chunk.append(element("div", { className: `remark${finding.region ? " parallel" : ""}` }, remarkOn(finding)));
    });
  },

  goTo(finding) {
    const index = data.sources.findIndex((file) => file.path === finding.file);
    if (index < 0) return;
    if (index !== this.index) this.show(index);
    const number = Math.max(1, Math.min(finding.line, this.lines.length));
    const holder = find("#source .scroll");
    this.fill(holder.children[Math.floor((number - 1) / this.CHUNK)]);
    find(".line.target")?.classList.remove("target");
    const line = find(`#line-${number}`);
    line.classList.add("target");
    holder.scrollTop = line.offsetTop - 72;
  },
};

function showSources(first) {
  showSection("source", data.findings.length > 0, "The compiler had no line numbers. Use heddle-cc, or add -g.");
  find("#source select").hidden = !data.sources.length;
  if (!data.sources.length) return;
  const choice = find("#source select");
  for (const file of data.sources) choice.append(element("option", {}, fileName(file.path)));
  choice.onchange = () => sourceView.show(choice.selectedIndex);
  sourceView.show(0);
  if (first) sourceView.goTo(first);
}
