"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const find = (selector) => document.querySelector(selector);
const panes = { source: find("#source .rows"), ir: find("#ir .rows"), assembly: find("#assembly .rows") };

// The function on show, the top of the plot, and for each pane the lines of IR that each row stands for.
let shown, ceiling, links;
// The lines of IR from which some assembly comes.
let coded;

function append(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

function listFunctions() {
  const headings = report.functions.find((it) => it.figures)?.figures.map(([heading]) => heading) ?? [""];
  for (const heading of ["function", ...headings]) append(find("thead tr"), "th", heading);
  const kernelsFirst = report.functions.toSorted((one, other) => !one.figures - !other.figures);
  for (const func of kernelsFirst) {
    const row = append(find("tbody"), "tr");
    const name = report.files.length > 1 ? `${func.file}: ${func.name}` : func.name;
    append(row, "td", name).title = name;
    for (const [, figure] of func.figures ?? []) append(row, "td", figure);
    if (!func.figures) append(row, "td", "called, and counted in its kernels").colSpan = headings.length;
    row.tabIndex = 0;
    row.onclick = () => show(func, row);
    row.onkeydown = (event) => event.key === "Enter" && row.click();
  }
}

function show(func, row) {
  find("[aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  shown = func;
  links = {
    source: func.source.map(() => []),
    ir: func.ir.map((_, index) => [index]),
    assembly: func.assembly.map(([, line]) => (line === null ? [] : [line])),
  };
  func.ir.forEach(([, , source], index) => links.source[source]?.push(index));
  coded = new Set(links.assembly.flat());
  fill("source", func.source);
  fill("ir", func.ir);
  fill("assembly", func.assembly.map(([text]) => [null, text]));
  find("#source").hidden = func.source.length === 0;
  plot();
  pickPoint(func.pressure.findIndex(([live]) => live[0] === peak(0)));
}

// A row from which no code comes is faint.
function fill(name, rows) {
  const fragment = document.createDocumentFragment();
  rows.forEach(([number, text], index) => {
    const row = append(fragment, "div", text);
    if (number !== null) row.dataset.number = number;
    row.classList.toggle("unlinked", !links[name][index].some((line) => coded.has(line)));
  });
  panes[name].replaceChildren(fragment);
  panes[name].scrollTo(0, 0);
}

const peaks = new WeakMap();

function peak(kind) {
  const highest = (kind) => shown.pressure.reduce((most, [live]) => Math.max(most, live[kind]), 0);
  if (!peaks.has(shown)) peaks.set(shown, [highest(0), highest(1)]);
  return peaks.get(shown)[kind];
}

function plot() {
  ceiling = 8 * Math.ceil((1.1 * Math.max(peak(0), peak(1), 1)) / 8);
  find("svg").setAttribute("viewBox", `0 0 ${Math.max(shown.pressure.length, 1)} ${ceiling}`);
  find("#scale").textContent = ceiling;
  [".first", ".second"].forEach((series, kind) => {
    const steps = shown.pressure.map(([live]) => `V${ceiling - live[kind]}h1`).join("");
    find(`path${series}`).setAttribute("d", `M0 ${ceiling}${steps}V${ceiling}`);
    find(`span${series}`).textContent = `━ ${report.series[kind]}: up to ${peak(kind)}`;
  });
}

// Marks all that belongs to these lines of IR, and scrolls to it in every pane but the one that was clicked.
function highlight(lines, clicked) {
  const wanted = new Set(lines);
  for (const [name, pane] of Object.entries(panes)) {
    const marks = links[name].map((own) => own.some((line) => wanted.has(line)));
    Array.from(pane.children).forEach((row, index) => row.classList.toggle("linked", marks[index]));
    if (name !== clicked) reveal(pane, marks.indexOf(true));
  }
  const bars = shown.pressure.map(([, line], point) => (wanted.has(line) ? `M${point} 0h1V${ceiling}h-1z` : ""));
  find("#marks").setAttribute("d", bars.join(""));
}

function reveal(pane, index) {
  const row = pane.children[index];
  if (row) pane.scrollTop = row.offsetTop - pane.clientHeight / 3;
}

// Takes the first point from `first` on whose line has assembly. A wait that was merged with another has none.
function pickPoint(first) {
  const point = shown.pressure.findIndex(([, line], index) => index >= first && coded.has(line));
  if (point < 0) return;
  const line = shown.pressure[point][1];
  highlight([line]);
  // A line may have code in several places, in the same order in the plot as in the assembly.
  const positions = (items) => items.flatMap((item, index) => (item[1] === line ? [index] : []));
  const [points, rows] = [positions(shown.pressure), positions(shown.assembly)];
  reveal(panes.assembly, rows[Math.floor((points.indexOf(point) * rows.length) / points.length)]);
  describePoint(point);
}

function describePoint(point) {
  if (!shown?.pressure[point]) return;
  const [first, second] = shown.pressure[point][0];
  find("#cursor").setAttribute("d", `M${point + 0.5} 0V${ceiling}`);
  find("output").textContent = `${first} and ${second} at instruction ${point + 1} of ${shown.pressure.length}`;
}

function pointUnder(event) {
  const { left, width } = find("svg").getBoundingClientRect();
  return Math.floor(((event.clientX - left) / width) * shown.pressure.length);
}

const inputs = report.files.length > 1 ? `${report.files.length} files` : report.files[0];
document.title = find("h1").textContent = `${inputs} for ${report.target}`;
find("#notes").textContent = report.notes.join(" ") || "There are no kernels.";
find("#assembly h2").textContent = report.code;
listFunctions();
find("tbody tr")?.click();

for (const [name, pane] of Object.entries(panes)) {
  pane.onclick = (event) => highlight(links[name][Array.from(pane.children).indexOf(event.target)] ?? [], name);
}
find("#plot").onclick = (event) => shown && pickPoint(pointUnder(event));
find("#plot").onmousemove = (event) => shown && describePoint(pointUnder(event));
