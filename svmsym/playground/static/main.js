// Each control changes the state, and the page is drawn from the state and the server's replies.

import { Channel, ask } from "./api.js";
import { Board } from "./board.js";
import { Editor } from "./editor.js";
import { OPENING, fillMenus, partsOf } from "./examples.js";
import { Hand } from "./hand.js";
import { linkRows, showFigures, showLegend, showSolvers } from "./results.js";
import { Sliders } from "./sliders.js";
import { Stepper } from "./stepper.js";
import { Store, base64 } from "./store.js";
import { fitted, windowOf, zoomed } from "./view.js";
import * as widgets from "./widgets.js";

const { byId, onTyping, radio, setText, setValue, showNote, showReport } = widgets;
const PAUSE = 300; // milliseconds after a key, or after the picture, before more work begins
const SUFFIXES = { html: "html", latex: "tex", markdown: "md" };
const DAMAGED = "This link is damaged, so the page opens afresh.";
const LARGEST_FILE = 40_000; // bytes, which leaves room in a request for the rest of the state

const menu = await (await fetch("api/menu")).json();
const examples = fillMenus(menu);
const opening = { ...partsOf(menu, OPENING), working: "", example: "", whole: false, tab: "edit" };
const store = new Store(opening, render);
const { state } = store;
let optimum = {}; // the last picture
let stepped = {}; // the last of SMO's steps
let task = "two classes";
let shownTab = state.tab;
let isTyping = false;

const set = (parts, gesture) => store.change(() => Object.assign(state, parts), gesture);
function typed(edit, gesture) {
  isTyping = true;
  store.change(edit, gesture);
  isTyping = false;
}

// What the server needs in order to solve, and in order to draw.
function posed() {
  const { primal, points, given, kernel, formula, kernel_line, parameters } = state;
  return { primal, points, given, kernel, formula, kernel_line, parameters };
}
const drawn = () => ({ ...posed(), window: windowOf(state.view) });

const board = new Board(state);
const stepper = new Stepper(store);
const editorOf = (part) =>
  new Editor(byId(part), (text, gesture) => typed(() => (state[part] = text), gesture));
const editors = { primal: editorOf("primal"), working: editorOf("working") };
const slidersOf = (id, prefix, part, setting) =>
  new Sliders(byId(id), prefix, (slider, text, gesture, isTyped) => {
    const edit = () => {
      if (text === slider.start) delete state[part][slider.name];
      else state[part][slider.name] = setting(text, slider);
    };
    if (isTyped) typed(edit, gesture);
    else store.change(edit, gesture);
  });
const givens = slidersOf("givens", "given-", "given", (text, slider) => [text, slider.default]);
const parameters = slidersOf("parameters", "kernel-", "parameters", (text) => text);

function channel(job, show, late) {
  const showAndCatchUp = (reply, isNewest) => {
    show(reply, isNewest);
    catchUp();
  };
  return new Channel(job, showAndCatchUp, late);
}
const fadeModel = () => byId("left").classList.add("late");
const pictures = channel("picture", showPicture, fadeModel);
const steps = channel("step", showStep, fadeModel);
const solvers = channel("solvers", showSolvers);
const reports = {
  derivation: channel("derivation", (reply) => showReport("derivation", reply)),
  exact: channel("exact", (reply) => showReport("exact", reply)),
  working: channel("working", (reply, isNewest) => {
    showReport("marks", reply);
    if (isNewest) editors.working.mark(reply);
  }),
};

function render() {
  const builtIn = Object.keys(menu.problems).find((n) => menu.problems[n].text === state.primal);
  byId("problem").value = builtIn ?? "";
  byId("example").options[0].text = state.example || "Load an example…";
  byId("example").value = "";
  byId("kernel").value = state.kernel;
  byId("formula-row").hidden = state.kernel !== "formula";
  setValue(byId("formula"), state.formula);
  byId("whole").checked = state.whole;
  byId("undo").disabled = !store.canUndo;
  byId("redo").disabled = !store.canRedo;
  radio("tab", state.tab).checked = true;
  for (const panel of document.querySelectorAll(".panel")) {
    panel.hidden = panel.dataset.tab !== state.tab;
  }
  for (const [part, editor] of Object.entries(editors)) editor.show(state[part]);
  board.draw();
  if (shownTab !== state.tab) {
    shownTab = state.tab;
    stepped = {};
    stepper.pause();
    showModel();
  }
  if (store.isLinkDamaged) say();
  pictures.want(drawn(), isTyping ? PAUSE : 0);
  if (state.tab === "step") steps.want({ ...drawn(), step: state.step }, isTyping ? PAUSE : 0);
  else steps.drop();
  catchUp();
}

// The picture is asked for at once, and all else when the picture stands still.
function catchUp() {
  const { primal, working, tab } = state;
  const alone = { primal, points: [] };
  const requests = { derivation: alone, exact: posed(), working: { ...alone, working } };
  for (const [name, report] of Object.entries(reports)) {
    if (name === tab && !pictures.isBehind) report.want(requests[name], PAUSE);
    else report.drop();
    const isStale = pictures.isBehind || report.isBehind;
    byId(name === "working" ? "marks" : name).classList.toggle("stale", isStale);
  }
  if (pictures.isBehind || !optimum.status) solvers.drop();
  else solvers.want(posed(), PAUSE);
  for (const node of [byId("solvers"), byId("condition").parentNode]) {
    node.classList.toggle("stale", pictures.isBehind || solvers.isBehind);
    node.style.visibility = optimum.status ? "" : "hidden";
  }
  byId("board").ariaBusy = pictures.isBehind || steps.isBehind;
}

function showPicture(reply, isNewest) {
  if (!isNewest && !reply.status) return;
  optimum = reply;
  if (reply.settled) {
    if (task !== (reply.task ?? "two classes")) showTask(reply.task ?? "two classes");
    setText("title", reply.title && `of “${reply.title}”`);
    showReport("dual", { html: reply.dual });
  }
  byId("dual").classList.toggle("stale", !reply.settled);
  showModel();
  if (!isNewest) return;
  showNote(byId("error"), reply.primal_fault?.text);
  editors.primal.mark(reply.primal_fault ?? {});
  showNote(byId("kernel-fault"), reply.kernel_fault);
  if (reply.parameters) parameters.show(reply.parameters);
  if (!reply.settled) return givens.showTexts((name) => state.given[name]?.[0]);
  givens.show(reply.givens);
  store.amend(reply.settled);
  pictures.answered(drawn());
  render();
}

function showStep(reply, isNewest) {
  stepped = reply;
  showModel();
  showReport("step", reply);
  if (!isNewest) return;
  if (!reply.error) store.amend({ step: reply.step });
  steps.answered({ ...drawn(), step: state.step });
  stepper.show(reply);
}

function showTask(latest) {
  task = latest;
  const hasClasses = task === "two classes";
  document.body.classList.toggle("no-classes", !hasClasses);
  if (!hasClasses && radio("tool").value === "-1") radio("tool", "1").checked = true;
  board.showTask(task);
}

// A problem that SMO cannot take keeps its optimum on the board.
function showModel() {
  const isStepping = state.tab === "step" && optimum.status && stepped.html;
  const model = isStepping ? stepped : optimum;
  byId("left").classList.remove("late");
  board.showModel(model);
  showLegend(task, model);
  showFigures(task, model, state.points.length);
  say();
}

// A notice stands in place of the optimum's message until the next picture.
function say(notice = store.isLinkDamaged ? DAMAGED : null) {
  showNote(byId("message"), notice ?? optimum.error ?? optimum.message);
}

function mayAdd() {
  const isFull = state.points.length >= menu.mostPoints;
  if (isFull) say(`The board holds up to ${menu.mostPoints} points.`);
  return !isFull;
}

async function save(job, name) {
  const button = byId(`save-${job}`);
  button.disabled = true;
  const { text, error } = await ask(job, { ...posed(), format: byId("format").value });
  button.disabled = false;
  say(error && `Nothing was saved: ${error}`);
  if (!error) widgets.download(name, text);
}

async function open(file) {
  if (file.size > LARGEST_FILE) {
    return say(`${file.name} is too large: the board holds up to ${menu.mostPoints} points.`);
  }
  const content = base64(new Uint8Array(await file.arrayBuffer()));
  const request = { primal: state.primal, points: [], file: [file.name, content] };
  const { points, error } = await ask("points", request);
  if (error) say(error);
  else set({ points, view: fitted(points), example: file.name });
}

const on = (id, type, act) => byId(id).addEventListener(type, ({ target }) => act(target));
new Hand(store, board, mayAdd);
linkRows(byId("exact"), board);
on("example", "change", ({ value, selectedOptions: [option] }) =>
  set({ ...partsOf(menu, examples[value]()), example: `${option.parentNode.label}: ${option.text}` }),
);
on("problem", "change", ({ value }) => set({ primal: menu.problems[value].text }));
on("kernel", "change", ({ value }) =>
  set({ kernel: value, formula: state.formula || (value === "formula" ? "(1 + x.z)^2" : "") }),
);
onTyping(byId("formula"), (text, gesture) => typed(() => (state.formula = text), gesture));
on("whole", "change", ({ checked }) => set({ whole: checked }));
on("zoom-in", "click", () => set({ view: zoomed(state.view, 1.5) }));
on("zoom-out", "click", () => set({ view: zoomed(state.view, 1 / 1.5) }));
on("fit", "click", () => set({ view: fitted(state.points) }));
on("clear", "click", () => set({ points: [], example: "" }));
on("undo", "click", () => store.undo());
on("redo", "click", () => store.redo());
on("save-data", "click", () => save("data", "points.csv"));
on("save-primal", "click", () => save("primal", "primal.svm"));
on("save-handout", "click", () => save("handout", `handout.${SUFFIXES[byId("format").value]}`));
on("open", "click", () => byId("file").click());
on("file", "change", async (input) => {
  if (input.files.length) await open(input.files[0]);
  input.value = "";
});
on("tabs", "change", ({ value }) => set({ tab: value }));
// The page's own undo serves the text fields too, since it restores them with all the rest.
addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) store.redo();
  else store.undo();
});

render();
