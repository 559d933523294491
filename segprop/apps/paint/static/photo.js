// The open photo: its work as the disk has it with what is still to be saved on top, and its mask.

import { get, getRuns } from "./api.js";
import { Follower } from "./follower.js";
import { $, complain, note, say } from "./panel.js";
import { DONE } from "./strip.js";
import { Work } from "./work.js";

const FIRST_STROKE = "Draw a stroke inside the thing that you want to select, or a box around it.";
const ADVICE = {
  empty: FIRST_STROKE,
  declined: FIRST_STROKE,
  started: "Now choose another class, such as the background, and draw a stroke on it.",
};
const SOURCES = { model: "Suggested from the painted photos", frame: "Suggested from the frame before", masks: "The given mask" };
const MISSES = {
  split: "Nothing was split. Draw the line right across an object.",
  join: "Nothing was joined. Draw over two objects of one class.",
  remove: "Nothing was removed. Click on an object.",
};
const PREVIEW_FROM = 2e6; // pixels; a smaller photo is done before a rough mask would help

const chosenNetwork = () => ({ colour: "", sam: "SAM" })[$("features").value] ?? "DINOv2";

export class Photo {
  key = null;
  revision = null;
  state = null;
  suggestion = null;
  isDrawing = false;
  isCorrected = false;
  #isOutdated = false; // the disk has changes that were not made here
  #isShown = false; // the mask on the stage answers every mark
  #features = null; // those of the last such mask
  #tag = ""; // the server's name for that mask
  #counts = null; // the objects of each class that are shown
  #edited = null; // the kind of edit that should change them
  #follower = new Follower(complain);

  /** `getNext` gives the key of the photo that the user is likely to open next. */
  constructor({ stage, outbox, classList, onLoad, onState, getNext }) {
    Object.assign(this, { stage, outbox, classList, onLoad, onState, getNext });
  }

  get path() {
    return `photos/${this.key}`;
  }

  get work() {
    return this.stage.work;
  }

  get isSaved() {
    return !this.outbox.waitingFor(`${this.path}/work`).length;
  }

  /** What a new mark must say besides itself, so that it corrects the mask that the user sees. */
  get correcting() {
    const { suggestion } = this;
    if (suggestion) return { accept: [...suggestion.runs], source: suggestion.source };
    return this.#isShown ? {} : { early: true };
  }

  open(key) {
    Object.assign(this, { key, revision: null, state: null, suggestion: null, isCorrected: false });
    [this.#isShown, this.#features, this.#tag, this.#counts, this.#edited] = [false, null, "", null, null];
    this.stage.open();
    this.#describe();
    say("problem", "");
    this.#show("Opening…");
    this.reload();
  }

  /** Takes up what the disk has now, once the pen is lifted. */
  reload() {
    this.#isOutdated = true;
    this.follow();
  }

  edit(change) {
    if (!change) return this.#isOutdated && this.follow();
    this.#follower.stop();
    if (this.suggestion && !change.accept) this.#showWhole(null);
    this.suggestion = null;
    this.#isShown = false;
    this.#edited = change.step && !this.#edited ? change.add?.edits?.[0]?.[0] : null; // two may cancel out
    this.stage.edited(change);
    this.outbox.send(`${this.path}/work`, change);
    this.#show("Working…");
  }

  saved({ before, revision, state, corrected, ids }) {
    if (!this.work) return;
    this.#isOutdated ||= before !== this.revision;
    Object.assign(this, { revision, state, isCorrected: corrected });
    this.onLoad(ids);
    if (this.isSaved) this.follow();
  }

  /** A mask of the user's own marks is kept as it is, so that it teaches as a whole. */
  accept() {
    if (this.suggestion) this.edit(this.work.finish(this.correcting));
    else if (this.state === "painted" && this.#isShown && !this.isCorrected) this.edit(this.work.finish({ keep: true }));
  }

  /** An accepted mask goes with its corrections. A second press asks for a suggestion again. */
  decline() {
    const { work } = this;
    this.edit(work.finish(this.state === "declined" ? { declined: false } : { ...work.clear(), accept: null, declined: true }));
  }

  solveAfresh() {
    this.edit(this.work.finish({ afresh: true }));
  }

  follow() {
    this.#follower.follow(async (signal) => {
      if (this.#isOutdated) await this.#load(signal);
      if (this.#isOutdated || !this.isSaved) return this.#show("");
      await (DONE.includes(this.state) ? this.#solve(signal) : this.#suggest(signal));
    });
  }

  async #load(signal) {
    await this.outbox.flush();
    const waiting = this.outbox.waitingFor(`${this.path}/work`);
    const facts = await (await get(`${this.path}/work`, {}, signal)).json();
    signal.throwIfAborted();
    if (this.isDrawing) return;
    const work = new Work(facts.shape, [facts, ...waiting]), old = this.work;
    if (old?.width === work.width && old.height === work.height) {
      this.stage.work = Object.assign(work, { done: old.done, undone: old.undone });
    } else {
      this.stage.open(work, `${this.path}/picture`);
      this.#tag = "";
    }
    this.stage.redraw();
    Object.assign(this, { revision: facts.revision, state: facts.state, isCorrected: facts.corrected });
    this.#isOutdated = false;
    this.onLoad(facts.ids);
    $("saved").title = facts.file;
    say("problem", "");
  }

  async #solve(signal) {
    const { work } = this;
    this.suggestion = null;
    this.#show("Working…");
    const byStrokes = this.state === "painted" && !this.isCorrected && !work.boxes.length && !work.clicks.length;
    const rough = byStrokes && work.marks.length >= PREVIEW_FROM, network = chosenNetwork();
    // The mask by colour stands in for a network's first. Later it would only flicker between two better ones.
    if (network ? this.#features !== $("features").value : rough) {
      if (network) this.#isShown = false;
      await this.#update("preview", signal, { rough });
      say("status", network ? `Refining with ${network}…` : "Refining…");
    }
    const mask = await this.#update("mask", signal);
    [this.#isShown, this.#features] = [true, mask.features];
    say("status", "Mask ready");
    say("offline", "");
    say("problem", mask.converged ? "" : "The solve did not converge, so some labels may be wrong.");
    this.#describe(this.state === "painted" && mask.find, this.classList.counts);
    await this.#showDoubtAndObjects({}, signal);
    if (network) await this.#prepare(signal);
  }

  /** This photo first. What is wrong with the next is said when it is opened. */
  async #prepare(signal) {
    await get(`${this.path}/prepare`, {}, signal);
    const next = chosenNetwork() && this.getNext();
    if (next) await get(`photos/${next}/prepare`, { ahead: 1 }, signal).catch(() => {});
  }

  async #showDoubtAndObjects(query, signal) {
    const { stage, path } = this;
    if (stage.element.dataset.view === "uncertainty") {
      const picture = await (await get(`${path}/uncertainty`, query, signal)).blob();
      signal.throwIfAborted();
      stage.showUncertainty(picture);
    }
    const { runs, counts } = await getRuns(`${path}/objects`, query, signal);
    if (this.#edited && JSON.stringify(counts) === this.#counts) note(MISSES[this.#edited]);
    [this.#counts, this.#edited] = [JSON.stringify(counts), null];
    stage.show("objects", runs.length ? runs : null);
    this.classList.showCounts(counts);
  }

  /** Only what has changed is sent and drawn. */
  async #update(route, signal, query = {}) {
    const answer = await getRuns(`${this.path}/${route}`, { ...query, since: this.#tag }, signal);
    this.stage.showMask(answer.runs);
    this.#tag = answer.tag;
    return answer;
  }

  /** A model that is behind answers at once. Its mask is replaced when it has caught up, unless it is in use. */
  async #suggest(signal) {
    const isWanted = this.state === "empty";
    let fault = "";
    this.#showWhole((this.suggestion = null));
    this.#describe();
    this.#show(isWanted ? "Suggesting…" : "");
    for (const query of isWanted ? [{}, { patient: 1 }] : []) {
      const answer = await getRuns(`${this.path}/suggestion`, query, signal);
      if (this.isDrawing) break;
      this.suggestion = answer.source ? answer : null;
      this.onLoad([...new Set(this.suggestion?.runs.filter((_, at) => at % 3 === 2))]);
      this.#showWhole(this.suggestion);
      this.#show(answer.fresh ? "" : "Learning…");
      fault = answer.fault ? `No suggestion: ${answer.fault}` : "";
      if (this.suggestion) await this.#showDoubtAndObjects({ suggested: 1 }, signal);
      if (answer.fresh) break;
    }
    say("status", "");
    say("problem", fault);
    await this.#prepare(signal);
  }

  #showWhole(suggestion) {
    [this.#tag, this.#features] = ["", null];
    this.stage.showMask(suggestion?.runs, Boolean(suggestion));
    this.stage.show("objects", null);
  }

  #describe(find = null, counts = null) {
    const words = { marked: "the things that are marked", all: "all things like the strokes" };
    say("found", find && $("find").value === "auto" ? `Auto chose ${words[find]}.` : "");
    this.classList.showCounts(counts);
  }

  /** Says what to do next, and enables what can be done. */
  #show(status) {
    const { work, suggestion, state } = this, isDone = DONE.includes(state);
    say("status", status);
    say("advice", (!suggestion && this.isSaved && ADVICE[state]) || "");
    say("suggestion", suggestion ? `${SOURCES[suggestion.source]}. Enter accepts it; a stroke corrects it.` : "");
    $("undo").disabled = !work?.done.length;
    $("redo").disabled = !work?.undone.length;
    $("afresh").disabled = !this.isCorrected;
    $("accept").disabled = !(suggestion || isDone);
    $("decline").disabled = !(suggestion || ["accepted", "declined"].includes(state));
    $("decline").firstChild.data = { accepted: "Take back ", declined: "Suggest again " }[state] ?? "Decline ";
    for (const button of document.querySelectorAll(".needs-mask")) button.disabled = !isDone;
    if (state) this.onState();
  }
}
