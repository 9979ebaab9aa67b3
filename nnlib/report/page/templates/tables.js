// Every table sorts. The table of trials also filters, and on a screen shows its rows a page at a time.
const PAGE = 15;
const rowsOf = new Map(); // figure -> the rows that pass its filter, in their present order
const numberIn = (text) => parseFloat(text.replaceAll(",", ""));

function trialRows(data, headings) {
  return data.rows.map((cells, index) => {
    const row = document.createElement("tr");
    cells.forEach((text, column) => {
      Object.assign(row.insertCell(), { textContent: text, className: headings[column].className });
    });
    row.classList.toggle("best", index < data.bold);
    if (data.endings[index] !== null && !isSandboxed) {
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
    const ranking = JSON.parse(heading.dataset.ranking ?? "[]");
    const rank = (row) => ranking.indexOf(text(row));
    return (a, b) => sign * (rank(a) - rank(b) || collator.compare(text(a), text(b)));
  }
  const number = (row) => numberIn(text(row));
  return (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)); // "never" goes last
}

// Each table's filter, order and length are kept in the browser's history, so that Back finds them as they were left.
const views = history.state ?? {};
const remember = () => history.replaceState(views, "");
addEventListener("hashchange", remember);

for (const figure of document.querySelectorAll("figure.table")) {
  const [body, script, box, more] = ["tbody", "script", "input", ".paging button"].map((s) => figure.querySelector(s));
  const headings = [...figure.querySelectorAll("th")];
  const rows = script ? trialRows(JSON.parse(script.textContent), headings) : [...body.rows];
  const view = (views[figure.id] ??= { query: "", column: null, sign: 1, limit: script ? PAGE : rows.length });

  const show = () => {
    const [passing, sorted] = [matching(view.query, rows, headings), headings[view.column]];
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    if (sorted) {
      sorted.setAttribute("aria-sort", view.sign > 0 ? "ascending" : "descending");
      passing.sort(comparer(sorted, view.sign));
    }
    passing.forEach((row, place) => row.classList.toggle("print-only", place >= view.limit));
    rowsOf.set(figure, passing);
    body.replaceChildren(...passing);
    if (!script) return;
    const [all, found] = [rows, passing].map(({ length }) => length.toLocaleString("en"));
    figure.querySelector("output").value = view.query.trim()
      ? `“${view.query.trim()}” matches ${found} of ${all} trials.`
      : `${all} trials.`;
    more.hidden = passing.length <= view.limit;
  };
  const change = (changes) => {
    Object.assign(view, changes);
    show();
    remember();
  };

  headings.forEach((heading, column) => {
    const sort = () => change({ column, sign: view.column === column ? -view.sign : Number(heading.dataset.first) });
    // Not a button, which Chromium leaves blank when it repeats the headings on later sheets.
    Object.assign(heading.firstElementChild, { role: "button", tabIndex: 0, title: "Sort" });
    heading.addEventListener("click", sort);
    heading.addEventListener("keydown", (event) => {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      sort();
    });
  });
  if (script) {
    Object.assign(box, { value: view.query, hidden: false });
    box.addEventListener("input", () => change({ query: box.value }));
    more.addEventListener("click", () => change({ limit: 4 * view.limit }));
  }
  show();
}
