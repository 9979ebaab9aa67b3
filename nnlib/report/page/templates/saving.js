// Saves a table as CSV, or a figure as SVG or PNG with the report's name, its legend and its caption.
const { reportName } = document.querySelector("header").dataset;

function csv(figure) {
  const text = (words) => `"${/^\s*[=+\-@]/.test(words) && isNaN(words) ? "'" : ""}${words.replaceAll('"', '""')}"`;
  const number = (words) => (/^-?[\d,.]+$/.test(words) ? words.replaceAll(",", "") : text(words));
  const headings = [...figure.querySelectorAll("th")];
  const parts = headings.map((heading) => JSON.parse(heading.dataset.parts ?? "null"));
  const fields = ({ textContent: words, cellIndex: column }) => {
    if (parts[column]) return parts[column].map((_, part) => number(words.match(/-?\d[\d,.]*/g)?.[part] ?? ""));
    if (["–", "never"].includes(words)) return "";
    return headings[column].classList.contains("number") ? number(words) : text(words);
  };
  const rows = rowsOf.get(figure);
  const marksOf = (row) => [...row.querySelectorAll("[data-mark]")];
  const lines = rows.map((row) => [...[...row.cells].flatMap(fields), ...marksOf(row).map((c) => text(c.dataset.mark))]);
  const names = [
    ...headings.flatMap((heading, column) => parts[column] ?? heading.textContent),
    ...rows.slice(0, 1).flatMap(marksOf).map((cell) => `${headings[cell.cellIndex].textContent}: verdict`),
  ].map(text);
  return new Blob(["\ufeff", ...[names, ...lines].map((line) => `${line.join(",")}\r\n`)], { type: "text/csv" });
}

// The browser lays out a copy at a fixed width, so that the file is the same from any screen.
async function svg(figure) {
  const sheet = Object.assign(figure.cloneNode(true), { id: "", className: "sheet" });
  sheet.querySelector(".save").remove();
  sheet.prepend(Object.assign(document.createElement("h3"), { textContent: reportName }));
  document.body.append(sheet);
  await Promise.all([...sheet.querySelectorAll("img")].map((image) => image.decode()));
  const root = traced(sheet);
  sheet.remove();
  return new Blob([new XMLSerializer().serializeToString(root)], { type: "image/svg+xml" });
}

function traced(sheet) {
  const { x: left, y: top, width, height } = sheet.getBoundingClientRect();
  const set = (node, attributes) => {
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    return node;
  };
  const element = (name, attributes) => set(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
  const root = element("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "Arial, sans-serif" });
  root.append(element("rect", { width, height, fill: "white" }));
  for (const shown of sheet.querySelectorAll("img, svg")) {
    const box = shown.getBoundingClientRect();
    const drawn = shown.src?.startsWith("data:image/png")
      ? element("image", { href: shown.src, style: "image-rendering: pixelated" })
      : shown.src ? parsed(shown.src) : shown.cloneNode(true);
    root.append(set(drawn, { x: box.x - left, y: box.y - top, width: box.width, height: box.height }));
  }
  for (const walker = document.createTreeWalker(sheet, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    const { fontSize, fontWeight, color } = getComputedStyle(walker.currentNode.parentElement);
    const font = { "font-size": fontSize, "font-weight": fontWeight, fill: color };
    for (const { box, words } of linesOf(walker.currentNode)) {
      const line = element("text", { x: box.x - left, y: box.bottom - top - 3, ...font });
      root.append(Object.assign(line, { textContent: words.replace(/\p{Cc}/gu, " ").trim() })); // XML forbids those
    }
  }
  return root;
}

function linesOf(node) {
  const lines = [];
  for (const { 0: letter, index } of node.data.matchAll(/\S\s*/gu)) {
    const range = new Range();
    range.setStart(node, index);
    range.setEnd(node, index + letter.trimEnd().length);
    const box = range.getBoundingClientRect();
    if (!lines.length || box.top > lines.at(-1).box.top + 6) lines.push({ box, words: "" });
    lines.at(-1).words += letter;
  }
  return lines;
}

function parsed(address) {
  const bytes = Uint8Array.from(atob(address.split(",")[1]), (character) => character.charCodeAt(0));
  return new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
}

async function png(figure) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(await svg(figure)) });
  await image.decode();
  const canvas = new OffscreenCanvas(3 * image.width, 3 * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", async () => {
    const [figure, format] = [button.closest("figure"), button.dataset.save];
    const href = URL.createObjectURL(await { csv, svg, png }[format](figure));
    const words = `${reportName.slice(0, 80)} ${figure.querySelector("figcaption b").textContent}`;
    const stem = words.toLowerCase().match(/[\p{L}\p{N}@]+/gu).join("-");
    Object.assign(document.createElement("a"), { href, download: `${stem}.${format}` }).click();
  });
}
