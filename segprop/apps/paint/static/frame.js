// The open frame of a clip: its marks, and the mask that tracking has written for it.

import { get, getRuns } from "./api.js";
import { Follower } from "./follower.js";
import { $, complain, say } from "./panel.js";
import { Photo } from "./photo.js";
import { Work } from "./work.js";

/** @param {string} id */
export const control = (id) => /** @type {HTMLInputElement} */ ($(id));

/** `key` is the frame on the stage, which stays until the `wanted` one is at hand. So no stroke lands on another. */
export class Frame extends Photo {
  wanted = null;
  isPlaying = false;
  /** Of the mask on the stage: the `run` that was under way, whether it was `over`, and whether the mask is `fresh`. */
  tracked = { run: 0, over: false, fresh: false };
  /** Called when the wanted frame has been shown. */
  onShow = () => {};
  #parts;
  #isOutdated = false;
  #isGlimpse = false;
  #isBusy = false;
  #follower = new Follower(complain);

  constructor(parts) {
    super(parts);
    this.#parts = parts;
  }

  get correcting() {
    return { early: true };
  }

  get isBusy() {
    return this.#isBusy;
  }

  open(key) {
    this.wanted = key;
    if (key === this.key && this.work) Object.assign(this.work, { done: [], undone: [] });
    this.reload();
  }

  reload() {
    this.#isOutdated = true;
    this.follow();
  }

  edit(change) {
    if (change) {
      this.#parts.stage.edited(change);
      this.#parts.outbox.send(`${this.path}/work`, change);
      this.tracked = { ...this.tracked, fresh: false, over: false };
    }
    this.follow();
  }

  saved({ before, revision, state, ids }) {
    this.#isOutdated ||= before !== this.revision;
    Object.assign(this, { revision, state });
    this.#parts.onLoad(ids);
    if (this.isSaved) this.follow();
  }

  follow() {
    this.#isBusy = true;
    this.#describe();
    this.#follower.follow(async (signal) => {
      try {
        if (this.wanted && (this.#isOutdated || this.isSaved)) await this.#fetch(signal);
      } finally {
        this.#isBusy &&= signal.aborted;
      }
    });
  }

  async #fetch(signal) {
    const { stage, outbox, onLoad } = this.#parts, { wanted: key, isPlaying } = this, path = `photos/${key}`;
    const isOther = key !== this.key, isOutdated = isOther || this.#isOutdated;
    if (isOutdated) await outbox.flush();
    const waiting = outbox.waitingFor(`${path}/work`);
    const [facts, picture, mask] = await Promise.all([
      isOutdated && get(`${path}/work`, {}, signal).then((answer) => answer.json()),
      (isOther || this.#isGlimpse) && get(`${path}/${isPlaying ? "glimpse" : "picture"}`, {}, signal).then((answer) => answer.blob()),
      getRuns(`${path}/tracked`, {}, signal),
    ]);
    signal.throwIfAborted();
    if (facts && this.isDrawing) return;
    let work = this.work;
    if (facts) {
      work = Object.assign(new Work(facts.shape, [facts, ...waiting]), isOther ? {} : { done: work.done, undone: work.undone });
      Object.assign(this, { key, revision: facts.revision, state: facts.state });
      this.#isOutdated = false;
      $("saved").title = facts.file;
    }
    if (picture) {
      URL.revokeObjectURL(control("photo").src);
      stage.turnTo(work, URL.createObjectURL(picture));
      this.#isGlimpse = isPlaying;
    }
    const end = mask.bytes / 4;
    stage.work = work;
    stage.objectColours = Object.entries(mask.colours).map(([id, colour]) => ({ id: Number(id), colour }));
    stage.showMask(end ? mask.runs.slice(0, end) : null, end > 0 && !mask.fresh);
    stage.show("objects", mask.count ? mask.runs.slice(end) : null);
    stage.redraw();
    this.tracked = mask;
    say("in-frame", mask.count ? `Objects in this frame: ${mask.count}` : "");
    say("problem", "");
    say("offline", "");
    if (facts) onLoad(facts.ids);
    this.#describe();
    this.onShow();
  }

  #describe() {
    const { work, tracked } = this, isReady = tracked.fresh && this.key === this.wanted;
    say("status", isReady ? "Mask ready" : tracked.over || this.#parts.outbox.error ? "" : "Tracking…");
    control("undo").disabled = !work?.done.length;
    control("redo").disabled = !work?.undone.length;
    if (this.state) this.#parts.onState();
  }
}
