// Plays a network over time. The figure's shapes are the working links and those that are down. Its first traces
// are the running nodes that have a value, those that have none, and the nodes that are down. The rest of those with
// a `meta` ring the nodes of a role, or those that are cut off. Returns the function that draws the chosen frame.
"use strict";

async function setUpPlayback(figure, plot, { names, source, target, frames, places, label, start }) {
  const slider = figure.querySelector("input");
  const button = figure.querySelector(".play");
  let playing = null;

  function show() {
    const frame = frames[slider.value];
    const { x, y } = places[frame.place];
    const [cut, down] = [new Set(frame.cut), new Set(frame.down)];
    // All links of a kind are one path: as a trace, each would be an element of its own, and slow to draw.
    const paths = [`M${x[0]},${y[0]}`, `M${x[0]},${y[0]}`];
    source.forEach((from, link) => {
      paths[cut.has(link) ? 1 : 0] += `M${x[from]},${y[from]}L${x[target[link]]},${y[target[link]]}`;
    });
    const traces = Array.from({ length: 3 }, () => ({ x: [], y: [], text: [], hovertext: [], colour: [] }));
    names.forEach((name, node) => {
      const value = frame.values[node];
      const trace = traces[down.has(node) ? 2 : value === null ? 1 : 0];
      trace.x.push(x[node]);
      trace.y.push(y[node]);
      trace.text.push(name);
      trace.hovertext.push(down.has(node) ? `${name}<br>Down` : value === null ? name : `${name}<br>${label}: ${value}`);
      trace.colour.push(plot.data[0].meta === "log" ? Math.log10(value) : value);
    });
    figure.querySelector("output").textContent = frame.status;
    const style = Object.fromEntries(["x", "y", "text", "hovertext"].map((key) => [key, traces.map((t) => t[key])]));
    const changed = [0, 1, 2];
    plot.data.forEach(({ meta }, trace) => {
      if (!meta?.rings) return;
      const nodes = meta.rings === "cut off" ? frame.apart : meta.rings;
      const texts = nodes.map((node) => names[node]);
      const ring = { x: nodes.map((node) => x[node]), y: nodes.map((node) => y[node]), text: texts };
      for (const key in style) style[key].push(ring[key]);
      changed.push(trace);
    });
    style["marker.color"] = changed.map((trace) => (trace ? undefined : traces[0].colour));
    return Plotly.update(plot, style, { "shapes[0].path": paths[0], "shapes[1].path": paths[1] }, changed);
  }

  function pause() {
    playing = null;
    button.textContent = "Play";
  }

  async function play() {
    const mine = (playing = Symbol());
    button.textContent = "Pause";
    for (let next = slider.value === slider.max ? 0 : slider.valueAsNumber; playing === mine; next++) {
      slider.value = next;
      await Promise.all([show(), new Promise((resolve) => setTimeout(resolve, 150))]);
      if (playing === mine && next === frames.length - 1) pause();
    }
  }

  slider.max = frames.length - 1;
  slider.value = start ?? slider.max;
  slider.addEventListener("input", () => (pause(), show()));
  button.addEventListener("click", () => (playing ? pause() : play()));
  await show();
  return show;
}
