// What the page shows of the folder as a whole: the choices, the model, the export, and questions about old class files.

import { post } from "./api.js";
import { $, copyOf, fillSelect, say } from "./panel.js";

export const CHOICES = ["method", "features", "find", "suggest"];
const WORDS = { model: "from a model", frame: "from the frame before" };

export function showChoices(offered, choices) {
  for (const id of CHOICES) {
    const names = [...new Set([...offered[id], choices[id]])];
    fillSelect($(id), names.map((name) => [name, WORDS[name] ?? name]), choices[id]);
  }
}

export function showExport({ running, out, done, total, left, review, problems = [] }) {
  $("export").disabled = running;
  Object.assign($("exporting"), { hidden: !running, max: total || 1, value: (done ?? 0) + problems.length });
  const lines = running ? [`Exporting: ${done} of ${total || "…"}`] : [`Exported ${done} of ${total + left} to ${out}.`];
  if (left && !running) lines.push(`Left out, as ${review ? "declined or without a mask" : "neither painted nor accepted"}: ${left}.`);
  if (problems.length) lines.push([`Failed: ${problems.length}.`, ...problems].join("\n"));
  say("exported", out ? lines.join(" ") : "");
}

/** `corrected` is the share that the user's marks changed of each of the latest suggestions that have marks. */
export function showModel({ taught, learning, corrected, untouched, fault }) {
  const lines = [`Taught by ${taught} photo${taught === 1 ? "" : "s"}.`];
  if (corrected.length) lines.push(`Your corrections show that the latest suggestions were at least ${corrected.map((share) => `${Math.round(100 * share)}%`).join(" → ")} wrong.`);
  else if (!learning && !fault) lines.push("Correct a suggestion to see how far off it was.");
  if (untouched) lines.push(`Accepted as they came, and so not scored: ${untouched}.`);
  if (learning) lines.push("Learning…");
  say("model", fault ? `It cannot learn: ${fault}` : taught ? lines.join(" ") : "Paint a photo to teach it.");
  $("save-model").disabled = !taught || !$("saving-model").hidden;
}

/** Resolves once they are answered. */
export function ask(questions) {
  const rows = questions.map(({ id, name, colour, count, photos }) => {
    const row = copyOf("meaning"), where = photos.join(", ") + (count > photos.length ? ` and ${count - photos.length} more` : "");
    row.querySelector("i").style.background = colour;
    row.querySelector("span").textContent = `Id ${id} is “${name}” in ${where}`;
    row.querySelector("input").value = name;
    return row;
  });
  $("meanings").replaceChildren(...rows);
  $("question").showModal();
  return new Promise((resolve) => {
    $("question").onclose = resolve; // if it is only dismissed, it is asked again
    $("answers").onsubmit = (event) => {
      event.preventDefault();
      const answers = rows.map((row) => row.querySelector("input").value);
      post("answers", { questions, answers }).then(() => $("question").close(), (error) => say("unanswered", error.message));
    };
  });
}
