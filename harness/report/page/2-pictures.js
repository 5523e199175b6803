// A mark's size, not its colour, gives the error.
function errorPicture({ rows, row_length: rowLength }) {
  const side = Math.max(10, Math.min(26, Math.floor(420 / rows[0].length)));
  const marks = rows.flatMap((row, y) => [...row].flatMap((level, x) => {
    const size = side * (0.3 + 0.07 * level), inset = (side - size) / 2;
    const cell = svg("rect", { class: "cell", x: x * side, y: y * side, width: side, height: side });
    const place = { x: x * side + inset, y: y * side + inset, width: size, height: size };
    return level === "0" ? [cell] : [cell, svg("rect", { class: "error", ...place })];
  }));
  const [width, height] = [rows[0].length * side, rows.length * side];
  const caption = `Where it differs, in rows of ${rowLength} elements. A larger mark is a larger error.`;
  const picture = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption }, marks);
  return html("figure", {}, picture, html("figcaption", {}, caption));
}

const DASHES = { python: "", java: "7 4", dotnet: "2 3" };
const short = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });

// `series` maps each binding to its points.
function linePlot(title, xLabel, yLabel, series) {
  const [width, height, left, top, bottom, right] = [500, 250, 62, 28, 38, 14];
  const points = Object.values(series).flat();
  const xMax = Math.max(...points.map(([x]) => x)) || 1;
  const yMin = Math.min(0, ...points.map(([, y]) => y)), yMax = Math.max(...points.map(([, y]) => y), yMin + 1e-9);
  const toX = (x) => left + (x / xMax) * (width - left - right);
  const toY = (y) => height - bottom - ((y - yMin) / (yMax - yMin)) * (height - top - bottom);
  const grid = [0, 0.5, 1].map((share) => {
    const y = yMin + share * (yMax - yMin);
    return [
      svg("line", { class: "axis", x1: left, x2: width - right, y1: toY(y), y2: toY(y) }),
      svg("text", { x: left - 6, y: toY(y) + 4, "text-anchor": "end" }, short(y)),
      svg("text", { x: toX(share * xMax), y: height - bottom + 15, "text-anchor": share === 1 ? "end" : "middle" }, short(share * xMax)),
    ];
  });
  const lines = Object.entries(series).map(([binding, each], index) => {
    const stroke = { stroke: binding in DASHES ? `var(--${binding})` : "currentColor", "stroke-dasharray": DASHES[binding] || "" };
    const legend = left + index * 110;
    return [
      svg("polyline", { points: each.map(([x, y]) => `${toX(x)},${toY(y)}`).join(" "), ...stroke }),
      svg("polyline", { points: `${legend},10 ${legend + 30},10`, ...stroke }),
      svg("text", { x: legend + 35, y: 14 }, binding),
    ];
  });
  const labels = [
    svg("text", { x: (left + width) / 2, y: height - 5, "text-anchor": "middle" }, xLabel),
    svg("text", { transform: `translate(11 ${height / 2}) rotate(-90)`, "text-anchor": "middle" }, yLabel),
  ];
  const plot = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title }, grid, lines, labels);
  return html("figure", {}, plot, html("figcaption", {}, title));
}
