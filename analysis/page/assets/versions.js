// Shows what changed between any two versions of a list of lines.
"use strict";

function setUpVersions(figure) {
  const { lines, versions } = dataOf(figure);
  const menus = [...figure.querySelectorAll("select")];

  function show() {
    const [before, after] = menus.map((menu) => versions[menu.selectedIndex]);
    const only = (own, other) => own.filter((line) => !other.includes(line)).map((line) => lines[line]);
    const gone = only(before, after);
    const changes = only(after, before).map(([form, text]) => {
      const twin = gone.findIndex(([other]) => other === form);
      return twin < 0 ? `+ ${text}` : `~ ${text}\n  was: ${gone.splice(twin, 1)[0][1]}`;
    });
    changes.push(...gone.map(([, text]) => `− ${text}`));
    figure.querySelector("pre").textContent = changes.join("\n") || "No change.";
  }

  menus.forEach((menu) => menu.addEventListener("change", show));
  show();
}
