// What a reader means by "5x4 0.1", "dropout 0.3" or "validation > 95". A value belongs to the column named before it,
// or else to any setting; measurements match only where they are named.
const COMPARISONS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };
const SHORTHAND = { lr: "learning rate", "#": "trial" };

function wordsIn(text) {
  const plain = text.toLowerCase().replace(/(?<=\d),(?=\d{3}\b)/g, "");
  return plain.match(/[<>]=?|#|[^\s<>=:,;#%()]+/g) ?? [];
}

function matching(query, rows, headings) {
  if (!query.trim()) return [...rows];
  const columns = headings.map((heading, index) => ({
    name: wordsIn(heading.textContent),
    isSetting: "setting" in heading.dataset,
    cells: rows.map((row) => wordsIn(row.cells[index].textContent)),
  }));
  const conditions = new Map(); // several values of one column are alternatives, and share a key
  const words = wordsIn(query);
  while (words.length) {
    const isValue = columns.some((column) => column.isSetting && column.cells.some((cell) => cell.includes(words[0])));
    const named = takeName(words, columns, isValue);
    const compare = Object.hasOwn(COMPARISONS, words[0]) && COMPARISONS[words.shift()];
    if (!words.length) break; // still being typed
    const [column, hits] = takePhrase(words, columns) ?? find(words.shift(), named, columns, compare);
    const key = column && !compare ? column : Symbol();
    conditions.set(key, hits.map((hit, row) => hit || conditions.get(key)?.[row]));
  }
  return rows.filter((_, row) => [...conditions.values()].every((hits) => hits[row]));
}

// Removes the words that begin a column's heading, and returns the columns that they could name.
function takeName(words, columns, isValue) {
  let [named, depth] = [[], 0];
  while (words.length && !isValue) {
    const parts = (Object.hasOwn(SHORTHAND, words[0]) ? SHORTHAND[words[0]] : words[0]).split(/[ _-]/);
    const fits = ({ name }) => parts.every((part, place) => part && name[depth + place]?.startsWith(part));
    const next = (depth ? named : columns).filter(fits);
    const beginsValue = (column) => column.isSetting && column.cells.flat().some((word) => word.startsWith(words[0]));
    if (!next.length || (depth ? named : words.length > 1 ? [] : columns).some(beginsValue)) break;
    [named, depth] = [next, depth + parts.length];
    words.shift();
  }
  return named;
}

// Removes the longest value of several words, such as "wide and scaled", that they begin with. Returns as `find` does.
function takePhrase(words, columns) {
  const begins = (cell) => cell.length > 1 && cell.every((word, place) => word === words[place]);
  const settings = columns.filter((column) => column.isSetting);
  const found = settings.flatMap((column) => column.cells.filter(begins).map((cell) => [column, cell]));
  if (!found.length) return null;
  const [column, { length }] = found.sort(([, a], [, b]) => b.length - a.length)[0];
  const hits = column.cells.map((cell) => cell.length === length && begins(cell));
  words.splice(0, length);
  return [column, hits];
}

// Whether each row has the value, and the column if only one does. A whole value wins over one that it begins.
function find(value, named, columns, compare) {
  const among = named.length ? named : columns.filter((column) => column.isSetting);
  const equals = (word) => word === value || Number(word) === Number(value);
  const attempts = compare
    ? [[among, (word) => compare(Number(word), Number(value))]]
    : [[among, equals], [named.length ? [] : [columns[0]], equals], [among, (word) => word.startsWith(value)]];
  for (const [candidates, test] of attempts) {
    const found = candidates.filter((column) => column.cells.some((cell) => cell.some(test)));
    const hits = columns[0].cells.map((_, row) => found.some((column) => column.cells[row].some(test)));
    if (found.length) return [found.length === 1 && found[0], hits];
  }
  return [null, columns[0].cells.map(() => false)];
}
