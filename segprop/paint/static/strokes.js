// The marked pixels of one photo, with their history. Every change comes back as runs for the server.

import { difference, paintRuns } from "./runs.js";

export class Strokes {
  undone = [];
  done = [];
  #counts = new Array(256).fill(0);
  #first = Infinity;
  #last = -1;
  #settled; // the marks without the stroke that is being drawn

  constructor(width, height, runs) {
    this.width = width;
    this.height = height;
    this.marks = new Uint8Array(width * height);
    this.#settled = new Uint8Array(width * height);
    this.#apply(runs);
  }

  get markedIds() {
    return [...this.#counts.keys()].filter((id) => id > 0 && this.#counts[id] > 0);
  }

  /** Marks the pixels whose centres lie within `radius` of a line. The id 0 erases. */
  line(from, to, radius, id) {
    radius = Math.max(radius, 0.71); // a click always hits a pixel
    const dx = to.x - from.x, dy = to.y - from.y, squared = dx * dx + dy * dy || 1;
    const span = (a, b, side) => [
      Math.max(0, Math.floor(Math.min(a, b) - radius)),
      Math.min(side - 1, Math.ceil(Math.max(a, b) + radius)),
    ];
    const [left, right] = span(from.x, to.x, this.width), [top, bottom] = span(from.y, to.y, this.height);
    if (left > right || top > bottom) return;
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const px = x + 0.5 - from.x, py = y + 0.5 - from.y;
        const along = Math.max(0, Math.min(1, (px * dx + py * dy) / squared));
        if ((px - along * dx) ** 2 + (py - along * dy) ** 2 <= radius ** 2) this.marks[y * this.width + x] = id;
      }
    }
    this.#first = Math.min(this.#first, top * this.width + left);
    this.#last = Math.max(this.#last, bottom * this.width + right);
  }

  finish() {
    const forward = difference(this.#settled, this.marks, this.#first, this.#last);
    [this.#first, this.#last] = [Infinity, -1];
    if (!forward.length) return null;
    const back = forward.map((value, at) => (at % 3 === 2 ? this.#settled[forward[at - 2]] : value));
    this.done.push({ forward, back });
    this.undone = [];
    return this.#apply(forward);
  }

  cancel() {
    this.marks.set(this.#settled);
  }

  undo() {
    this.undone.push(this.done.pop());
    return this.#apply(this.undone.at(-1).back);
  }

  redo() {
    this.done.push(this.undone.pop());
    return this.#apply(this.done.at(-1).forward);
  }

  /** Each run lies on one old id. */
  #apply(runs) {
    for (let at = 0; at < runs.length; at += 3) {
      this.#counts[this.#settled[runs[at]]] -= runs[at + 1];
      this.#counts[runs[at + 2]] += runs[at + 1];
    }
    paintRuns(this.#settled, runs);
    paintRuns(this.marks, runs);
    return runs;
  }
}
