// Works the folds, and sets each figure up when it is first unfolded. <body data-ready> says that none is waiting.
"use strict";

const dataOf = (figure) => JSON.parse(figure.querySelector("script").textContent);

function save(figure, extension, type, text) {
  const title = [figure.querySelector("h3").textContent, figure.querySelector("select")?.value].join(" ");
  const link = document.createElement("a");
  link.download = `${title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "shoal"}.${extension}`;
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

const begun = new Set();
let work = Promise.resolve();

// Drawings take turns, so that one is never measured while another changes it.
function inTurn(task) {
  delete document.body.dataset.ready;
  const mine = (work = work.then(task).catch(console.error).then(() => new Promise((done) => setTimeout(done))));
  mine.then(() => work === mine && document.readyState !== "loading" && (document.body.dataset.ready = ""));
}

function setUpUnfolded() {
  for (const figure of document.querySelectorAll("figure")) {
    if (begun.has(figure) || figure.closest("details:not([open])") || !figure.querySelector("script")) continue;
    begun.add(figure);
    if (figure.matches(".table")) setUpTable(figure);
    else if (figure.matches(".versions")) setUpVersions(figure);
    else inTurn(() => setUpChart(figure));
  }
  inTurn(() => {});
}

function unfoldTo(hash) {
  const section = document.getElementById(hash.slice(1));
  section?.toggleAttribute("open", true);
  section?.scrollIntoView();
}

setUpUnfolded();
document.addEventListener("DOMContentLoaded", () => {
  const all = document.querySelector("nav button");
  all.addEventListener("click", () => {
    const open = all.textContent === "Unfold all";
    document.querySelectorAll("details").forEach((fold) => (fold.open = open));
    all.textContent = open ? "Fold all" : "Unfold all";
    setUpUnfolded();
  });
  document.addEventListener("toggle", setUpUnfolded, true);
  // A link to the present address changes no hash, and its section may have been folded since.
  for (const link of document.querySelectorAll("a[href^='#']")) link.addEventListener("click", () => unfoldTo(link.hash));
  addEventListener("hashchange", () => unfoldTo(location.hash));
  unfoldTo(location.hash);
  setUpUnfolded();
});
