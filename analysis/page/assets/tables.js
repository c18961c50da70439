// Sorts and saves tables.
"use strict";

function setUpTable(figure) {
  const body = figure.querySelector("tbody");
  const headers = [...figure.querySelectorAll("th")];
  const rows = [...body.rows];
  const order = rows.map((_, index) => index);
  const collator = new Intl.Collator("en", { numeric: true });

  function sortBy(header, column) {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const cells = rows.map((row) => row.cells[column]);
    const numbers = cells.map((cell) => Number(cell.dataset.n?.replace("inf", "Infinity")));
    // Cells with no number go last, whichever way the numbers run.
    order.sort(
      (a, b) =>
        isNaN(numbers[a]) - isNaN(numbers[b]) ||
        sign * (isNaN(numbers[a]) ? collator.compare(cells[a].textContent, cells[b].textContent) : numbers[a] - numbers[b]),
    );
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.append(...order.map((index) => rows[index]));
  }

  headers.forEach((header, column) => header.addEventListener("click", () => sortBy(header, column)));
  for (const button of figure.querySelectorAll("[data-save]")) {
    button.addEventListener("click", () => {
      const kind = button.dataset.save;
      const file = dataOf(figure)[kind];
      const text = file.head + order.map((index) => file.rows[index]).join("") + file.foot;
      // Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
      if (kind === "csv") save(figure, kind, "text/csv", `\ufeff${text}`);
      else save(figure, kind, "application/x-tex", text);
    });
  }
}
