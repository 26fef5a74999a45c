// Small parts of the page, and numbers as text.

export const byId = (id) => document.getElementById(id);
export const radio = (name, value) =>
  document.querySelector(`[name=${name}]${value ? `[value="${value}"]` : ":checked"}`);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function setText(id, text) {
  byId(id).textContent = text ?? "";
}

// A message may quote a line with a caret under it.
export function showNote(node, text) {
  const parts = (text ?? "").split(/\n( {4}.*\n +\^)\n?/);
  const excerpt = (part) => element("code", { className: "excerpt" }, part);
  node.replaceChildren(...parts.map((part, place) => (place % 2 ? excerpt(part) : part)));
  node.hidden = !text;
}

// Setting a field to the text that it has would move its caret.
export function setValue(field, text) {
  if (field.value !== text) field.value = text;
}

const reportsShown = new Map();

// A report is markup that the server built, with every word of the user's escaped.
export function showReport(id, { html, error }) {
  if (html && reportsShown.get(id) === html) return;
  reportsShown.set(id, html);
  byId(id).innerHTML = html ?? "";
  if (error) showNote(byId(id).appendChild(element("p", { className: "fault" })), error);
}

const BREATH = 1000; // milliseconds without a key, after which typing is a new step of undo

// Calls act(text, gesture) as the field is edited. Pasting is a gesture of its own.
export function onTyping(field, act) {
  let gesture, last;
  field.addEventListener("input", ({ inputType = "", timeStamp }) => {
    const isKey = /^(insert(Text|LineBreak|Composition)|deleteContent)/.test(inputType);
    if (!isKey || !(timeStamp - last < BREATH)) gesture = Symbol();
    last = isKey ? timeStamp : NaN;
    act(field.value, gesture);
  });
}

export function figure(value, digits = 3) {
  if (value == null) return "";
  if (value === 0 || (value >= 1e-3 && value < 1e5)) return String(+value.toPrecision(digits));
  const [mantissa, exponent] = value.toExponential(1).replace("+", "").split("e");
  const raised = [...exponent].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("");
  return `${mantissa}·10${raised}`;
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
