// A canvas that pans and zooms. Only what is in view is drawn, so a scene may be large.

class Viewport {
  constructor(holder, hint) {
    this.canvas = element("canvas", { tabIndex: 0 });
    const button = (text, title, onclick) => element("button", { title, onclick }, text);
    holder.append(
      this.canvas,
      element("div", { className: "controls" }, element("span", {}, hint),
        button("+", "Zoom in", () => this.zoom(2)),
        button("−", "Zoom out", () => this.zoom(0.5)),
        button("Fit", "Show everything", () => this.zoom(0))));
    this.listen();
    new ResizeObserver(() => this.zoom(1)).observe(holder);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  /**
   * A scene has a `size` in its own units, the `closest` scales in pixels a unit, a `margin` and a `height` in pixels,
   * and the methods draw(context, viewport), pick(x, y, viewport), describe(item) and perhaps choose(item).
   */
  show(scene) {
    this.scene = scene;
    this.canvas.style.height = `${scene.height}px`;
    this.origin = [0, 0];
    this.factor = 1;
    this.scale = [1, 1];
    this.zoom(0);
  }

  pixels(axis) {
    return Math.max(1, (axis ? this.canvas.clientHeight : this.canvas.clientWidth) - this.scene.margin[axis]);
  }
  toScreen(axis, place) {
    return this.scene.margin[axis] + (place - this.origin[axis]) * this.scale[axis];
  }
  toScene(axis, pixel) {
    return this.origin[axis] + (pixel - this.scene.margin[axis]) / this.scale[axis];
  }
  /** The first and last place in view. */
  range(axis) {
    return [this.origin[axis], this.origin[axis] + this.pixels(axis) / this.scale[axis]];
  }

  /** Each axis fits the canvas at first, and stops growing at its closest scale. */
  zoom(by, around) {
    if (!this.scene) return;
    const { size, closest, margin } = this.scene;
    const fit = [0, 1].map((axis) => Math.min(this.pixels(axis) / size[axis], closest[axis]));
    this.factor = Math.max(1, Math.min(this.factor * by, Math.max(closest[0] / fit[0], closest[1] / fit[1])));
    for (const axis of [0, 1]) {
      const pixel = around ? around[axis] : margin[axis] + this.pixels(axis) / 2;
      const place = this.toScene(axis, pixel);
      this.scale[axis] = Math.min(fit[axis] * this.factor, closest[axis]);
      this.origin[axis] = place - (pixel - margin[axis]) / this.scale[axis];
    }
    this.pan(0, 0);
  }

  pan(...by) {
    for (const axis of [0, 1]) {
      const room = this.scene.size[axis] - this.pixels(axis) / this.scale[axis];
      const wanted = this.origin[axis] + by[axis] / this.scale[axis];
      this.origin[axis] = room < 0 ? room / 2 : Math.max(0, Math.min(wanted, room));
    }
    this.redraw();
  }

  /** Centres a place, at this many pixels a unit across if that is given. */
  focus(place, across) {
    this.zoom(across ? across / this.scale[0] : 1e300);
    this.origin = place.map((each, axis) => each - this.pixels(axis) / this.scale[axis] / 2);
    this.pan(0, 0);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      if (this.scene) this.draw();
    });
  }

  draw() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    this.scene.draw(context, this);
  }

  listen() {
    const { canvas } = this;
    const tip = find("#tip");
    const itemAt = (event) => this.scene.pick(this.toScene(0, event.offsetX), this.toScene(1, event.offsetY), this);
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (event.buttons) {
        dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
        this.pan(-event.movementX, -event.movementY);
      }
      const item = event.buttons ? undefined : itemAt(event);
      tip.hidden = item === undefined;
      if (tip.hidden) return;
      tip.textContent = this.scene.describe(item);
      tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
      tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
    };
    canvas.onpointerleave = () => (tip.hidden = true);
    canvas.onclick = (event) => dragged < 4 && this.scene.choose?.(itemAt(event));
    // The wheel scrolls the page until the picture has been clicked.
    canvas.addEventListener("wheel", (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.4 : 1 / 1.4, [event.offsetX, event.offsetY]);
    }, { passive: false });
    canvas.onkeydown = (event) => {
      const by = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
      const step = { ArrowLeft: [-80, 0], ArrowRight: [80, 0], ArrowUp: [0, -80], ArrowDown: [0, 80] }[event.key];
      if (event.ctrlKey || event.metaKey || (by === undefined && !step)) return;
      event.preventDefault();
      if (step) this.pan(...step);
      else this.zoom(by);
    };
  }
}

/** Writes as much of a text as fits. */
function label(context, text, x, y, width) {
  if (width < 24) return;
  let shown = text.slice(0, width / 4);
  while (shown.length > 1 && context.measureText(shown).width > width) shown = shown.slice(0, -1);
  context.fillText(shown.length < text.length ? `${shown.slice(0, -1)}…` : shown, x, y);
}
