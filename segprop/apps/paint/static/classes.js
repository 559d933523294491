// The folder's classes: choose, add, name, recolour, count, merge and delete. The server gives out the ids.

import { post } from "./api.js";
import { $, copyOf, fillSelect, note, say } from "./panel.js";

const folded = (name) => name.trim().toLowerCase().normalize();

export class ClassList {
  classes = [];
  chosenId = 1;
  backgroundId = null;
  counts = null;
  #known = new Map(); // with those that are gone, whose marks may still wait to be saved
  #rows = new Map();
  #adding = null; // the row that waits for its id

  /** `save` sends a change, and resolves with the server's answer. `refresh` reads the folder again. */
  constructor({ save, refresh, onChoose }) {
    Object.assign(this, { save, refresh, onChoose });
    $("add").addEventListener("click", () => this.add());
    $("rename").addEventListener("click", () => this.#rows.has(this.chosenId) && this.#rename(this.#rows.get(this.chosenId)));
    $("delete").addEventListener("click", () => this.#merge(this.chosenId, 0));
    $("merge").addEventListener("change", () => this.#merge(this.chosenId, Number($("merge").value)));
    $("background").addEventListener("change", () => this.#change({ id: Number($("background").value), background: true }));
  }

  get known() {
    return [...this.#known.values()];
  }

  nameOf(id) {
    return this.#known.get(id)?.name;
  }

  /** A chosen class that another tab has deleted stays chosen, so that no stroke silently gets another. */
  show({ classes, objects, merged, background }) {
    if (this.#adding) return;
    [this.classes, this.backgroundId] = [classes, background];
    for (const each of classes) this.#known.set(each.id, each);
    for (const [id, row] of this.#rows) {
      if (!classes.some((each) => each.id === id) && this.#rows.delete(id)) row.remove();
    }
    classes.forEach(({ id, name, colour }, place) => {
      const row = this.#rows.get(id) ?? this.#rows.set(id, this.#newRow()).get(id), [button, text, count, ink] = row.children;
      if ($("classes").children[place] !== row) $("classes").insertBefore(row, $("classes").children[place]);
      row.dataset.id = id;
      button.firstElementChild.textContent = button.dataset.key = place + 1;
      button.style.background = colour;
      button.title = button.ariaLabel = text.title = `${name} (id ${id})`;
      count.firstElementChild.checked = objects.includes(id);
      count.firstElementChild.ariaLabel = `Count ${name}`;
      if (text.readOnly) text.value = name;
      if (ink !== document.activeElement) ink.value = colour;
    });
    const pairs = classes.map(({ id, name }) => [id, name]);
    fillSelect($("cutout-class"), pairs);
    fillSelect($("background"), background ? pairs : [["", "None"], ...pairs], background);
    this.#choose(merged[this.chosenId] || (this.#known.has(this.chosenId) ? this.chosenId : classes[0]?.id));
    this.showCounts(this.counts);
  }

  /** By id, or nothing. */
  showCounts(counts = null) {
    const lines = this.classes.filter(({ id }) => id in (counts ?? {})).map(({ id, name }) => `${name}: ${counts[id]}`);
    this.counts = counts;
    say("counts", counts ? `Objects. ${lines.join(", ") || "None"}` : "");
  }

  /** Its name can be typed at once, even while the server is away. */
  async add() {
    if (this.#adding) return this.#rename(this.#adding);
    const row = (this.#adding = $("classes").appendChild(this.#newRow())), before = this.chosenId;
    this.#rename(row);
    this.#choose(null);
    row.ready = this.save((row.change = { add: true }));
    const answer = await row.ready, id = answer?.id;
    if (id) this.#rows.set((row.dataset.id = id), row);
    else row.remove();
    this.#adding = null;
    this.chosenId ??= id ?? before;
    if (answer) this.show(answer); // the server may be gone before the next look
    this.onChoose();
    this.refresh();
  }

  /** Resolves with the class that the waiting marks of a deleted one should have: 0 for none, null if undecided. */
  askAboutDeleted(old) {
    const name = this.nameOf(old) ?? `Class ${old}`, others = this.classes.filter(({ id }) => id !== old);
    say("deleted-name", name);
    fillSelect($("heir"), [["new", `A new class “${name}”`], ...others.map(({ id, name }) => [id, name]), [0, "None: throw them away"]], "new");
    Object.assign($("deleted"), { returnValue: "" }).showModal();
    return new Promise((resolve) => ($("deleted").onclose = resolve)).then(async () => {
      if (!$("deleted").returnValue) return null;
      const id = $("heir").value === "new" ? (await post("classes", { add: true })).id : Number($("heir").value);
      if ($("heir").value === "new") await post("classes", { id, name }).catch((error) => note(error.message));
      if (this.chosenId === old) this.chosenId = id || others[0]?.id;
      return id;
    });
  }

  async #change(change) {
    await this.save(change);
    this.refresh();
  }

  #choose(chosenId) {
    if (chosenId !== this.chosenId) this.#rows.get(chosenId)?.scrollIntoView({ block: "nearest" });
    this.chosenId = chosenId;
    for (const [id, row] of this.#rows) row.classList.toggle("chosen", id === chosenId);
    const others = this.classes.filter(({ id }) => id !== chosenId).map(({ id, name }) => [id, name]);
    fillSelect($("merge"), [["", "Merge…"], ...others], "");
  }

  #rename(row) {
    const text = row.querySelector(".name");
    text.readOnly = false;
    text.focus();
    text.select();
  }

  /** Never from the outbox: what cannot be undone must not happen later, unseen. */
  async #merge(id, into, reason = "") {
    const name = `“${this.nameOf(id)}”`;
    const question = into ? `Merge ${name} into “${this.nameOf(into)}”` : `Delete ${name} and its marks`;
    $("merge").value = "";
    if (confirm(`${reason}${question} on every photo? This cannot be undone here.`)) {
      await this.save();
      await post("classes", { id, into }).then(() => {
        if (this.chosenId === id) this.chosenId = into || this.classes.find((each) => each.id !== id).id;
      }, (error) => note(error.message));
    }
    this.refresh();
  }

  #named(id, name) {
    const namesake = this.classes.find((each) => each.id !== id && folded(each.name) === folded(name));
    if (!name || name === this.nameOf(id)) this.refresh();
    else if (namesake) this.#merge(id, namesake.id, "Another class has that name. ");
    else this.#change({ id, name });
  }

  #newRow() {
    const row = copyOf("class"), [, text, count, ink] = row.children, id = () => Number(row.dataset.id);
    row.addEventListener("click", (event) => {
      if (!id() || count.contains(event.target)) return;
      this.#choose(id());
      this.onChoose();
    });
    text.addEventListener("dblclick", () => text.readOnly && this.#rename(row));
    text.addEventListener("keydown", (event) => {
      if (event.key === "Escape") text.value = this.nameOf(id()) ?? "";
    });
    text.addEventListener("blur", async () => {
      if (text.readOnly) return;
      const name = text.value.trim();
      text.readOnly = true;
      if (row === this.#adding) this.save(Object.assign(row.change, { name })); // so that it outlives this tab
      await row.ready;
      if (name) text.value = name;
      if (id()) this.#named(id(), name);
    });
    count.addEventListener("change", (event) => id() && this.#change({ id: id(), counted: event.target.checked }));
    ink.addEventListener("change", () => id() && this.#change({ id: id(), colour: ink.value }));
    return row;
  }
}
