// Joins the parts: pointer → brush → photo → outbox → server → stage. The rest is read back from the server.

import { get, post } from "./api.js";
import { Brush } from "./brush.js";
import { ClassList } from "./classes.js";
import { ask, CHOICES, showChoices, showExport, showModel } from "./folder.js";
import { Follower } from "./follower.js";
import { Frame } from "./frame.js";
import { Outbox } from "./outbox.js";
import { $, chosenIn, download, note, oneOf, say } from "./panel.js";
import { Photo } from "./photo.js";
import { followPointers } from "./pointer.js";
import { listenForKeys } from "./shortcuts.js";
import { Stage } from "./stage.js";
import { Strip } from "./strip.js";
import { Timeline } from "./timeline.js";
import { OBJECT_TOOLS } from "./tools.js";
import { withClass } from "./work.js";

const LOOK_MS = 2500, BUSY_LOOK_MS = 500;
const DELETED_CLASS = 410;
const isClip = document.body.matches(".clip");
let folder = {};
let savedStates = {}; // since the last look began, which may not know of them

const outbox = new Outbox({
  onSaved(path, answer) {
    if (answer.state) savedStates[path.split("/")[1]] = answer.state;
    if (path === `${photo.path}/work`) return photo.saved(answer);
    if (answer.state) strip.states[path.split("/")[1]] = answer.state;
    strip.draw();
  },
  onState(error) {
    say("saved", error ? "Not saved" : outbox.isBusy ? "Saving…" : "Saved");
    $("unsaved").hidden = !error;
    if (!error) return;
    say("why-unsaved", `Not saved: ${error.message}. This browser keeps your changes, and tries again.`);
    say("status", "");
  },
  async mend(refused, error) {
    if (refused.path === "classes" && error.lasting) {
      outbox.revise((_, change) => (change === refused.change ? null : change));
      note(`Not changed: ${error.message}.`);
      return true;
    }
    if (error.status !== DELETED_CLASS) return false;
    const old = Number(error.message), id = await classList.askAboutDeleted(old).catch(() => null);
    error.message = "some marks are of a class that was deleted";
    if (id === null) return false;
    outbox.revise((path, change) => (path === "classes" ? change : withClass(change, old, id)));
    forgetHistory();
    photo.reload();
    look();
    return true;
  },
});
const classList = new ClassList({
  /** With no change, it waits for those before. */
  save(change) {
    watcher.stop();
    return change ? outbox.send("classes", change) : outbox.flush();
  },
  refresh: () => look(),
  onChoose: () => ["eraser", ...OBJECT_TOOLS].includes(chosenIn($("tools"))) && $("brush").click(),
});
const stage = new Stage(() => classList.known);
const strip = new (isClip ? Timeline : Strip)((key) => brush.whenLifted(() => open(key)));
const photo = new (isClip ? Frame : Photo)({
  stage,
  outbox,
  classList,
  getNext: () => strip.nextToDo ?? strip.beside(1),
  onLoad(ids) {
    strip.opened(photo.key);
    const lacksBackground = !classList.backgroundId && photo.work.boxes.length + photo.work.clicks.length;
    if (lacksBackground || ids.some((id) => id && classList.nameOf(id) === undefined)) look();
  },
  onState() {
    if (photo.suggestion) strip.doubts[photo.key] ??= 0;
    if (strip.states[photo.key] === photo.state && !photo.suggestion) return;
    strip.states[photo.key] = photo.state;
    strip.draw();
  },
});
const brush = new Brush({ stage, photo, classList });
const watcher = new Follower((error) => outbox.isBusy || say("offline", error.message));

/** Keeps up with the folder, which another tab or program may change. */
function look() {
  return watcher.follow(async (signal) => {
    const { key, revision } = photo, old = folder;
    let news = {};
    savedStates = {};
    try {
      news = await (await get("folder", { listed: folder.listed, photo: key }, signal)).json();
      signal.throwIfAborted();
      if (news.questions.length) await ask(news.questions);
    } finally {
      const isBusy = news.export?.running || news.review?.ranked < news.review?.total;
      setTimeout(() => signal.aborted || look(), news.questions?.length ? 0 : isBusy ? BUSY_LOOK_MS : LOOK_MS);
    }
    if (news.questions.length) return;
    folder = { ...old, ...news, states: { ...news.states, ...savedStates } };
    const changed = (...names) => names.some((name) => JSON.stringify(old[name]) !== JSON.stringify(folder[name]));
    show(changed("classes"));
    if (strip.place < 0) return brush.whenLifted(openFirst);
    if (changed("merged")) forgetHistory();
    const isQuiet = key === photo.key && revision === photo.revision && photo.isSaved;
    const differs = revision && news.revision && news.revision !== revision;
    if ((isQuiet && differs) || (!photo.work && !$("problem").hidden)) photo.reload();
    else if (changed("choices", "objects", "merged", "background")) photo.follow();
  });
}

function forgetHistory() {
  if (photo.work) Object.assign(photo.work, { done: [], undone: [] });
  $("undo").disabled = $("redo").disabled = true;
}

function show(hasNewClasses) {
  const { photos, states, doubts, faults, review } = folder;
  say("offline", "");
  document.body.classList.toggle("one-photo", !folder.folder);
  if (!outbox.waitingFor("classes").length || !classList.classes.length) classList.show(folder);
  if (hasNewClasses) stage.redraw();
  showChoices(folder.offered, folder.choices);
  showModel(folder.model);
  showExport(folder.export);
  Object.assign(strip, { photos, states, doubts, faults, isReview: Boolean(review) }).draw();
}

function openFirst() {
  const keys = folder.photos.map(([key]) => key), { ranked, total } = folder.review ?? {};
  const last = [location.hash.slice(1), folder.last].find((key) => keys.includes(key));
  if (last || !(ranked < total)) open(last ?? (folder.review && strip.leastSure) ?? keys[0]);
  else say("advice", `Looking for the most doubtful mask: ${ranked} of ${total}. Or choose a photo below.`);
}

function open(key) {
  if (!key) return;
  history.replaceState(null, "", `#${key}`);
  strip.goTo(key);
  document.title = `${$("name").textContent} – segprop`;
  photo.open(key);
}

/** Asks about the work as it is saved. */
async function ofSaved(route, query = {}) {
  const { path } = photo;
  await outbox.flush();
  if (outbox.waitingFor(`${path}/work`).length) throw new Error("The strokes must be saved first.");
  return get(`${path}/${route}`, query);
}

async function allSaved() {
  await outbox.flush();
  if (outbox.isBusy) throw new Error("The strokes must be saved first.");
}

async function save(kind) {
  const { value, selectedOptions: [chosen] } = $("cutout-class");
  const name = [$("name").textContent.replace(/\.[^.]*$/, ""), kind, ...(kind === "cutout" ? [chosen.text] : [])].join("_");
  const query = { class: value, view: stage.element.dataset.view, opacity: $("opacity").value };
  $("downloading").hidden = false;
  const blob = await ofSaved(`download/${kind}`, query).then((answer) => answer.blob()).finally(() => ($("downloading").hidden = true));
  download(blob, `${name}.${kind === "measurements" ? "csv" : "png"}`);
}

const actions = {
  undo: () => photo.edit(photo.work.undo()),
  redo: () => photo.edit(photo.work.redo()),
  "zoom-in": () => stage.view.zoom(1.5),
  "zoom-out": () => stage.view.zoom(1 / 1.5),
  fit: () => stage.view.fit(),
  previous: () => open(strip.beside(-1)),
  next: () => open(strip.beside(1)),
  "least-sure": () => open(strip.leastSure),
  decline: () => photo.decline(),
  afresh: () => photo.solveAfresh(),
  accept() {
    photo.accept();
    if (!strip.nextToDo) note("No other photo is left to do.");
    open(strip.nextToDo);
  },
  async hint() {
    const [x, y] = await (await ofSaved("hint")).json();
    stage.view.fit();
    stage.pointAt({ x, y });
  },
  async export() {
    watcher.stop();
    say("exported", "");
    await allSaved().then(() => post(`export/${$("format").value}`)).finally(look);
  },
  async "save-model"() {
    await allSaved();
    say("model-saved", "");
    $("saving-model").hidden = !($("save-model").disabled = true);
    const { taught, file } = await post("model").finally(() => ($("saving-model").hidden = true));
    say("model-saved", `Saved the model of ${taught} photo${taught === 1 ? "" : "s"}, for --model: ${file}`);
    look();
  },
  "give-up"() {
    if (!confirm("Throw away every change that is not saved?")) return;
    outbox.giveUp();
    open(photo.key);
  },
};
for (const kind of ["mask", "overlay", "cutout", "objects", "measurements"]) actions[`download-${kind}`] = () => save(kind);

/** A refusal is told for a while. It leaves no banner, as nothing would take that down. */
async function run(action) {
  try {
    await action();
  } catch (error) {
    note(error.message);
  }
}
for (const [id, action] of Object.entries(actions)) {
  $(id).addEventListener("click", () => {
    if (photo.isDrawing && ["undo", "redo"].includes(id)) return;
    brush.whenLifted(() => $(id).disabled || run(action));
  });
}
for (const name of CHOICES) {
  $(name).addEventListener("change", () => {
    watcher.stop();
    say("status", "Working…");
    run(async () => {
      await post("choices", { name, value: $(name).value }).finally(() => say("status", ""));
      if (name !== "suggest" && photo.state === "painted" && photo.isCorrected) photo.solveAfresh(); // to show what it does
    }).then(look);
  });
}
oneOf($("tools"));
oneOf($("views"), (view) => {
  stage.element.dataset.view = view;
  $("legend").hidden = view !== "uncertainty";
  stage.redraw();
  if (view === "uncertainty") photo.follow();
});
followPointers(stage.element, stage.view, brush);
listenForKeys();
if (strip instanceof Timeline) strip.follow(photo, allSaved);
addEventListener("focus", () => $("question").open || look());
outbox.flush();
look();
