// Joins the parts: pointer → strokes → saver → follower → stage.

import { get, runsOf } from "./api.js";
import { ClassList } from "./classes.js";
import { Follower } from "./follower.js";
import { $, download, fillSelect, oneOf, say, showPhotos, showProgress } from "./panel.js";
import { followPointers } from "./pointer.js";
import { Saver } from "./saver.js";
import { listenForKeys } from "./shortcuts.js";
import { Stage } from "./stage.js";
import { Strokes } from "./strokes.js";

const album = await (await get("album")).json();
const kept = new URLSearchParams(location.hash.slice(1)); // what a reload comes back to
let number = album.photos[kept.get("photo")] ? Number(kept.get("photo")) : 0;
let maskIsStale = false;

const path = () => `photos/${number}`;
const settings = () => ({ method: $("method").value, features: $("features").value });

const classList = new ClassList({
  list: $("classes"),
  template: $("class"),
  colours: album.colours,
  onChoose: () => $("brush").click(),
  onChange() {
    listCutouts();
    save([]);
  },
});
const stage = new Stage(() => classList.classes);

const follower = new Follower({
  onMask(step, runs, converged) {
    stage.showMask(runs);
    say("status", step === "preview" ? "Refining…" : "Mask ready");
    say("problem", converged ? "" : "The solve did not converge, so some labels may be wrong.");
  },
  onUncertainty: (picture) => stage.showUncertainty(picture),
  onFailure: complain,
});

const saver = new Saver({
  onSaved({ done }) {
    say("saved", "Saved");
    say("unsaved", "");
    if (album.photos[number].done !== done) {
      album.photos[number].done = done;
      showPhotos(album.photos, number);
    }
    if (maskIsStale) solve();
  },
  onFailure(error) {
    say("saved", "Not saved");
    say("unsaved", `Not saved: ${error.message}. Keep this page open; it will try again.`);
    say("status", "");
  },
});

function complain(error) {
  say("problem", error.message);
  say("status", "");
}

function save(runs) {
  if (!runs || !stage.strokes) return;
  if (runs.length) {
    maskIsStale = true;
    follower.stop();
    stage.pointAt(null);
    say("status", "Working…");
  }
  say("saved", "Saving…");
  saver.save(`${path()}/strokes`, { runs, classes: classList.classes });
  showProgress(stage.strokes);
  stage.redraw(runs.length ? "strokes" : undefined);
}

function solve() {
  history.replaceState(null, "", `#${new URLSearchParams({ photo: number, ...settings() })}`);
  maskIsStale = saver.isBusy;
  if (maskIsStale || !stage.strokes) return;
  say("problem", "");
  if (stage.strokes.markedIds.length >= 2) {
    say("status", "Working…");
    follower.follow(path(), settings(), stage.element.dataset.view === "uncertainty");
  } else {
    say("status", "");
    stage.showMask(null);
    get(`${path()}/prepare`, settings()).catch(complain);
  }
}

async function open(wanted) {
  if (await saver.flush()) number = wanted;
  showPhotos(album.photos, number);
  if (saver.isBusy) return;
  follower.stop();
  stage.open();
  showProgress(null);
  say("status", "Opening…");
  document.title = `${album.photos[number].name} – segprop`;
  try {
    const facts = await (await get(`photos/${wanted}`)).json();
    const runs = await runsOf(await get(`photos/${wanted}/strokes`));
    if (number !== wanted || stage.strokes) return;
    classList.show(facts.classes);
    listCutouts();
    stage.open(new Strokes(facts.width, facts.height, runs), `${path()}/picture`);
    $("saved").title = facts.file;
    showProgress(stage.strokes);
    solve();
  } catch (error) {
    if (number === wanted) complain(error);
  }
}

function listCutouts() {
  fillSelect($("cutout-class"), classList.classes.map(({ id, name }) => [id, name]));
}

/** Asks about the strokes as they are saved. */
async function ask(route, query = {}) {
  const url = `${path()}/${route}`;
  if (!(await saver.flush())) throw new Error("The strokes must be saved first.");
  return get(url, { ...settings(), ...query });
}

followPointers(stage.element, stage.view, {
  line(from, to, penEraser) {
    const { view, strokes } = stage, erasing = penEraser || $("eraser").matches("[aria-pressed=true]");
    strokes?.line(view.toPhoto(from), view.toPhoto(to), $("size").value / 2 / view.scale, erasing ? 0 : classList.chosenId);
    stage.redraw("strokes");
  },
  finish: () => save(stage.strokes?.finish()),
  cancel() {
    stage.strokes?.cancel();
    stage.redraw("strokes");
  },
  hover: (place) => stage.showCursor(place, $("size").value),
});

oneOf($("tools"));
oneOf($("views"), (view) => {
  stage.element.dataset.view = view;
  stage.redraw();
  if (view === "uncertainty") solve();
});

const actions = {
  add: () => classList.add(),
  undo: () => save(stage.strokes.undo()),
  redo: () => save(stage.strokes.redo()),
  "zoom-in": () => stage.view.zoom(1.5),
  "zoom-out": () => stage.view.zoom(1 / 1.5),
  fit: () => stage.view.fit(),
  previous: () => open(number - 1),
  next: () => open(number + 1),
  async hint() {
    const [x, y] = await (await ask("hint")).json();
    stage.view.fit();
    stage.pointAt({ x, y });
  },
};
for (const kind of ["mask", "overlay", "cutout"]) {
  actions[`download-${kind}`] = async () => {
    const name = `${album.photos[number].name.replace(/\.[^.]*$/, "")}_${kind}.png`;
    const response = await ask(`download/${kind}`, kind === "cutout" ? { class: $("cutout-class").value } : {});
    download(await response.blob(), name);
  };
}
for (const [id, action] of Object.entries(actions)) {
  $(id).addEventListener("click", () => Promise.resolve(action()).catch(complain));
}
$("photos").addEventListener("change", () => open(Number($("photos").value)));
for (const [id, names] of [["method", album.methods], ["features", album.features]]) {
  fillSelect($(id), names.map((name) => [name, name]), kept.get(id));
  $(id).addEventListener("change", solve);
}
listenForKeys();
open(number);
