// Sends changes to the server in order. The browser stores each until it is saved, so a reload loses none.

import { post } from "./api.js";

const RETRY_MS = 2000;
const PATIENCE_MS = 4000;
const PREFIX = `segprop ${location.pathname} `;

export class Outbox {
  #waiting = [];
  #sending = Promise.resolve();
  #count = 0;

  /** `onState` gets the error, if there is one. `mend` may change what waits, and says whether to go on. */
  constructor({ onSaved, onState, mend }) {
    Object.assign(this, { onSaved, onState, mend });
    for (const key of stored((store) => Object.keys(store).sort()) ?? []) {
      if (key.startsWith(PREFIX)) this.#waiting.push({ ...JSON.parse(localStorage[key]), key, isStored: true });
    }
    addEventListener("beforeunload", (event) => this.isBusy && event.preventDefault());
  }

  get isBusy() {
    return this.#waiting.length > 0;
  }

  waitingFor(path) {
    return this.#waiting.filter((each) => each.path === path).map((each) => each.change);
  }

  /** Resolves with the answer, however long that takes, or with nothing if the change is given up.
   * One that still waits may be altered and sent again, which only stores it anew. */
  send(path, change) {
    if (this.waitingFor(path).includes(change)) return this.revise((_, own) => own);
    const key = `${PREFIX}${Date.now()} ${String(this.#count++).padStart(9, "0")} ${Math.random()}`;
    const isStored = stored((store) => (store[key] = JSON.stringify({ path, change })));
    const answered = new Promise((resolve) => this.#waiting.push({ path, change, key, isStored, resolve }));
    if (!this.error) this.onState();
    this.flush();
    return answered;
  }

  /** Of the changes that wait, `revise` gives each anew, or nothing to give it up. */
  revise(revise) {
    for (const each of this.#waiting) {
      if (!(each.change = revise(each.path, each.change))) this.#forget(each);
      else if (each.isStored) stored((store) => (store[each.key] = JSON.stringify({ path: each.path, change: each.change })));
    }
  }

  flush() {
    return (this.#sending = this.#sending.then(() => this.#sendAll()));
  }

  giveUp() {
    for (const each of this.#waiting) this.#forget(each);
    this.onState((this.error = undefined));
  }

  /** A change that fails holds back only those to the same file. */
  async #sendAll() {
    clearTimeout(this.retry);
    if (!this.isBusy) return;
    const errors = new Map(), next = () => this.#waiting.find(({ path }) => !errors.has(path));
    for (let each = next(); each; each = next()) {
      if (each.isStored && !(each.key in localStorage)) this.#forget(each); // another tab has sent it
      else await this.#sendOne(each).catch(async (error) => (await this.mend(each, error)) || errors.set(each.path, error));
    }
    [this.error] = errors.values();
    this.onState(this.error);
    if (this.error) this.retry = setTimeout(() => this.flush(), RETRY_MS);
  }

  /** A slow request is not sent twice, since the first could then land after a later change. */
  async #sendOne(each) {
    const slow = setTimeout(() => this.onState((this.error = new Error("segprop paint is slow to answer"))), PATIENCE_MS);
    const answer = await post(each.path, each.change).finally(() => clearTimeout(slow));
    this.#forget(each, answer);
    this.onSaved(each.path, answer);
  }

  #forget(sent, answer) {
    sent.resolve?.(answer);
    this.#waiting = this.#waiting.filter((each) => each !== sent);
    stored((store) => store.removeItem(sent.key));
  }
}

/** The store may be full or switched off. Leaving the page is then still asked about. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
