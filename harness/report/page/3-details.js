const causes = new Map(report.causes.map((cause) => [cause.id, cause]));

function differenceView(difference) {
  const parties = [...new Set((difference.samples || []).flatMap((sample) => Object.keys(sample.values)))];
  const rows = (difference.samples || []).map((sample, order) => [
    sample.index ? `[${sample.index.join(", ")}] ${order ? "largest" : "first"}` : "whole",
    ...parties.map((party) => sample.values[party] ?? "-"),
  ]);
  const headings = parties.map((party) => party + (difference.deviating.includes(party) ? " \u2717" : ""));
  return [
    html("h3", {}, `${difference.name} in ${difference.deviating.join(", ")} ${difference.text}`),
    difference.pattern && html("p", {}, "Pattern: ", html("strong", {}, difference.pattern)),
    html("div", { class: "beside" },
      table(["element", ...headings], rows, { class: "mono" }),
      difference.picture && errorPicture(difference.picture)),
  ];
}

function causeView(cause) {
  const link = /^https:\/\//.test(cause.upstream) && html("a", { href: cause.upstream, rel: "noreferrer" }, "Upstream");
  return html("p", {}, html("strong", {}, `Known cause in ${cause.binding}: `), `${cause.reason} ${cause.avoid} `, link);
}

function placementTable(results) {
  const placed = results.filter(([, result]) => result.placement);
  const nodes = new Map();
  for (const [binding, result] of placed) {
    for (const node of result.placement) {
      const key = `${node.name} (${node.op})`;
      nodes.set(key, { ...nodes.get(key), [binding]: node.provider });
    }
  }
  const rows = [...nodes].map(([key, providers]) => [key, ...placed.map(([binding]) => providers[binding] || "-")]);
  return placed.length ? table(["node", ...placed.map(([binding]) => binding)], rows) : null;
}

function inputsView(used) {
  const sets = (used.purposes || []).map((purpose, iteration) =>
    [iteration, purpose, used.set_aside?.[iteration] === undefined ? "" : `Set aside: ${used.set_aside[iteration]}`]);
  return used.inputs.length > 0 && [
    html("h3", {}, "Inputs"),
    table(["input", "origin", "values"], used.inputs.map((input) => [input.name, input.origin, input.text])),
    sets.length > 1 && table(["iteration", "purpose", "note"], sets.map((row) => row.map(String))),
  ];
}

function checkView(check) {
  const results = Object.entries(check.bindings);
  const said = results.filter(([, result]) => result.message);
  const placement = placementTable(results);
  return [
    html("p", {}, check.summary),
    (check.known || []).filter((id) => causes.has(id)).map((id) => causeView(causes.get(id))),
    (check.differences || []).map(differenceView),
    said.length > 0 && table(["binding", "outcome", "stage", "status", "message"],
      said.map(([binding, result]) => [binding, result.outcome, result.stage, result.code, result.message])),
    check.inputs && inputsView(check.inputs),
    placement && [html("h3", {}, "Node placement"), placement],
    results.filter(([, result]) => result.log).map(([binding, result]) =>
      folded(`Log of ${binding}`, () => html("pre", { tabindex: 0 }, result.log))),
    check.command && [html("h3", {}, "Run it again"), html("pre", {}, check.command)],
  ];
}
