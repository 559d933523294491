// The list of classes: choose, add, name and recolour.

const MAX_ID = 255;

export class ClassList {
  classes = [];
  chosenId = 1;

  constructor({ list, template, colours, onChoose, onChange }) {
    Object.assign(this, { list, template, colours, onChoose, onChange });
  }

  show(classes) {
    this.classes = classes;
    this.list.replaceChildren(...classes.map((each, place) => this.#row(each, place + 1)));
    this.#choose(classes.find((each) => each.id === this.chosenId) ?? classes[0]);
  }

  add() {
    let id = 1;
    while (this.classes.some((each) => each.id === id)) id++;
    if (id > MAX_ID) return;
    const added = { id, name: `Class ${id}`, colour: this.colours[id] };
    this.chosenId = id;
    this.show([...this.classes, added]);
    this.onChange();
    this.list.lastElementChild.querySelector(".name").select();
  }

  #choose(chosen) {
    this.chosenId = chosen?.id ?? 0;
    this.classes.forEach((each, place) => this.list.children[place].classList.toggle("chosen", each === chosen));
    this.onChoose();
  }

  #row(own, number) {
    const row = this.template.content.firstElementChild.cloneNode(true);
    const button = row.querySelector(".choose");
    button.firstElementChild.textContent = number;
    button.dataset.key = number;
    row.addEventListener("click", () => this.#choose(own));
    const refresh = () => {
      button.style.background = own.colour;
      button.title = button.ariaLabel = `Paint ${own.name} (id ${own.id})`;
    };
    for (const field of ["name", "colour"]) {
      const input = row.querySelector(`.${field}`);
      input.value = own[field];
      input.addEventListener(field === "name" ? "input" : "change", () => {
        own[field] = input.value;
        refresh();
        this.onChange();
      });
    }
    refresh();
    return row;
  }
}
