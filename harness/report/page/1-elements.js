"use strict";
// Users' text reaches the page only as text nodes, through these functions.
const report = JSON.parse(document.getElementById("report").textContent);
const bindings = Object.keys(report.bindings);

// Control and reordering characters are shown as escapes.
const visible = (text) =>
  String(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (character) =>
    "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child instanceof Node ? child : visible(child));
  }
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function table(headings, rows, attributes = {}) {
  const head = html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)));
  const body = rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell))));
  return html("div", { class: "scroll" }, html("table", attributes, html("thead", {}, head), html("tbody", {}, body)));
}

// Built only when first opened.
function folded(title, build) {
  const node = html("details", {}, html("summary", {}, title));
  node.addEventListener("toggle", () => fill(node, {}, [build()]), { once: true });
  return node;
}
