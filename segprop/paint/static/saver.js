// Sends edits to the server in order, and keeps each one until it is saved.

import { post } from "./api.js";

const RETRY_MS = 2000;

export class Saver {
  #waiting = [];
  #sending = Promise.resolve();

  constructor({ onSaved, onFailure }) {
    this.onSaved = onSaved;
    this.onFailure = onFailure;
    addEventListener("beforeunload", (event) => this.isBusy && event.preventDefault());
  }

  get isBusy() {
    return this.#waiting.length > 0;
  }

  save(path, edit) {
    this.#waiting.push([path, edit]);
    this.flush();
  }

  /** Resolves to whether everything is saved. */
  async flush() {
    await (this.#sending = this.#sending.then(() => this.#send()));
    return !this.isBusy;
  }

  async #send() {
    clearTimeout(this.retry);
    try {
      while (this.isBusy) {
        const answer = await (await post(...this.#waiting[0])).json();
        this.#waiting.shift();
        if (!this.isBusy) this.onSaved(answer);
      }
    } catch (error) {
      this.onFailure(error);
      this.retry = setTimeout(() => this.flush(), RETRY_MS);
    }
  }
}
