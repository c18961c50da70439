// Lists the texts and controls of a report that overlap each other, or that their figure or the window cuts off.
() => {
  const found = [];
  const shown = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 0;
  const name = (element) => element.textContent.trim().slice(0, 40) || element.tagName;
  // Boxes of slanted tick labels overlap where their letters do not.
  const slanted = (element) => /rotate\((?!0|-?90)/.test(element.getAttribute("transform") ?? "");

  function check(where, frame, elements) {
    const boxes = elements.map((element) => element.getBoundingClientRect());
    boxes.forEach((a, at) => {
      const out = Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom);
      if (out > 1.5) found.push(`${where}: "${name(elements[at])}" is cut off`);
      boxes.slice(0, at).forEach((b, other) => {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 1 && down > 2.5 && !(slanted(elements[at]) && slanted(elements[other])))
          found.push(`${where}: "${name(elements[at])}" overlaps "${name(elements[other])}"`);
      });
    });
  }

  for (const drawing of document.querySelectorAll(".js-plotly-plot, body > svg")) {
    if (!shown(drawing)) continue;
    const where = drawing.getAttribute("aria-label") ?? "SVG";
    const frame = drawing.getBoundingClientRect();
    check(where, frame, [...drawing.querySelectorAll("text")].filter((text) => shown(text) && !text.closest(".hoverlayer")));
    const legend = drawing.querySelector(".legend .bg");
    const area = drawing.querySelector(".nsewdrag");
    if (legend && area) check(where, frame, [legend, area]);
    // Where the lines are drawn, they would strike through the label of a fault.
    const lines = area ?? drawing.querySelector(".gridlayer");
    for (const label of drawing.querySelectorAll(".annotation text")) check(where, frame, [label, lines]);
    if (drawing.querySelector(".legend .scrollbar")?.getAttribute("height") > 0) found.push(`${where}: the legend scrolls`);
  }
  const parts = "h1, h2, h3, p, li, dt, dd, select, input, output, figcaption, nav a, nav button, .bar button, .play, .plot, .scroll, .answer";
  check("Page", { left: 0, right: innerWidth, top: -Infinity, bottom: Infinity }, [...document.querySelectorAll(parts)].filter(shown));
  return found;
}
