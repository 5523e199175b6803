function costSection(check) {
  const measured = Object.entries(check.bindings).filter(([, result]) => result.costs);
  if (!measured.length) return null;
  const series = (points) => Object.fromEntries(measured.map(([binding, { costs }]) => [binding, points(costs)]));
  const growth = (column) => series(({ memory }) => memory.map((sample) => [sample[0], (sample[column] - memory[0][column]) / 2 ** 20]));
  const rows = measured.map(([binding, { costs }]) => [
    binding,
    ...[costs.load_seconds, costs.session_seconds, ...[50, 90, 99].map((share) => costs.latency[share])].map((time) => short(1000 * time)),
    short(costs.runs_per_second),
    check.leaks?.[binding] ? html("span", { class: "bad" }, `\u2717 ${short(check.leaks[binding])} bytes a run`) : "none",
  ]);
  return [
    html("h2", {}, `Cost of ${titleOf(check)}`),
    table(["binding", "load, ms", "session, ms", "p50, ms", "p90, ms", "p99, ms", "runs a second", "leak"], rows),
    html("div", { class: "beside" },
      linePlot("Latency by percentile", "percentile", "ms", series(({ latency }) => latency.slice(0, 100).map((time, share) => [share, 1000 * time]))),
      linePlot("Growth of memory held from malloc", "runs", "MiB", growth(1)),
      linePlot("Growth of resident memory", "runs", "MiB", growth(2))),
  ];
}

function optionSection() {
  const cell = (state = {}) => [
    { true: "\u2713 yes", false: "\u2717 no" }[state.accepted] || "-", state.read_back ?? "-", state.in_effect ?? "-"];
  const headings = bindings.flatMap((binding) => ["accepted", "read back", "in effect"].map((aspect) => `${binding}: ${aspect}`));
  const build = () => table(["option", "asked", ...headings], report.options.map((row) =>
    [`${row.provider} ${row.key} ${row.release}`, row.asked || "(empty)", ...bindings.flatMap((binding) => cell(row.bindings[binding]))]), { id: "options" });
  return report.options.length > 0 && [
    html("h2", {}, "Provider options"),
    html("p", { class: "soft" }, "A dash is something that no check showed. An echo of what was asked is not a read-back."),
    report.options.length > 20 ? folded(`${report.options.length} values asked for`, build) : build(),
  ];
}

function placementSection() {
  const placed = report.checks.filter((check) => Object.values(check.bindings).some((result) => result.placement));
  const tally = (nodes = []) => [...new Set(nodes.map((node) => node.provider))]
    .map((provider) => `${nodes.filter((node) => node.provider === provider).length} on ${provider}`).join(", ") || "-";
  const build = () => table(["check", ...bindings], placed.map((check) =>
    [titleOf(check), ...bindings.map((binding) => tally(check.bindings[binding]?.placement))]));
  return placed.length > 0 && [html("h2", {}, "Node placement"), placed.length > 20 ? folded(`${placed.length} checks`, build) : build()];
}

function moveSection() {
  const rows = (report.moves || []).map((move) =>
    [move.id, move.releases.join(" to "), move.beyond_tolerance ? "beyond" : "within", move.text]);
  return rows.length > 0 && [html("h2", {}, "Moved between releases"), table(["check", "releases", "tolerance", "what moved"], rows, { id: "moves" })];
}

function loadedSection() {
  const rows = bindings.flatMap((binding) => report.bindings[binding].loaded.map((each) => [
    binding + { cpu: "", stubs: ", GPU package on link stubs", gpu: ", GPU package" }[each.platform],
    each.ort_version,
    each.runtime + (each.bridge === "none" ? "" : `, ${each.bridge}`),
    [html("code", {}, each.native_path), html("br"), html("code", { class: "soft" }, each.native_digest)],
    each.locale || "",
    [each.machine.host, each.machine.cpu, each.machine.gpu].filter(Boolean).join(", "),
  ]));
  return [
    html("h2", {}, "What each binding loaded"),
    table(["binding", "ONNX Runtime", "runtime", "native library and its digest", "locale", "machine"], rows, { id: "loaded" }),
    report.library && html("p", { class: "soft" }, "Bundled op library: ", html("code", {}, report.library.digest)),
  ];
}

fill(document.querySelector("main"), {}, [
  report.exit_faults.map((fault) => fault.log && folded(`Log of ${fault.binding} at exit`, () => html("pre", { tabindex: 0 }, fault.log))),
  moveSection(),
  report.checks.map(costSection),
  matrixSection(),
  optionSection(),
  placementSection(),
  loadedSection(),
]);
