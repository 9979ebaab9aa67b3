// Every table sorts. The table of trials also filters, and shows its rows a page at a time.
const rowsOf = new Map(); // figure -> the rows that pass its filter, in their present order

function trialRows(data, headings) {
  return data.rows.map((cells, index) => {
    const row = document.createElement("tr");
    cells.forEach((text, column) => {
      Object.assign(row.insertCell(), { textContent: text, className: headings[column].className });
    });
    if (data.endings[index] !== null) {
      const link = { href: data.prefix + data.endings[index], textContent: cells[0], title: "Open in MLflow" };
      row.cells[0].replaceChildren(Object.assign(document.createElement("a"), link));
    }
    return row;
  });
}

function comparer(heading, sign) {
  const text = (row) => row.cells[heading.cellIndex].textContent;
  if (!heading.classList.contains("number")) {
    const collator = new Intl.Collator("en", { numeric: true });
    return (a, b) => sign * collator.compare(text(a), text(b));
  }
  const number = (row) => parseFloat(text(row).replaceAll(",", ""));
  return (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)); // "never" goes last
}

for (const figure of document.querySelectorAll("figure.table")) {
  const [body, data, filter, more] = ["tbody", "script", "input", ".paging button"].map((s) => figure.querySelector(s));
  const headings = [...figure.querySelectorAll("th")];
  let limit = body.rows.length;
  const rows = data ? trialRows(JSON.parse(data.textContent), headings) : [...body.rows];

  const show = () => {
    const words = filter?.value.toLowerCase().split(/\s+/) ?? [];
    const passing = rows.filter((row) => {
      const cells = [...row.cells].map((cell) => cell.textContent.toLowerCase());
      return words.every((word) => cells.some((cell) => cell.startsWith(word) || cell.includes(` ${word}`)));
    });
    rowsOf.set(figure, passing);
    body.replaceChildren(...passing.slice(0, limit));
    if (data) {
      figure.querySelector("output").value = `Showing ${body.rows.length} of ${passing.length.toLocaleString("en")}.`;
      more.hidden = passing.length <= limit;
    }
  };

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort(comparer(heading, sign));
      show();
    });
  }
  filter?.addEventListener("input", show);
  more?.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  show();
}
