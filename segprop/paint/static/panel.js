// The plain controls and messages. Text from users only ever becomes textContent or an Option.

export const $ = (id) => document.getElementById(id);

export function say(id, text) {
  Object.assign($(id), { textContent: text, hidden: !text });
}

/** Makes a row of buttons behave as one choice. */
export function oneOf(row, onChoose = () => {}) {
  for (const button of row.children) {
    button.addEventListener("click", () => {
      for (const other of row.children) other.setAttribute("aria-pressed", other === button);
      onChoose(button.id);
    });
  }
}

export function fillSelect(select, pairs, wanted = select.value) {
  select.replaceChildren(...pairs.map(([value, text]) => new Option(text, value, false, `${value}` === `${wanted}`)));
}

export function showPhotos(photos, number) {
  fillSelect($("photos"), photos.map(({ name, done }, place) => [place, `${done ? "✓" : "○"} ${name}`]), number);
  $("previous").disabled = number === 0;
  $("next").disabled = number === photos.length - 1;
  $("previous").hidden = $("next").hidden = $("progress").hidden = photos.length === 1;
  $("progress").textContent = `${photos.filter((each) => each.done).length} of ${photos.length} done`;
}

/** Says what to do next, and enables what can be done. */
export function showProgress(strokes) {
  const marked = strokes?.markedIds.length;
  const advice = [
    "Draw a stroke inside the thing that you want to select.",
    "Now choose another class, such as the background, and draw a stroke on it.",
  ];
  say("advice", advice[marked] ?? "");
  $("undo").disabled = !strokes?.done.length;
  $("redo").disabled = !strokes?.undone.length;
  for (const button of document.querySelectorAll(".needs-mask")) button.disabled = !(marked >= 2);
}

export function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
