// What is seen: the photo, the mask and strokes over it, and the pointers on top.

import { drawLabels } from "./layers.js";
import { $ } from "./panel.js";
import { paintRuns } from "./runs.js";
import { View } from "./view.js";

export class Stage {
  element = $("stage");
  view = new View(this.element, () => this.redraw());
  strokes = null;
  #labels = null;
  #target = null;
  #stale = new Set();

  constructor(getClasses) {
    this.getClasses = getClasses;
    new ResizeObserver(() => this.view.fit()).observe(this.element);
    $("opacity").addEventListener("input", () => this.redraw());
  }

  /** With no arguments, clears the stage. */
  open(strokes = null, picture = "") {
    this.strokes = strokes;
    $("sheet").hidden = !strokes;
    $("photo").src = picture;
    this.showMask(null);
    this.pointAt(null);
    if (!strokes) return;
    Object.assign($("sheet").style, { width: `${strokes.width}px`, height: `${strokes.height}px` });
    this.view.fit(strokes);
  }

  showMask(runs) {
    this.#labels = runs && paintRuns(this.#labels ?? new Uint8Array(this.strokes.marks.length), runs);
    if (!runs) $("doubt").hidden = true;
    this.redraw("mask");
  }

  showUncertainty(picture) {
    URL.revokeObjectURL($("doubt").src);
    Object.assign($("doubt"), { src: URL.createObjectURL(picture), hidden: false });
  }

  pointAt(place) {
    this.#target = place;
    this.redraw("target");
  }

  showCursor(place, size) {
    position($("cursor"), place);
    $("cursor").style.width = $("cursor").style.height = `${size}px`;
  }

  /** At the next frame: one layer, or all. */
  redraw(layer) {
    if (!this.#stale.size) requestAnimationFrame(() => this.#draw());
    for (const each of layer ? [layer] : ["mask", "strokes"]) this.#stale.add(each);
  }

  #draw() {
    const { view, strokes } = this, classes = this.getClasses();
    $("sheet").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
    $("sheet").classList.toggle("magnified", view.scale > 4);
    position($("target"), this.#target && view.toStage(this.#target));
    const opacity = this.element.dataset.view === "tint" ? $("opacity").value / 100 : 0;
    const draw = (id, labels, look) => this.#stale.has(id) && drawLabels($(id), view, strokes, labels, classes, look);
    draw("mask", this.#labels, { opacity, outlined: true });
    draw("strokes", strokes?.marks, { opacity: 1 });
    this.#stale.clear();
  }
}

function position(element, place) {
  element.hidden = !place;
  if (place) Object.assign(element.style, { left: `${place.x}px`, top: `${place.y}px` });
}
