// What is seen: the photo, the mask and marks over it, and the pointers on top.

import { drawLabels, drawPrompts, WHITE, YELLOW } from "./layers.js";
import { $ } from "./panel.js";
import { EVERYWHERE, NOWHERE, paintRuns, regionOf, union } from "./runs.js";
import { View } from "./view.js";
import { KINDS } from "./work.js";

export class Stage {
  element = $("stage");
  view = new View(this.element, () => this.redraw());
  work = null;
  draft = null; // the box or line that is being drawn
  objectColours = null; // by their ids. Without them, objects are only outlined
  #labels = { mask: null, objects: null };
  #target = null;
  #stale = new Map();

  constructor(getClasses) {
    this.getClasses = getClasses;
    new ResizeObserver(() => this.view.resize()).observe(this.element);
    $("opacity").addEventListener("input", () => this.redraw());
  }

  /** With no arguments, clears the stage. */
  open(work = null, picture = "") {
    this.work = work;
    $("picture").hidden = !work;
    $("photo").src = picture;
    this.showMask(null);
    this.show("objects", null);
    this.pointAt(null);
    this.redraw();
    if (!work) return;
    Object.assign($("picture").style, { width: `${work.width}px`, height: `${work.height}px` });
    this.view.fit(work);
  }

  /** Another frame of the same size, so the zoom stays. */
  turnTo(work, picture) {
    if (!this.work) return this.open(work, picture);
    this.work = work;
    $("photo").src = picture;
    this.redraw();
  }

  /** `runs` may be just those that have changed. */
  showMask(runs, isSuggested = false) {
    if (!runs) $("doubt").hidden = true;
    if (this.element.classList.contains("suggested") !== isSuggested) this.redraw("mask");
    this.element.classList.toggle("suggested", isSuggested);
    this.show("mask", runs);
  }

  show(layer, runs) {
    if (!runs && !this.#labels[layer]) return;
    this.#labels[layer] = runs && paintRuns(this.#labels[layer] ?? new Uint8Array(this.work.marks.length), runs);
    this.redraw(layer, runs ? regionOf(runs, this.work.width) : EVERYWHERE);
  }

  /** The work has taken this edit. */
  edited({ runs = [], add, remove }) {
    this.pointAt(null);
    this.redraw("strokes", add || remove ? EVERYWHERE : regionOf(runs, this.work.width));
  }

  showUncertainty(picture) {
    URL.revokeObjectURL($("doubt").src);
    Object.assign($("doubt"), { src: URL.createObjectURL(picture), hidden: false });
  }

  pointAt(place) {
    this.#target = place;
    $("hinted").hidden = !place;
    this.redraw("target");
  }

  showCursor(place, size) {
    position($("cursor"), place);
    $("cursor").style.width = $("cursor").style.height = `${size}px`;
  }

  /** At the next frame: a region of one layer, or all. */
  redraw(layer, region = EVERYWHERE) {
    if (!this.#stale.size) requestAnimationFrame(() => this.#draw());
    for (const each of layer ? [layer] : ["mask", "objects", "strokes"]) {
      this.#stale.set(each, union(this.#stale.get(each) ?? NOWHERE, region));
    }
  }

  #draw() {
    const { view, work, draft } = this, classes = this.getClasses(), stale = this.#stale;
    this.#stale = new Map();
    $("picture").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
    $("picture").classList.toggle("magnified", view.scale > 4);
    position($("target"), this.#target && view.toStage(this.#target));
    const opacity = this.element.dataset.view === "tint" ? $("opacity").value / 100 : 0;
    const draw = (id, labels, look, inks = classes) => stale.has(id) && drawLabels($(id), view, work, labels, inks, stale.get(id), look);
    draw("mask", this.#labels.mask, { opacity, line: WHITE, dashed: this.element.matches(".suggested") });
    $("objects").hidden = !this.#labels.objects;
    const colours = this.objectColours;
    draw("objects", this.#labels.objects, { opacity, line: colours ? WHITE : YELLOW }, colours ?? []);
    const rectangle = draw("strokes", work?.marks, { opacity: 1 });
    if (!work || !rectangle) return;
    const prompts = Object.fromEntries(KINDS.map((kind) => [kind, [...work[kind], ...(draft?.[kind] ?? [])]]));
    drawPrompts($("strokes"), view, prompts, classes, rectangle);
  }
}

function position(element, place) {
  element.hidden = !place;
  if (place) Object.assign(element.style, { left: `${place.x}px`, top: `${place.y}px` });
}
