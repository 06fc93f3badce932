// A task graph in columns, each task to the right of all that it needs.

/** For each task, the tasks at the far ends of its edges. */
function neighbours(size, near, far) {
  const lists = Array.from({ length: size }, () => []);
  near.forEach((task, edge) => lists[task].push(far[edge]));
  return lists;
}

class Dag {
  margin = [0, 0];
  closest = [190, 44];
  static MOST_EDGES = 6000;

  constructor(graph, selection) {
    const size = graph.ids.length;
    Object.assign(this, { graph, selection });
    this.before = neighbours(size, graph.to, graph.from);
    this.after = neighbours(size, graph.from, graph.to);
    this.critical = new Set(graph.critical);
    this.layOut();
    this.height = Math.max(200, Math.min(440, this.size[1] * this.closest[1] + 20));
  }

  layOut() {
    const { order } = this.graph;
    const column = (this.column = new Int32Array(order.length));
    for (const task of order) column[task] = largest(this.before[task], (other) => column[other] + 1);
    // A task that needs nothing goes next to what needs it.
    for (const task of order)
      if (!this.before[task].length && this.after[task].length)
        column[task] = this.after[task].reduce((least, other) => Math.min(least, column[other]), Infinity) - 1;
    this.columns = Array.from({ length: largest(order, (task) => column[task] + 1) }, () => []);
    for (const task of order) this.columns[column[task]].push(task);
    this.size = [Math.max(1, this.columns.length), Math.max(1, largest(this.columns, (tasks) => tasks.length))];

    // Sorting each column by its neighbours' mean row untangles most edges.
    const row = (this.row = new Float64Array(order.length));
    const place = (tasks) => tasks.forEach((task, index) => (row[task] = index + (this.size[1] - tasks.length) / 2));
    this.columns.forEach(place);
    for (const side of [this.before, this.after, this.before])
      for (const tasks of side === this.before ? this.columns : [...this.columns].reverse()) {
        for (const task of tasks)
          if (side[task].length) row[task] = sum(side[task], (other) => row[other]) / side[task].length;
        place(tasks.sort((a, b) => row[a] - row[b]));
      }
  }

  centre(task) {
    return [this.column[task] + 0.5, this.row[task] + 0.5];
  }

  /** Those in view, at most one a pixel. */
  visibleTasks(view) {
    const [left, right] = view.range(0);
    const [top, bottom] = view.range(1);
    const [across, down] = view.scale.map((scale) => Math.max(1, Math.floor(1 / scale)));
    const found = [];
    for (let at = Math.max(0, Math.floor(left)); at < Math.min(right, this.columns.length); at += across) {
      const tasks = this.columns[at];
      const first = this.row[tasks[0]];
      const end = Math.min(tasks.length, bottom - first);
      for (let index = Math.max(0, Math.floor(top - first)); index < end; index += down) found.push(tasks[index]);
    }
    return found;
  }

  draw(context, view) {
    const [width, height] = [Math.max(1, view.scale[0] * 0.68), Math.max(1, view.scale[1] * 0.62)];
    const x = (task) => view.toScreen(0, this.column[task] + 0.5);
    const y = (task) => view.toScreen(1, this.row[task] + 0.5);
    const stroke = (edges, style, lineWidth) => {
      Object.assign(context, { strokeStyle: colour(style), lineWidth });
      const stride = Math.ceil(edges.length / Dag.MOST_EDGES);
      for (let index = 0; index < edges.length; index += stride) {
        const [from, to] = edges[index];
        const [start, end] = [x(from) + width / 2, x(to) - width / 2];
        const bend = Math.min((end - start) / 2, 40);
        context.beginPath();
        context.moveTo(start, y(from));
        // An edge that skips columns arches, so that it does not hide behind their tasks.
        const arch = this.column[to] - this.column[from] > 1 ? height : 0;
        if (width < 20) context.lineTo(end, y(to));
        else context.bezierCurveTo(start + bend, y(from) - arch, end - bend, y(to) - arch, end, y(to));
        context.stroke();
      }
    };
    const edgesAt = (task) => [
      ...this.before[task].map((other) => [other, task]),
      ...this.after[task].map((other) => [task, other]),
    ];
    const tasks = this.visibleTasks(view);
    const inView = new Set(tasks);
    if (view.scale[1] >= 1 && sum(tasks, (task) => this.before[task].length + this.after[task].length) < 4 * Dag.MOST_EDGES) {
      context.globalAlpha = tasks.length > 200 ? 0.25 : 0.7;
      stroke(tasks.flatMap((task) => edgesAt(task).filter(([from]) => from === task || !inView.has(from))), "faint", 1);
      context.globalAlpha = 1;
    }
    const box = (task) => [x(task) - width / 2, y(task) - height / 2, width, height];
    context.fillStyle = colour("task");
    for (const task of tasks) context.fillRect(...box(task));

    const [left, right] = view.range(0);
    const { critical } = this.graph;
    const path = critical.slice(1).map((task, index) => [critical[index], task]);
    stroke(path.filter(([from, to]) => this.column[to] >= left - 1 && this.column[from] <= right), "critical", 2);
    context.fillStyle = colour("critical");
    for (const task of critical) context.fillRect(...box(task));
    const chosen = this.selection.task;
    if (chosen !== undefined) {
      stroke(edgesAt(chosen), "ink", 2);
      context.strokeRect(...box(chosen));
    }
    if (height < 11) return;
    const [ink, card] = [colour("ink"), colour("card")];
    context.textAlign = "center";
    for (const task of tasks) {
      context.fillStyle = this.critical.has(task) ? card : ink;
      label(context, this.graph.ids[task], x(task), y(task), width - 6);
    }
  }

  pick(x, y) {
    const tasks = this.columns[Math.floor(x)];
    return tasks?.[Math.floor(y - this.row[tasks[0]])];
  }

  describe(task) {
    const { ids, weight } = this.graph;
    return `${ids[task]}\nweight ${amount(weight[task])}, after ${plural(this.before[task].length, "task")}, ` +
      `before ${count(this.after[task].length)}${this.critical.has(task) ? ", on the critical path" : ""}`;
  }

  choose(task) {
    this.selection.set(task);
  }
}
