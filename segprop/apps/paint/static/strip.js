// The strip of thumbnails. Only those in sight exist, so its cost does not depend on the folder's size.

import { get } from "./api.js";
import { $, copyOf, say } from "./panel.js";

const WIDTH = 104;
const LOADS_AT_ONCE = 2; // a browser has few connections, and a save must never wait for one
const KEPT_THUMBNAILS = 400;
export const DONE = ["painted", "accepted"];

export class Strip {
  photos = []; // [key, name]
  states = {};
  doubts = {};
  faults = {}; // why a photo gets no suggestion
  isReview = false;
  #unreadable = new Set();
  #key = null;
  #passed = new Set(); // those that were opened as the least sure, in this round
  #tiles = new Map();
  #thumbnails = new Map();
  #loading = 0;

  constructor(onPick) {
    this.onPick = onPick;
    $("strip").addEventListener("scroll", () => this.draw());
    $("strip").addEventListener("wheel", (event) => ($("strip").scrollLeft += event.deltaY), { passive: true });
    new ResizeObserver(() => this.draw()).observe($("strip"));
  }

  get place() {
    return this.photos.findIndex(([key]) => key === this.#key);
  }

  stateOf(key) {
    const state = this.states[key] ?? "empty";
    if (state !== "empty") return state;
    if (this.#unreadable.has(key)) return "faulty";
    if (key in this.faults) return this.isReview ? "faulty" : "unlike";
    return key in this.doubts ? "suggested" : state;
  }

  beside(step) {
    return this.photos[this.place + step]?.[0];
  }

  /** Those that are not done, going round from the open photo. */
  get unfinished() {
    const { photos, place } = this, round = [...photos.slice(place + 1), ...photos.slice(0, Math.max(0, place))];
    return round.map(([key]) => key).filter((key) => !DONE.includes(this.states[key]));
  }

  /** Each has its turn before any comes again. */
  get leastSure() {
    const suggested = this.unfinished.filter((key) => this.stateOf(key) === "suggested");
    const waiting = suggested.filter((key) => !this.#passed.has(key)), round = waiting.length ? waiting : suggested;
    return round.reduce((worst, key) => (this.doubts[key] > this.doubts[worst] ? key : worst), round[0]);
  }

  /** Masks under review come most doubtful first. What cannot be opened is passed over. */
  get nextToDo() {
    const passedOver = this.isReview ? ["faulty", "declined"] : ["faulty"];
    return (this.isReview && this.leastSure) || this.unfinished.find((key) => !passedOver.includes(this.stateOf(key)));
  }

  goTo(key) {
    if (key === this.leastSure) {
      if (this.#passed.has(key)) this.#passed.clear();
      this.#passed.add(key);
    }
    this.#key = key;
    this.draw();
    $("strip").scrollLeft = (this.place + 0.5) * WIDTH - $("strip").clientWidth / 2;
  }

  draw() {
    const { photos, place } = this, { scrollLeft, clientWidth } = $("strip");
    const first = Math.floor(scrollLeft / WIDTH), seen = photos.slice(first, first + clientWidth / WIDTH + 2);
    $("tiles").style.width = `${photos.length * WIDTH}px`;
    const tiles = new Map(seen.map(([key, name]) => [key, this.#tiles.get(key) ?? this.#newTile(key, name)]));
    if (String([...tiles.keys()]) !== String([...this.#tiles.keys()])) $("tiles").replaceChildren(...tiles.values());
    [...(this.#tiles = tiles)].forEach(([key, tile], at) => {
      tile.style.left = `${(first + at) * WIDTH}px`;
      tile.ariaCurrent = key === this.#key;
      tile.dataset.state = this.stateOf(key);
      tile.querySelector("b").textContent = this.isReview && tile.dataset.state === "suggested" ? "to review" : tile.dataset.state;
      tile.querySelector("b").title = this.faults[key] ?? "";
      this.#illustrate(key, tile.firstElementChild);
    });
    const done = photos.filter(([key]) => DONE.includes(this.states[key])).length;
    say("name", photos[place]?.[1] ?? "");
    say("progress", photos.length > 1 ? `${place + 1} of ${photos.length} · ${done} done` : "");
    $("previous").disabled = !this.beside(-1);
    $("next").disabled = !this.beside(1);
    $("least-sure").disabled = !this.leastSure;
  }

  /** The photo has been read after all. */
  opened(key) {
    if (this.#unreadable.delete(key)) this.#thumbnails.delete(key);
  }

  #newTile(key, name) {
    const tile = copyOf("tile");
    tile.title = tile.querySelector("span").textContent = name;
    tile.addEventListener("click", () => this.onPick(key));
    return tile;
  }

  async #illustrate(key, picture) {
    const known = this.#thumbnails;
    if (known.get(key) && !picture.src) picture.src = known.get(key);
    if (known.has(key) || this.#loading >= LOADS_AT_ONCE) return;
    known.set(key, null);
    this.#loading++;
    const blob = await get(`photos/${key}/thumbnail`).then((response) => response.blob(), (error) => {
      if (error.lasting) this.#unreadable.add(key);
    });
    known.set(key, blob && URL.createObjectURL(blob));
    if (known.size > KEPT_THUMBNAILS) {
      const [[oldest, address]] = known;
      URL.revokeObjectURL(address);
      known.delete(oldest);
    }
    this.#loading--;
    this.draw();
  }
}
