// Joins the pointer to the chosen tool, and keeps everything else from cutting into a stroke.

import { $, chosenIn, note } from "./panel.js";
import { TOOLS } from "./tools.js";

export class Brush {
  #drag = null;
  #afterwards = [];
  #hasSeenPen = false;

  constructor({ stage, photo, classList }) {
    Object.assign(this, { stage, photo, classList });
  }

  /** Now, or when the stroke that is being drawn has been kept. */
  whenLifted(action) {
    if (this.#drag) this.#afterwards.push(action);
    else action();
  }

  start(place, penEraser) {
    const { view, work } = this.stage, id = this.classList.chosenId, tool = penEraser ? "eraser" : chosenIn($("tools"));
    if (!work) return;
    if (!id) return note("The new class is not saved yet, so it cannot be painted.");
    if (tool === "box" && id === this.classList.backgroundId) return note("A box goes around an object; choose its class.");
    this.#drag = TOOLS[tool]({ work, id, radius: $("size").value / 2 / view.scale, start: view.toPhoto(place) });
    this.#drag.erases = tool === "eraser";
    this.photo.isDrawing = true;
    this.line(place, place);
  }

  line(from, to) {
    if (!this.#drag) return;
    const { stage } = this, region = this.#drag.line(stage.view.toPhoto(from), stage.view.toPhoto(to));
    stage.draft = this.#drag.draft;
    stage.redraw("strokes", region);
  }

  /** A mark on a suggestion takes it up, as the mask that the mark corrects. */
  finish() {
    if (!this.#drag) return;
    const { work, correcting } = this.photo, more = this.#drag.end();
    const change = work.finish(!this.#drag.erases && (more.add || work.isMarking) ? { ...more, ...correcting } : more);
    this.#lift(change && { ...change, early: correcting.early });
  }

  cancel() {
    this.stage.work?.cancel();
    this.stage.redraw("strokes");
    this.#lift(null);
  }

  hover(place) {
    this.stage.showCursor(["brush", "eraser"].includes(chosenIn($("tools"))) ? place : null, $("size").value);
  }

  penUsed() {
    if (this.#hasSeenPen) return;
    this.#hasSeenPen = true;
    $("fingers").checked = $("fingers").parentElement.hidden = false;
  }

  fingersPaint() {
    if (!$("fingers").checked) note("Since a pen was used, fingers only move the photo. “Fingers paint” changes that.");
    return $("fingers").checked;
  }

  #lift(change) {
    if (this.stage.draft) this.stage.redraw("strokes");
    this.#drag = this.stage.draft = null;
    this.photo.isDrawing = false;
    this.photo.edit(change);
    for (const action of this.#afterwards.splice(0)) action();
  }
}
