// Spans of time in lanes. A span within another is drawn in a row below it.

class Timeline {
  margin = [72, 22];

  /**
   * Each span has a `lane`, a `start` and a `length`. `style` has the functions laneName(lane), time(value), name(span),
   * colour(span), describe(span), and perhaps isChosen(span) and choose(span).
   */
  constructor(spans, length, style) {
    Object.assign(this, { style, length: length || 1 });
    const lanes = new Map();
    for (const span of spans.sort((a, b) => a.start - b.start)) {
      if (!lanes.has(span.lane)) lanes.set(span.lane, [[]]);
      const rows = lanes.get(span.lane);
      const isFree = (row) => !row.length || row.at(-1).start + row.at(-1).length <= span.start * (1 + 1e-12);
      const row = rows.find(isFree) ?? (rows.length < 8 ? rows[rows.push([]) - 1] : undefined);
      row?.push(span);
    }
    this.rows = [...lanes].sort(([a], [b]) => a - b)
      .flatMap(([lane, rows]) => rows.map((row, depth) => ({ spans: row, name: depth ? "" : style.laneName(lane) })));
    this.size = [this.length, Math.max(1, this.rows.length)];
    const shortest = spans.reduce((least, span) => Math.min(least, span.length || least), this.length);
    this.closest = [2000 / Math.max(shortest, this.length / 1e9), 26];
    this.height = this.margin[1] + 2 + Math.min(this.size[1] * 26, 380);
  }

  /** The index of the first span that ends after a time. */
  static firstAfter(spans, time) {
    let [low, high] = [0, spans.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (spans[middle].start + spans[middle].length <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  drawAxis(context, view) {
    const [left, right] = view.range(0);
    const wanted = 110 / view.scale[0];
    const power = 10 ** Math.floor(Math.log10(wanted));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= wanted * 0.999);
    const first = Math.max(0, Math.ceil(left / step - 1e-9));
    // Far in, the digits of the whole time would all be the same.
    const relative = first > 50;
    for (let tick = first; tick * step <= right && tick < first + 50; ++tick) {
      const x = view.toScreen(0, tick * step);
      context.fillStyle = colour("rule");
      context.fillRect(x, 4, 1, this.height);
      context.fillStyle = colour("faint");
      const text = relative && tick > first ? `+${this.style.time((tick - first) * step)}` : this.style.time(tick * step);
      context.fillText(text, x + 4, 11);
    }
  }

  drawRow(context, view, spans, y, paint) {
    const [left, right] = view.range(0);
    const height = Math.max(1, view.scale[1] - (view.scale[1] > 6 ? 2 : 0));
    // A span thinner than a pixel stands for all others in that pixel.
    for (let index = Timeline.firstAfter(spans, left); index < spans.length && spans[index].start <= right; ) {
      const span = spans[index];
      const start = Math.max(this.margin[0], view.toScreen(0, span.start));
      const width = Math.min(view.toScreen(0, span.start + span.length), view.canvas.clientWidth) - start;
      const fill = this.style.colour(span);
      context.fillStyle = paint[fill];
      context.fillRect(start, y, Math.max(1, width - (width > 4 ? 1 : 0)), height);
      if (this.style.isChosen?.(span)) context.strokeRect(start, y, Math.max(1, width), height);
      context.fillStyle = fill === "critical" || fill === "parallel" ? paint.card : paint.ink;
      if (height > 11 && width > 30) label(context, this.style.name(span), start + 4, y + height / 2, width - 8);
      index = Math.max(index + 1, width < 1 ? Timeline.firstAfter(spans, view.toScene(0, start + 1)) : 0);
    }
  }

  draw(context, view) {
    this.drawAxis(context, view);
    const names = ["task", "critical", "parallel", "share", "serial", "ink", "card", "faint"];
    const paint = Object.fromEntries(names.map((name) => [name, colour(name)]));
    Object.assign(context, { strokeStyle: paint.ink, lineWidth: 2 });
    context.rect(0, this.margin[1], view.canvas.clientWidth, this.height);
    context.clip();
    const [top, bottom] = view.range(1);
    const stride = Math.max(1, Math.floor(1 / view.scale[1]));
    let named = -Infinity;
    for (let row = Math.max(0, Math.floor(top)); row < Math.min(bottom, this.rows.length); row += stride) {
      const y = view.toScreen(1, row);
      this.drawRow(context, view, this.rows[row].spans, y, paint);
      if (!this.rows[row].name || y < named + 13) continue;
      named = y;
      context.fillStyle = paint.faint;
      context.fillText(this.rows[row].name, 6, y + Math.max(6, view.scale[1] / 2));
    }
  }

  pick(time, row, view) {
    const spans = this.rows[Math.floor(row)]?.spans ?? [];
    const reach = 1 / view.scale[0];
    const near = [time, time - reach].map((each) => spans[Timeline.firstAfter(spans, each)]);
    return near[0]?.start <= time ? near[0] : near.find((span) => span?.start <= time + reach);
  }

  describe(span) {
    return this.style.describe(span);
  }

  choose(span) {
    this.style.choose?.(span);
  }
}
