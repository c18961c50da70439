// Draws a figure to fit its width, on the page or for a paper, and works its menu and keys.
"use strict";

const template = JSON.parse(document.getElementById("template").textContent);
const COLUMN = 324; // pixels of 1/96 inch: 85.7 mm, at which type of 11 px is 8.25 pt
const LETTER = 6.3; // a generous mean width, in pixels
const LABEL_ROWS = 4;
const ROW = 13; // pixels

const boxOf = (element) => element.getBoundingClientRect();
const touch = (a, b) => a.left < b.right + 2 && b.left < a.right + 2 && a.top < b.bottom - 1 && b.top < a.bottom - 1;

function wrapped(text, pixels) {
  const most = Math.floor(pixels / LETTER);
  return text?.includes("<br>") ? text : text?.replace(new RegExp(`(?=.{${most + 1}})(.{1,${most}}) `, "g"), "$1<br>");
}

// Breaks the texts that would be longer than their room, and shrinks a small map's nodes.
function fitTexts(data, layout) {
  for (const named of [...data, ...(layout.shapes ?? [])]) {
    if (named.name) named.name = wrapped(named.name, layout.width - 130);
    const title = (named.colorbar ?? named.marker?.colorbar)?.title;
    if (title) title.text = wrapped(title.text, layout.height - 110);
  }
  data.forEach((trace, at) => {
    trace.legendgroup ??= `own ${at}`; // a legend's groups flow like words, and its other entries stand in columns
    if (layout.yaxis?.scaleanchor && layout.width < 480 && trace.marker?.size > 7) trace.marker.size *= 0.55;
  });
  for (const [key, axis] of Object.entries(layout)) {
    if (!/^[xy]axis/.test(key) || !axis.title?.text) continue;
    const [from, to] = axis.domain ?? [0, 1];
    axis.title.text = wrapped(axis.title.text, (to - from) * (key[0] === "x" ? layout.width - 90 : layout.height - 70));
  }
  if (layout.legend?.title && layout.width < 480) layout.legend.title.side = "top";
}

// Gives each label of a shaded span the first row in which it touches no other, or else hides it. The figure grows by
// those rows and its axis ends below them, so that no line runs through a label.
async function spreadLabels(plot) {
  const [area, placed, change] = [boxOf(plot.querySelector(".nsewdrag")), [], {}];
  let band = 0;
  for (const label of plot.querySelectorAll(".annotation")) {
    const [key, box] = [`annotations[${label.dataset.index}]`, boxOf(label.querySelector("text"))];
    const shift = Math.min(0, area.right - box.right - 2);
    const at = (row) => new DOMRect(box.x + shift, box.y + ROW * row, box.width + 4, ROW - 1);
    const row = [...Array(LABEL_ROWS).keys()].find((row) => !placed.some((other) => touch(at(row), other)));
    if (row === undefined) change[`${key}.visible`] = false;
    else {
      placed.push(at(row));
      band = Math.max(band, ROW * (row + 1) + 3);
      Object.assign(change, { [`${key}.xshift`]: shift, [`${key}.yshift`]: -ROW * row });
    }
  }
  const room = { height: plot.layout.height + band, "yaxis.domain": [0, area.height / (area.height + band)] };
  if (band) await Plotly.relayout(plot, { ...change, ...room });
}

// Of points' names that touch, the one in the later trace stays. Hovering gives the others.
function thinNames(plot) {
  const [frame, placed] = [boxOf(plot), []];
  const names = [...plot.querySelectorAll(".scatterlayer .textpoint text")].reverse();
  names.forEach((name) => (name.style.display = ""));
  names.map(boxOf).forEach((box, at) => {
    const fits = box.left >= frame.left && box.right <= frame.right && !placed.some((other) => touch(box, other));
    if (fits) placed.push(box);
    else names[at].style.display = "none";
  });
}

// The figure grows by what its legend takes past one row, so that the plot keeps its height.
async function drawFitted(plot, { data, layout }, settings) {
  [data, layout] = structuredClone([data, { ...layout, ...settings, template }]);
  fitTexts(data, layout);
  await Plotly.react(plot, data, layout, { displayModeBar: false, showTips: false });
  const legend = plot.querySelector(".legend .scrollbox")?.getBBox().height ?? 0;
  const height = Math.ceil(Math.max(layout.height + legend - 24, 2 * legend + 40));
  if (legend > 36) await Plotly.relayout(plot, { height, "legend.maxheight": height });
  await spreadLabels(plot);
  thinNames(plot);
}

// As it is on the page, at its moment and without its hidden lines, but laid out anew for one column of a paper.
async function forPaper(figure, plot, view) {
  const stage = document.body.appendChild(Object.assign(document.createElement("div"), { className: "offstage" }));
  const layout = { ...view.layout };
  for (const [key, axis] of Object.entries(plot.layout)) {
    const zoomed = /^[xy]axis/.test(key) && axis.autorange === false && !figure.querySelector(".play");
    if (zoomed) layout[key] = { ...layout[key], range: axis.range, autorange: false };
  }
  const unfitted = (drawn, { name, marker }) => ({
    ...drawn,
    name,
    visible: (drawn.visible ?? true) === true,
    ...(marker?.size && { marker: { ...drawn.marker, size: marker.size } }),
  });
  layout.shapes = plot.layout.shapes?.map((shape, at) => unfitted(shape, view.layout.shapes[at]));
  const data = plot.data.map((trace, at) => unfitted(trace, view.data[at]));
  const panels = Object.values(layout).filter((axis) => axis?.domain).length || 1;
  const rows = data[0].type === "heatmap" ? 14 * (layout.yaxis.tickvals ?? data[0].y ?? []).length : 0;
  const height = Math.max(130 + 120 * panels, 130 + rows);
  try {
    await drawFitted(stage, { data, layout }, { width: COLUMN, height, font: { size: 11 }, margin: { l: 30, r: 14, t: 8, b: 30 } });
    const drawing = new DOMParser().parseFromString(Plotly.Snapshot.toSVG(stage), "image/svg+xml").documentElement;
    drawing.setAttribute("viewBox", `0 0 ${drawing.getAttribute("width")} ${drawing.getAttribute("height")}`);
    for (const side of ["width", "height"]) drawing.setAttribute(side, `${0.75 * drawing.getAttribute(side)}pt`);
    const title = drawing.insertBefore(document.createElementNS(drawing.namespaceURI, "title"), drawing.firstChild);
    title.textContent = [figure.querySelector("h3").textContent, figure.querySelector("select")?.value].filter(Boolean).join(": ");
    return new XMLSerializer().serializeToString(drawing);
  } finally {
    Plotly.purge(stage);
    stage.remove();
  }
}

function setUpKeys(plot, redraw) {
  const reachable = () => {
    for (const entry of plot.querySelectorAll(".legend .traces")) {
      const marks = { tabindex: 0, role: "button", "aria-label": entry.textContent };
      for (const mark of Object.entries(marks)) entry.querySelector(".legendtoggle")?.setAttribute(...mark);
    }
    thinNames(plot);
  };
  reachable();
  plot.on("plotly_afterplot", reachable);
  plot.addEventListener("keydown", (event) => {
    const move = { "+": [0.25, -0.25], "=": [0.25, -0.25], "-": [-0.5, 0.5], ArrowLeft: [-0.2, -0.2], ArrowRight: [0.2, 0.2] }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches(".legendtoggle") && ["Enter", " "].includes(event.key)) {
      for (const type of ["mousedown", "mouseup"]) event.target.dispatchEvent(new MouseEvent(type));
    } else if (move) {
      const [from, to] = plot.layout.xaxis.range;
      inTurn(() => Plotly.relayout(plot, { "xaxis.range": [from + move[0] * (to - from), to + move[1] * (to - from)] }));
    } else if (event.key === "0") redraw();
    else return;
    event.preventDefault();
  });
}

async function setUpChart(figure) {
  const { views, playback } = dataOf(figure);
  const [plot, menu] = [figure.querySelector(".plot"), figure.querySelector("select")];
  const view = () => views[menu?.selectedIndex ?? 0][1];
  let width, showFrame;

  async function draw() {
    width = plot.clientWidth || width || 700;
    const opens = figure.closest("header");
    const wanted = opens ? 380 : (view().layout.height ?? 310);
    const height = playback || opens ? Math.min(wanted, Math.max(320, width)) : wanted;
    // On a touch screen, a drag over a figure should scroll the page.
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
    const narrow = width < 480 ? { font: { size: 11 }, margin: { l: 40, r: 14, t: 16, b: 40 } } : {};
    await drawFitted(plot, view(), { width, height, dragmode, ...narrow });
    await showFrame?.();
  }

  await draw();
  if (playback) showFrame = await setUpPlayback(figure, plot, playback);
  setUpKeys(plot, () => inTurn(draw));
  menu?.addEventListener("change", () => inTurn(draw));
  new ResizeObserver(() => plot.clientWidth && plot.clientWidth !== width && inTurn(draw)).observe(plot);
  figure.querySelector("[data-save]").addEventListener("click", () => {
    inTurn(async () => save(figure, "svg", "image/svg+xml", await forPaper(figure, plot, view())));
  });
}
