// The explorer of a local page, on the data of report/result_page.py.
// Texts reach the page as text nodes only. This file is inlined, so it holds no closing tag.
"use strict";

const PAGE = 10;
const BINS = 14;
// By the evidence's label. Any other is named after its label or its metric.
const KINDS = new Map([
  ["contradicted", { style: "contradicted", name: "Contradicted", sign: "✗",
    note: "The model reads the passage as saying otherwise. It errs too, so check each." }],
  ["unsupported", { style: "unsupported", name: "Unsupported", sign: "?",
    note: "Not found in the article. A lay summary may rightly add background." }],
  ["copied", { style: "copied", name: "Copied", sign: "=", note: "Word for word from the article." }],
  ["hard word", { style: "hard", name: "Hard word", note: "One of the summary's rarest words." }],
  ["supported", { style: "supported", name: "Supported", sign: "✓", off: true }],
]);
// Controls, and characters that would turn the text's direction.
const UNSAFE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("explorer-data").textContent);
const everyRow = data.examples.map((_, row) => row);
const state = { sort: null, descending: false, rows: [], page: 0, open: undefined };

const visible = (text) =>
  text.replace(UNSAFE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
const counted = (count, word) => `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;
const wordsIn = (text) => text.match(/\S+/g)?.length ?? 0;

function element(tag, attributes, ...children) {
  const node = ["svg", "rect"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat().filter(Boolean)) {
    node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

// ---- Systems, their marks, and what can be filtered by

function kindOf(label, metric) {
  const key = label || metric;
  if (!KINDS.has(key)) KINDS.set(key, { style: "other", name: label || `Judged by ${metric}` });
  return KINDS.get(key);
}

for (const system of data.systems) {
  system.words = system.summaries?.map(wordsIn);
  system.warned = everyRow.map(() => new Set());
  for (const { name, rows } of system.warnings) rows.forEach((row) => system.warned[row].add(name));
  system.marks = everyRow.map((row) =>
    (system.marks?.[row] ?? []).map(([label, metric, value, place, passage]) => (
      { kind: kindOf(label, metric), metric, value, place, passage: data.passages[passage] })));
}

const kinds = [...KINDS.values()].filter((kind) =>
  data.systems.some((system) => system.marks.some((marks) => marks.some((m) => m.kind === kind))));
const chosen = () => [byId("system"), byId("rival")].map((s) => data.systems[s.value]).filter(Boolean);

function warningFilters() {
  const names = new Set(data.systems.flatMap((s) => s.warnings.filter((w) => w.rows.length).map((w) => w.name)));
  const inChosen = (test) => (row) => chosen().some((system) => test(system, row));
  return [
    ...[...names].map((name) => ["Warning", name, inChosen((s, row) => s.warned[row].has(name))]),
    ...kinds.map((kind) => ["Mark", kind.name, inChosen((s, row) => s.marks[row].some((m) => m.kind === kind))]),
  ];
}

function sliceFilters() {
  const datasets = [...new Set(data.examples.map(([title]) => title))];
  const filters = datasets.length < 2 ? [] :
    datasets.map((title) => ["Dataset", title, (row) => data.examples[row][0] === title]);
  for (const [field, slices] of data.slices.filter(([, slices]) => slices.length > 1)) {
    for (const [value, rows] of slices) {
      const members = new Set(rows);
      filters.push([field, value, (row) => members.has(row)]);
    }
  }
  return filters;
}

/** Fills a menu, and returns the test of whether a row passes what is chosen in it. */
function filterMenu(id, filters) {
  const options = filters.map(([group, name], value) => element("option", { value }, `${group}: ${name}`));
  byId(id).append(element("option", { value: "" }, "All"), ...options);
  byId(id).parentElement.hidden = !filters.length;
  return (row) => filters[byId(id).value]?.[2](row) ?? true;
}

const passesWarning = filterMenu("warning", warningFilters());
const passesSlice = filterMenu("slice", sliceFilters());

function holds(row, query) {
  const texts = [data.examples[row][2], ...(data.references?.[row] ?? []), ...chosen().map((s) => s.summaries?.[row])];
  return texts.some((text) => text?.toLowerCase().includes(query));
}

// ---- The table

const columns = data.columns.map((column, index) => ({ ...column, of: (s, row) => s.values[row][index] }));
if (data.references) columns.push({ title: "Words", decimals: 0, of: (s, row) => s.words?.[row] ?? NaN });

/** The chosen system's value, less its rival's where there is one. */
function valuesOf(column) {
  const [system, rival] = chosen();
  return (row) => column.of(system, row) - (rival ? column.of(rival, row) : 0);
}

function numberCell(column, value) {
  if (Number.isNaN(value)) return element("td", {}, "–");
  const digits = Math.abs(value).toFixed(column.decimals);
  const sign = Number(digits) ? Math.sign(value) : 0;
  if (chosen().length < 2 || !sign) return element("td", {}, (sign < 0 ? "−" : "") + digits);
  const style = column.direction && ((sign > 0) === (column.direction === "higher") ? "gain" : "loss");
  return element("td", { class: style }, (sign < 0 ? "−" : "+") + digits);
}

/** Of the rows that pass the filters, on the axis of all rows. */
function histogram(column) {
  const values = everyRow.map(valuesOf(column));
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const counts = Array(BINS).fill(0);
  for (const row of state.rows) {
    const share = high > low ? (values[row] - low) / (high - low) : 0.5;
    counts[Math.min(Math.floor(share * BINS), BINS - 1)] += 1;
  }
  const tallest = Math.max(...counts);
  const bars = counts.map((count, x) => {
    const height = Math.max(count / tallest, 0.06);
    return count && element("rect", { x, y: 1 - height, width: 0.85, height });
  });
  const label = `From ${low.toFixed(column.decimals)} to ${high.toFixed(column.decimals)}`;
  const shape = { viewBox: `0 0 ${BINS} 1`, preserveAspectRatio: "none", "aria-hidden": true };
  return element("div", { title: label }, element("svg", shape, bars));
}

function heading(title, sort, ...more) {
  const click = (event) => {
    const index = event.currentTarget.parentElement.cellIndex;
    state.descending = state.sort === sort && !state.descending;
    state.sort = sort;
    refresh(true);
    byId("examples").rows[0].cells[index].firstChild.focus();
  };
  const order = state.sort !== sort ? null : state.descending ? "descending" : "ascending";
  return element("th", { scope: "col", "aria-sort": order }, element("button", { type: "button", click }, title), more);
}

function drawHead() {
  const arrows = { higher: " ↑", lower: " ↓" };
  const [system, rival] = chosen();
  byId("examples").tHead.replaceChildren(element("tr", {},
    heading("Example", null),
    element("th", { scope: "col", class: "snippet" }, rival ? `${system.name} minus ${rival.name}` : "Summary"),
    columns.map((column) => heading(column.title + (arrows[column.direction] ?? ""), column, histogram(column))),
  ));
}

function drawRows() {
  const [system] = chosen();
  const start = state.page * PAGE;
  const shown = state.rows.slice(start, start + PAGE);
  const stop = shown.includes(state.open) ? state.open : shown[0];  // the rows are one stop for Tab
  byId("examples").tBodies[0].replaceChildren(...shown.map((row) => {
    const [dataset, number, id] = data.examples[row];
    const warnings = [...new Set(chosen().flatMap((s) => [...s.warned[row]]))].join(", ");
    const click = () => {
      open(row);
      byId("opened-title").focus({ preventScroll: true });
      byId("opened").scrollIntoView({ block: "nearest" });
    };
    return element("tr", { click, "aria-current": row === state.open ? "true" : null },
      element("th", { scope: "row" },
        element("button", { type: "button", tabindex: row === stop ? 0 : -1 }, `${dataset} ${number}`),
        warnings && element("span", { class: "warned", title: warnings, role: "img", "aria-label": warnings }, " [!]")),
      element("td", { class: "snippet" }, system.summaries?.[row].slice(0, 200) ?? id),
      columns.map((column) => numberCell(column, valuesOf(column)(row))));
  }));
  const filtered = state.rows.length < everyRow.length ? `, filtered from ${everyRow.length.toLocaleString("en")}` : "";
  byId("count").textContent = !shown.length ? "No example passes these filters." :
    `${start + 1} to ${start + shown.length} of ${counted(state.rows.length, "example")}${filtered}`;
  byId("earlier").setAttribute("aria-disabled", start === 0);
  byId("later").setAttribute("aria-disabled", start + PAGE >= state.rows.length);
}

// ---- The opened example

function signAndPassage(mark, isOpen = false) {
  const { kind, metric, value } = mark;
  if (kind.style === "hard" && !mark.passage) return [];
  const judged = metric && kind.style !== "copied" ? ` (${metric} ${value.toFixed(2)})` : "";
  const passage = element("span", { class: `passage ${kind.style}` },
    element("small", {}, `${kind.name}${judged}.${mark.passage ? " The article says:" : ""}`), mark.passage);
  const show = (shown) => {
    passage.hidden = !shown;
    sign.setAttribute("aria-expanded", shown);
  };
  const sign = element("button", {
    type: "button", class: `sign ${kind.style}`, title: kind.note, "aria-label": `${kind.name}${judged}: passage`,
    click: () => show(passage.hidden),
  }, kind.sign ?? value.toFixed(2));
  show(isOpen || byId("passages").checked);
  return [sign, passage];
}

/** Marks may overlap, so the text is cut wherever one starts or ends. */
function markedText(text, marks) {
  const characters = Array.from(text);  // places count code points, as Python does
  const withStop = (mark) => {  // or an open passage would part it from its sentence
    let [start, end] = mark.place;
    while (mark.passage && /[.,;:!?)'"”’]/.test(characters[end] ?? "")) end += 1;
    return { ...mark, place: [start, end] };
  };
  const placed = marks.filter((mark) => Array.isArray(mark.place)).map(withStop);
  const first = placed.find((mark) => mark.kind.style === "contradicted");
  const cuts = [...new Set([0, characters.length, ...placed.flatMap((m) => m.place)])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).flatMap((end, index) => {
    const piece = characters.slice(cuts[index], end).join("");
    const over = placed.filter(({ place }) => place[0] < end && end <= place[1]);
    const look = { class: over.map((m) => m.kind.style).join(" "), title: over.map((m) => m.kind.name).join(", ") };
    const ending = over.filter(({ place }) => place[1] === end).map((m) => signAndPassage(m, m === first));
    return [over.length ? element("mark", look, piece) : piece, ...ending.map(([sign]) => sign), ...ending.map(([, passage]) => passage)];
  });
  const unplaced = marks.filter((mark) => !Array.isArray(mark.place)).map((mark) =>
    element("p", {}, element("small", {}, "Judged in this form:"),
      element("mark", { class: mark.kind.style }, mark.place), signAndPassage(mark)));
  return element("div", { class: "prose" }, pieces, unplaced);
}

function summaryCard(system, row) {
  const values = data.columns.map((column, index) =>
    `${column.title} ${system.values[row][index].toFixed(column.decimals)}`);
  const text = system.summaries?.[row];
  const facts = [...(text ? [counted(system.words[row], "word")] : []), ...values];
  return element("section", {},
    element("h4", {}, system.name || "Summary"),
    element("small", {}, facts.map((fact) => fact.replaceAll(" ", "\u00a0").replaceAll("-", "\u2011")).join(" · ")),
    system.warned[row].size && element("small", { class: "warned" }, `[! ${[...system.warned[row]].join(", ")}]`),
    text ? markedText(text, system.marks[row].filter((mark) => !mark.kind.off))
      : element("p", { class: "soft" }, text === "" ? "Empty or unusable." : "This result was stored without its texts."));
}

function referenceCard(references) {
  return references.length && element("section", { class: "reference" }, references.flatMap((text, index) => [
    element("h4", {}, references.length > 1 ? `Reference ${index + 1}` : "Reference"),
    element("small", {}, counted(wordsIn(text), "word")),
    element("p", { class: "prose" }, text),
  ]));
}

function drawOpened() {
  const row = state.open;
  byId("opened").hidden = row === undefined;
  if (row === undefined) return;
  const [dataset, number, id] = data.examples[row];
  const systems = new Set([...chosen(), ...(byId("everyone").checked ? data.systems : [])]);
  const references = (data.references?.[row] ?? []).filter(Boolean);
  byId("opened-title").replaceChildren(visible(`${dataset} ${number}`), element("span", { class: "soft" }, id !== `${number}` && id));
  byId("texts").replaceChildren(...[...[...systems].map((s) => summaryCard(s, row)), referenceCard(references)].filter(Boolean));
  byId("previous").setAttribute("aria-disabled", row === state.rows[0]);
  byId("next").setAttribute("aria-disabled", row === state.rows.at(-1));
}

// ---- Events

function open(row) {
  state.open = row;
  state.page = Math.max(Math.floor(state.rows.indexOf(row) / PAGE), 0);
  drawRows();
  drawOpened();
}

function step(by) {
  const index = Math.min(Math.max(state.rows.indexOf(state.open) + by, 0), state.rows.length - 1);
  open(state.rows[index]);
}

function turn(by) {
  const first = state.rows[(state.page + by) * PAGE];
  if (first !== undefined) open(first);
}

/** Filter and sort again. Unless `fromTop`, the opened example stays open if it still passes. */
function refresh(fromTop) {
  const query = byId("search").value.trim().toLowerCase();
  state.rows = everyRow.filter((row) => passesWarning(row) && passesSlice(row) && (!query || holds(row, query)));
  const values = state.sort ? everyRow.map(valuesOf(state.sort)) : everyRow;
  state.rows.sort((a, b) => (values[a] - values[b]) * (state.descending ? -1 : 1));
  drawHead();
  open(!fromTop && state.rows.includes(state.open) ? state.open : state.rows[0]);
}

function setUp() {
  const options = () => data.systems.map((system, value) => element("option", { value }, system.name));
  const several = data.systems.length > 1;
  byId("system").append(...options());
  byId("rival").append(element("option", { value: "" }, "None"), ...options());
  // The data begin with the baseline, or else with the leader.
  if (several) [byId("system").value, byId("rival").value] = [1, 0];
  byId("system").parentElement.hidden = byId("rival").parentElement.hidden = !several;
  byId("everyone").parentElement.hidden = !several;
  byId("passages").parentElement.hidden = !data.passages.some(Boolean);
  byId("kinds").append(...kinds.map((kind) => {
    const change = (event) => {
      kind.off = !event.target.checked;
      drawOpened();
    };
    return element("label", { title: kind.note },
      element("input", { type: "checkbox", checked: kind.off ? null : "", change }), " ",
      element("mark", { class: kind.style }, kind.name),
      kind.sign && element("span", { class: `sign ${kind.style}`, "aria-hidden": true }, kind.sign));
  }));

  for (const id of ["system", "rival"]) {
    byId(id).addEventListener("change", () => {
      if (byId("system").value === byId("rival").value) byId("rival").value = "";
      refresh(false);
    });
  }
  for (const id of ["search", "warning", "slice"]) byId(id).addEventListener("input", () => refresh(true));
  for (const id of ["passages", "everyone"]) byId(id).addEventListener("change", drawOpened);
  const moves = { previous: () => step(-1), next: () => step(1), earlier: () => turn(-1), later: () => turn(1) };
  for (const [id, move] of Object.entries(moves)) byId(id).addEventListener("click", move);
  byId("examples").tBodies[0].addEventListener("keydown", (event) => {
    const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -PAGE, PageDown: PAGE, Home: -Infinity, End: Infinity }[event.key];
    if (!by) return;
    event.preventDefault();
    step(by);
    byId("examples").querySelector("[aria-current] button").focus();
  });
  byId("opened").addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.shiftKey || event.metaKey) return;
    step(by);
    byId("opened-title").focus({ preventScroll: true });
  });
  refresh(true);
}

setUp();
