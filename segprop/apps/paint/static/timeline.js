// A clip's timeline, in place of the strip: which frames are marked or tracked, their doubt, playing and the export.

import { get, post } from "./api.js";
import { Follower } from "./follower.js";
import { control } from "./frame.js";
import { $, fillSelect, note, say } from "./panel.js";
import { DONE, Strip } from "./strip.js";

const LOOK_MS = 2000, BUSY_LOOK_MS = 150;
const USUAL_RATE = 10; // frames a second, as in video_writer.py
const FIRST_MARKS = "On any frame, draw a box around the thing to follow, or a stroke on it and one on the background.";
const MARKED = [...DONE, "started"];

export class Timeline extends Strip {
  #clip = { run: 0, over: true, step: ["", 0], fault: "", doubts: {}, rate: 0, formats: [], export: null };
  #watcher = new Follower(() => {}); // the folder's watcher says what is wrong
  #frame;
  #isAsking = false; // for an export, while a look would still tell of the last one
  #due = 0;
  #timer = 0;

  /** Begins to keep up with the tracking. */
  follow(frame, allSaved) {
    this.#frame = Object.assign(frame, { onShow: () => this.#shown() });
    $("play").after($("least-sure"));
    $("clip-format").after($("cutout-class"));
    $("clip-format").addEventListener("change", () => $("clip").classList.toggle("cutting", control("clip-format").value.startsWith("Cutout")));
    control("uncertainty").disabled = true;
    $("playhead").addEventListener("input", () => this.onPick(this.photos[control("playhead").valueAsNumber][0]));
    $("play").addEventListener("click", () => this.#play(!frame.isPlaying));
    addEventListener("pointerdown", (event) => event.target === $("stage") && frame.isPlaying && this.#play(false), true);
    $("clip-export").addEventListener("click", async () => {
      const choice = { format: control("clip-format").value, class: Number(control("cutout-class").value) };
      this.#clip.export = null;
      say("clip-exported", "");
      this.#watcher.stop();
      this.#isAsking = true;
      await allSaved().then(() => post("clip/export", choice)).catch((error) => note(error.message));
      this.#isAsking = false;
      this.#look();
    });
    new ResizeObserver(() => this.draw()).observe($("timeline"));
    this.#look();
  }

  /** Of the frames that have no marks. From that frame, it is the next. */
  get leastSure() {
    const { doubts } = this.#clip, { place } = this;
    const open = Object.keys(doubts).map(Number).filter((at) => at !== place && !this.#isMarked(at));
    return this.photos[open.reduce((worst, at) => (doubts[at] > doubts[worst] ? at : worst), open[0])]?.[0];
  }

  draw() {
    const { photos, place } = this, { run, step, doubts, formats, export: exported } = this.#clip;
    if (!photos.length) return;
    const { over, fault } = this.#frame.tracked.run > run ? { over: false, fault: "" } : this.#clip; // a new run has begun
    const canBegin = Object.values(this.states).some((state) => DONE.includes(state) || state === "faulty");
    const progress = over ? `All ${photos.length} frames are tracked.` : `${step[0]}: ${step[1]} of ${photos.length}`;
    say("name", place < 0 ? "" : `Frame ${place}`);
    say("progress", `of 0 to ${photos.length - 1}`);
    say("tracking", canBegin && !fault ? progress : "");
    say("advice", canBegin ? "" : FIRST_MARKS);
    say("untracked", canBegin && fault ? `Tracking stopped: ${fault}` : "");
    if (exported) say("clip-exported", !exported.over ? "Exporting…" : exported.fault ? `Not exported: ${exported.fault}` : `Exported to ${exported.out}.`);
    fillSelect($("clip-format"), formats.map((name) => [name, name]));
    Object.assign(control("playhead"), { max: photos.length - 1 }).valueAsNumber = Math.max(place, 0);
    const can = { previous: this.beside(-1), next: this.beside(1), "least-sure": this.leastSure, play: place >= 0, "clip-export": canBegin };
    for (const [id, isPossible] of Object.entries(can)) control(id).disabled = !isPossible;

    const canvas = /** @type {HTMLCanvasElement} */ ($("frames")), pen = canvas.getContext("2d");
    const width = (canvas.width = canvas.clientWidth), height = (canvas.height = canvas.clientHeight), each = width / photos.length;
    const most = Object.values(doubts).reduce((a, b) => Math.max(a, b), 1e-9);
    const bar = (at, colour, share, least = 1) => {
      const left = Math.floor(at * each), across = Math.max(least, Math.floor((at + 1) * each) - left - Number(each > 6));
      Object.assign(pen, { fillStyle: colour }).fillRect(left, height * (1 - share), across, height * share);
    };
    $("timeline").style.setProperty("--frame", `${Math.max(each, 2)}px`);
    for (const at of Object.keys(doubts)) bar(Number(at), "#2a4a8f", 1);
    for (const at of Object.keys(doubts)) bar(Number(at), "#ffb02e", (0.8 * doubts[at]) / most);
    for (const at of photos.keys()) if (this.#isMarked(at)) bar(at, "#6fe08a", 1, 3);
  }

  #isMarked(at) {
    return MARKED.includes(this.states[this.photos[at]?.[0]]);
  }

  #look() {
    if (this.#isAsking) return;
    this.#watcher.follow(async (signal) => {
      const clip = await (await get("clip", {}, signal)).json(), frame = this.#frame;
      signal.throwIfAborted();
      this.#clip = clip;
      this.draw();
      const { run, over, fresh } = frame.tracked;
      const hasNews = run !== clip.run || over !== clip.over || (!fresh && this.place in clip.doubts);
      if (hasNews && frame.work && !frame.isBusy && !frame.isPlaying) frame.follow();
      setTimeout(() => signal.aborted || this.#look(), clip.over && !hasNews ? LOOK_MS : BUSY_LOOK_MS);
    });
  }

  /** Every frame is shown, and none before its time. */
  #shown() {
    const frame = this.#frame;
    if (frame.tracked.run > this.#clip.run) this.#look();
    if (!frame.isPlaying) return;
    if (!this.beside(1)) return this.#play(false);
    this.#step(this.beside(1));
  }

  #step(key) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#due = performance.now() + 1000 / (this.#clip.rate || USUAL_RATE);
      this.goTo(key);
      this.#frame.open(key);
    }, this.#due - performance.now());
  }

  #play(isPlaying) {
    const frame = Object.assign(this.#frame, { isPlaying });
    clearTimeout(this.#timer);
    $("play").firstChild.textContent = isPlaying ? "Pause " : "Play ";
    if (isPlaying) this.#step(this.beside(1) ?? this.photos[0][0]);
    else this.onPick(frame.key);
  }
}
