"""What a reader would see as broken, measured in the browser."""

_FAULTS = """async () => {
  const faults = [];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const image of document.images) {
    if (!image.alt || !image.naturalWidth) faults.push(`a broken image, or one without alt text: ${image.alt}`);
    if (image.getBoundingClientRect().right > innerWidth) faults.push(`an image is cut off: ${image.alt}`);
    if (!image.src.startsWith("data:image/svg")) continue;
    const source = await (await fetch(image.src)).text();
    const drawing = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    document.body.append(drawing);
    const frame = drawing.getBoundingClientRect();
    const labels = [...drawing.querySelectorAll("text")].map((t) => [t.textContent, t.getBoundingClientRect()]);
    const shared = (a, b) =>
      Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top);
    labels.forEach(([text, box], index) => {
      if (Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom) > 1)
        faults.push(`${text} is cut off in: ${image.alt}`);
      for (const [other, otherBox] of labels.slice(0, index))
        if (shared(box, otherBox) > 1) faults.push(`${text} overlaps ${other} in: ${image.alt}`);
    });
    drawing.remove();
  }
  return faults;
}"""


def layout_faults(tab):
    return tab.evaluate(_FAULTS)
