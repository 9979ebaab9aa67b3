// Saves a table as CSV, or a figure with its legend as SVG or PNG, laid out as it is on the page.
function csv(figure) {
  const quoted = ({ textContent: text }) => {
    const isFormula = /^\s*[=+\-@]/.test(text) && isNaN(text);
    return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
  };
  const rows = [figure.querySelector("tr"), ...rowsOf.get(figure)];
  const lines = rows.map((row) => [...row.cells].map(quoted).join(",") + "\r\n");
  return new Blob(["\ufeff", ...lines], { type: "text/csv" });
}

function svg(figure) {
  const origin = figure.getBoundingClientRect();
  const element = (name) => document.createElementNS("http://www.w3.org/2000/svg", name);
  const set = (node, attributes) => {
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    return node;
  };
  const place = (node, box) =>
    set(node, { x: box.x - origin.x, y: box.y - origin.y, width: box.width, height: box.height });

  const images = [...figure.querySelectorAll("img")];
  const width = Math.max(origin.width, ...images.map((image) => image.width));
  const height = figure.querySelector("figcaption").getBoundingClientRect().y - origin.y;
  const root = set(element("svg"), { width, height, "font-family": "Arial, sans-serif" });
  root.append(set(element("rect"), { width, height, fill: "white" }));
  for (const image of images) {
    const drawn = image.src.startsWith("data:image/svg")
      ? parsed(image.src)
      : set(element("image"), { href: image.src, style: "image-rendering: pixelated" });
    root.append(place(drawn, image.getBoundingClientRect()));
  }
  for (const mark of figure.querySelectorAll(".legend svg")) {
    root.append(place(mark.cloneNode(true), mark.getBoundingClientRect()));
  }
  for (const label of figure.querySelectorAll(".legend li, .panel span, .gallery span")) {
    const range = new Range();
    range.selectNode(label.lastChild);
    const [box] = range.getClientRects();
    const text = { x: box.x - origin.x, y: box.bottom - origin.y - 3, "font-size": getComputedStyle(label).fontSize };
    root.append(Object.assign(set(element("text"), text), { textContent: label.textContent }));
  }
  return new Blob([new XMLSerializer().serializeToString(root)], { type: "image/svg+xml" });
}

function parsed(address) {
  const bytes = Uint8Array.from(atob(address.split(",")[1]), (character) => character.charCodeAt(0));
  return new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
}

async function png(figure) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg(figure)) });
  await image.decode();
  const canvas = new OffscreenCanvas(3 * image.width, 3 * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", async () => {
    const [figure, format] = [button.closest("figure"), button.dataset.save];
    const href = URL.createObjectURL(await { csv, svg, png }[format](figure));
    Object.assign(document.createElement("a"), { href, download: `${figure.id}.${format}` }).click();
  });
}
