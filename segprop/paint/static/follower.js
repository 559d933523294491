// Fetches the preview and then the full mask. Asking again abandons what is under way,
// so a late answer never replaces a newer one.

import { get, runsOf } from "./api.js";

export class Follower {
  #current = new AbortController();

  constructor({ onMask, onUncertainty, onFailure }) {
    Object.assign(this, { onMask, onUncertainty, onFailure });
  }

  stop() {
    this.#current.abort();
  }

  async follow(path, settings, withUncertainty) {
    this.stop();
    const { signal } = (this.#current = new AbortController());
    try {
      for (const stage of ["preview", "mask"]) {
        const response = await get(`${path}/${stage}`, settings, signal);
        const runs = await runsOf(response);
        signal.throwIfAborted();
        this.onMask(stage, runs, response.headers.get("X-Converged") === "1");
      }
      if (!withUncertainty) return;
      const picture = await (await get(`${path}/uncertainty`, settings, signal)).blob();
      signal.throwIfAborted();
      this.onUncertainty(picture);
    } catch (error) {
      if (!signal.aborted) this.onFailure(error);
    }
  }
}
