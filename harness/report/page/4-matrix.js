const SIGNS = { differ: "\u2717", unstable: "\u2717", wrong: "\u2717", known: "\u25C6", "not-run": "\u2013", recorded: "\u25CB", match: "\u2713" };
const FAILING = ["differ", "unstable", "wrong"];
// Rows are added a page at a time, so that ten thousand checks open at once.
const PAGE = 200;
const titleOf = (check) => check.id + (check.release ? ` (${check.release})` : "");

function outcomeCell(check, binding) {
  const outcome = check.bindings[binding]?.outcome || "not-run";
  if (!(check.departing || []).includes(binding)) return html("td", { class: outcome === "ok" ? "" : "soft" }, outcome);
  return html("td", { class: check.verdict }, `${SIGNS[check.verdict]} ${outcome === "ok" ? "differs" : outcome}`);
}

function checkRow(check) {
  const button = html("button", { class: "id", "aria-expanded": false }, titleOf(check));
  const row = html("tr", { class: "row" },
    html("td", {}, button),
    bindings.map((binding) => outcomeCell(check, binding)),
    html("td", { class: check.verdict }, `${SIGNS[check.verdict]} ${check.verdict}`));
  button.addEventListener("click", () => {
    const opening = button.getAttribute("aria-expanded") === "false";
    button.setAttribute("aria-expanded", opening);
    if (opening) row.after(html("tr", { class: "details" }, html("td", { colspan: bindings.length + 2 }, checkView(check))));
    else row.nextSibling.remove();
  });
  return row;
}

function matrixSection() {
  const order = Object.keys(SIGNS);
  const checks = [...report.checks].sort((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict));
  const search = html("input", { type: "search", id: "search", placeholder: "Search ids and summaries", "aria-label": "Search" });
  const boxes = Object.fromEntries(Object.keys(report.counts).map((verdict) =>
    [verdict, html("input", { type: "checkbox", checked: "", id: `show-${verdict}` })]));
  const body = html("tbody"), status = html("span", { class: "soft", role: "status" });
  const more = html("button", { class: "more" }, "Show more");
  let chosen = [], shown = 0;

  function showMore() {
    const rows = chosen.slice(shown, shown += PAGE).map(checkRow);
    body.append(...rows);
    more.hidden = shown >= chosen.length;
    status.textContent = `${Math.min(shown, chosen.length)} of ${chosen.length} shown`;
    return rows;
  }
  function refresh() {
    const words = search.value.toLowerCase().split(/\s+/);
    chosen = checks.filter((check) => {
      const text = `${titleOf(check)} ${check.summary}`.toLowerCase();
      return boxes[check.verdict].checked && words.every((word) => text.includes(word));
    });
    shown = 0;
    body.replaceChildren();
    showMore();
  }
  const labels = Object.entries(boxes).map(([verdict, box]) =>
    html("label", { class: verdict }, box, ` ${SIGNS[verdict]} ${verdict} ${report.counts[verdict]}`));
  const controls = html("div", { class: "controls" }, search, labels, status);
  controls.addEventListener("input", refresh);
  more.addEventListener("click", () => showMore()[0].querySelector("button").focus());
  refresh();
  if (FAILING.includes(checks[0]?.verdict)) body.querySelector("button").click();
  const head = html("tr", {}, ["check", ...bindings, "verdict"].map((heading) => html("th", { scope: "col" }, heading)));
  return [html("h2", {}, "Checks"), controls, html("div", { class: "scroll" }, html("table", { id: "matrix" }, html("thead", {}, head), body)), more];
}
