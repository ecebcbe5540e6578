// Users' text only ever becomes a text node.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const list = document.getElementById("list");
const words = {error: "FAIL", warning: "WARN", waived: "WAIVED"};
const pageSize = 12;
const filter = {levels: new Set(Object.keys(words)), text: "", cell: null};

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function few(names) {
  return names.length <= 4 ? names.join(", ") : `${names.slice(0, 3).join(", ")} and ${names.length - 3} more`;
}

function pane(caption, rows) {
  const lines = element("pre", "", ...rows);
  lines.tabIndex = 0;
  return element("div", "", element("p", "hint", caption), lines);
}

function evidence(issue) {
  const classOf = line => line.startsWith("- ") ? "error" : line.startsWith("+ ") ? "ok" : "";
  const golden = issue.golden && issue.golden + (issue.golden_line ? `:${issue.golden_line}` : "");
  return pane(golden || "Evidence", issue.details.map(line => element("span", classOf(line), line || " ")));
}

function source(issue) {
  const {first, lines} = data.sources[issue.excerpt];
  const width = String(first + lines.length).length;
  return pane(`${issue.file}:${issue.line}`, lines.map((text, i) =>
    element("span", first + i === issue.line ? "warning" : "", element("i", "", String(first + i).padStart(width) + "  "), text)));
}

/** The blocks of a split function, on the lines from `from` to `to` of its profile. */
function bar(issue, from, to, caption) {
  const track = element("div", "bar");
  track.setAttribute("role", "img");
  track.setAttribute("aria-label", `${caption}: blocks begin at lines ${issue.profile_lines.join(", ")}`);
  issue.profile_lines.forEach((start, i) => {
    const block = element("span", "");
    block.style.left = `${100 * (start - from) / (to - from + 1)}%`;
    block.style.width = `${100 * (issue.profile_ends[i] - start + 1) / (to - from + 1)}%`;
    block.title = `lines ${start} to ${issue.profile_ends[i]}`;
    track.append(block);
  });
  return element("div", "", track, element("p", "hint ends", ...[`line ${from}`, caption, `line ${to}`].map(text => element("span", "", text))));
}

function body(issue) {
  const parts = [];
  if (issue.profile_ends) {
    parts.push(bar(issue, 1, issue.profile_length, issue.profile ?? "the whole profile, which was not kept"),
               bar(issue, issue.profile_lines[0], issue.profile_ends.at(-1), "from its first block to its last"));
  }
  const panes = [];
  if (issue.details) panes.push(evidence(issue));
  if (issue.excerpt) panes.push(source(issue));
  parts.push(element("div", "panes", ...panes));
  if (issue.file && !issue.excerpt) parts.push(element("p", "hint", issue.file + (issue.line ? `:${issue.line}` : "")));
  if (issue.waiver) parts.push(element("p", "", element("b", "", "Waived: "), issue.waiver));
  if (issue.advice) parts.push(element("p", "", issue.advice));
  if (issue.trailer) parts.push(element("p", "", element("code", "", issue.trailer)));
  if (issue.reproduce) parts.push(element("p", "hint", "Reproduce: ", element("code", "", issue.reproduce)));
  return element("div", "", ...parts);
}

function card(issue, open) {
  const place = [issue.program ?? issue.profile, few(issue.measurements), few(issue.settings), issue.count > 1 && `${issue.count} times`].filter(Boolean);
  const details = element("details", "", element("summary", "",
    element("span", `level ${issue.level}`, words[issue.level]), " ", element("b", "", issue.check), " ", issue.message, " ",
    element("span", "hint", place.join(" · "))), body(issue));
  details.open = open;
  return details;
}

function passes(issue) {
  const {cell, levels, text} = filter;
  if (!levels.has(issue.level)) return false;
  if (cell && ((issue.program ?? cell.program) !== cell.program || (issue.settings.length && !issue.settings.includes(cell.setting)))) return false;
  return !text || [issue.check, issue.message, issue.program, issue.profile, issue.file, ...issue.measurements, ...issue.settings].join(" ").toLowerCase().includes(text);
}

function showPage(issues, start) {
  const end = start + Math.max(pageSize, start);
  const cards = issues.slice(start, end).map((issue, i) => card(issue, start + i < 10 && (issue.level === "error" || issues.length <= 3)));
  list.append(...cards);
  if (end < issues.length) {
    const more = element("button", "", `Show more (${issues.length - end} left)`);
    more.onclick = () => {
      more.remove();
      showPage(issues, end)[0].firstChild.focus();
    };
    list.append(more);
  }
  return cards;
}

function show() {
  const issues = data.issues.filter(passes);
  const count = some => some.reduce((sum, issue) => sum + issue.count, 0);
  const where = filter.cell ? `, for ${filter.cell.program} under ${filter.cell.setting}; choose the cell again to see all` : "";
  document.getElementById("status").textContent = data.issues.length === 0 ? "There are none." :
    `${issues.length} of ${data.issues.length} distinct faults${where || `; findings: ${count(issues)}`}.`;
  list.replaceChildren();
  showPage(issues, 0);
}

function addFilters() {
  const search = element("input", "");
  Object.assign(search, {type: "search", placeholder: "Function, program, check", ariaLabel: "Search the findings"});
  search.oninput = () => {
    filter.text = search.value.toLowerCase();
    show();
  };
  const boxes = Object.keys(words).filter(level => data.issues.some(issue => issue.level === level)).map(level => {
    const box = Object.assign(element("input", ""), {type: "checkbox", checked: true});
    box.onchange = () => {
      filter.levels[box.checked ? "add" : "delete"](level);
      show();
    };
    return element("label", "", box, " ", level);
  });
  document.getElementById("filters").append(search, ...boxes);
}

/** The grid is one stop for the tab key, however many cells it has. */
function driveGrid(grid) {
  const rows = grid.tBodies[0].rows;
  let current = grid.querySelector("td.error") ?? rows[0].cells[1];
  current.tabIndex = 0;
  const move = cell => {
    current.removeAttribute("tabindex");
    current = cell;
    cell.tabIndex = 0;
    cell.focus();
  };
  const choose = () => {
    const chosen = grid.querySelector("[aria-current]");
    chosen?.removeAttribute("aria-current");
    if (chosen !== current) current.setAttribute("aria-current", "true");
    filter.cell = chosen === current ? null :
      {program: data.programs[current.parentNode.sectionRowIndex], setting: data.settings[current.cellIndex - 1]};
    show();
  };
  grid.onclick = event => {
    const cell = event.target.closest("tbody td");
    if (!cell) return;
    move(cell);
    choose();
  };
  grid.onkeydown = event => {
    const step = {ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0]}[event.key];
    if (step) {
      const cell = rows[current.parentNode.sectionRowIndex + step[0]]?.cells[current.cellIndex + step[1]];
      if (cell?.tagName === "TD") move(cell);
    } else if (event.key === "Enter" || event.key === " ") {
      choose();
    } else {
      return;
    }
    event.preventDefault();
  };
}

if (data.issues.length > 0) addFilters();
if (data.programs) driveGrid(document.getElementById("grid"));
show();
