// SPDX-License-Identifier: MIT
// The script of the page from `mica analyze --html`. Names reach the page only as text nodes or
// on the canvas. Times are nanoseconds.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { report, texts } = data;

// As enum span_kind and enum edge_kind.
const KINDS = ["call", "wait", "failed", "kernel", "transfer"];
const SUBMISSION = 0;
const EVENT = 1;

const AXIS_HEIGHT = 22, HEADING_HEIGHT = 22, LANE_HEIGHT = 34, BLOCK_HEIGHT = 20;
const SHORTEST_VIEW = 200;
const MOST_ARROWS = 300;
const FIRST_ROWS = 15;

const count = (number) => number.toLocaleString("en-US");

function duration(ns) {
  if (ns === null) return "unknown";
  const [unit, size] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, s]) => ns >= s) ?? ["ns", 1];
  const value = ns / size;
  return `${value.toFixed(size === 1 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${unit}`;
}

// With as many digits as tell apart two instants that are `step` apart.
function instant(ns, step) {
  const [unit, size] = view.to >= 1e9 ? ["s", 1e9] : view.to >= 1e6 ? ["ms", 1e6] : ["µs", 1e3];
  return `${(ns / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9)))} ${unit}`;
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The first index at which `holds` is true, given that it stays true from there.
function search(items, holds, low = 0) {
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Sort spans, and give each the latest end so far, by which those in view are found.
function index(spans) {
  let reach = 0;
  spans.sort((a, b) => a.start - b.start || b.end - a.end);
  for (const span of spans) span.reach = reach = Math.max(reach, span.end);
}

// ---- The model

const lanes = data.lanes.map((lane) => {
  const blocks = [];
  for (let i = 0, start = 0; i < lane.blocks.length; i += 9) {
    const [step, length, busy, members, sequence, kind, name, site, detail] = lane.blocks.slice(i, i + 9);
    start += step;
    blocks.push({ start, end: start + length, busy: members > 1 ? busy : length, members, sequence,
                  kind, name, site, detail });
  }
  return { ...lane, blocks, marks: [] };
});

const marks = data.marks.map((occurrences, finding) =>
  occurrences.map(([lane, start, end, sequence, queue, idleStart, idle]) => {
    const mark = { finding, lane, start, end, sequence, idle, idleStart };
    lanes[lane].marks.push({ start, end, mark });
    if (queue >= 0) lanes[queue].marks.push({ start: idleStart, end: idleStart + idle, mark });
    return mark;
  }).sort((a, b) => a.start - b.start));

const edges = data.edges.map(([kind, from, to, fromTime, length]) => ({
  kind, from, to, fromTime, toTime: fromTime + length,
  start: fromTime + Math.min(length, 0), end: fromTime + Math.max(length, 0),
}));
index(edges);

const rows = [];
let totalHeight = AXIS_HEIGHT;
for (const lane of lanes.filter((each) => each.blocks.length)
                        .sort((a, b) => a.group - b.group || a.queue - b.queue)) {
  index(lane.blocks);
  index(lane.marks);
  if (rows.at(-1)?.lane.group !== lane.group) {
    rows.push({ lane, isHeading: true, top: totalHeight });
    totalHeight += HEADING_HEIGHT;
  }
  lane.top = totalHeight;
  rows.push({ lane, top: totalHeight });
  totalHeight += LANE_HEIGHT;
}

const whole = { from: data.from, to: Math.max(data.to, data.from + SHORTEST_VIEW) };
const queues = lanes.filter((lane) => lane.queue && lane.blocks.length);
const view = { ...whole };
let chosen = null; // a mark

// ---- Drawing

const canvas = byId("lanes"), overview = byId("overview"), scroller = byId("scroller");
let colours, width, labelWidth, overviewImage, isDrawPending;

const plotWidth = () => width - labelWidth;
const xOf = (time, range = view) => labelWidth + (time - range.from) / (range.to - range.from) * plotWidth();
const timeAt = (x, range = view) => range.from + (x - labelWidth) / plotWidth() * (range.to - range.from);

function prepare(target, height) {
  target.width = Math.round(width * devicePixelRatio);
  target.height = Math.round(height * devicePixelRatio);
  const context = target.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

function fitted(context, text, room) {
  if (context.measureText(text).width <= room) return text;
  let length = Math.min(text.length, Math.floor(room / 5));
  while (length > 2 && context.measureText(text.slice(0, length) + "…").width > room) length--;
  return length > 2 ? text.slice(0, length) + "…" : "";
}

// Spans of at least two pixels go to `wide`. Of the rest, `narrow` gets one for each column of
// pixels, with the share of the column that they fill.
function eachVisible(spans, range, wide, narrow) {
  const pixel = (range.to - range.from) / plotWidth();
  let column = null;
  const flush = () => column && narrow(column.span, column.x, Math.min(1, column.busy / pixel));
  for (let i = search(spans, (s) => s.reach >= range.from); spans[i]?.start <= range.to; i++) {
    const span = spans[i], length = span.end - span.start;
    if (span.end < range.from) continue;
    const left = Math.max(labelWidth, xOf(span.start, range));
    if (length >= 2 * pixel) {
      wide(span, left, Math.min(width, xOf(span.end, range)) - left);
      continue;
    }
    if (column?.x !== Math.floor(left)) {
      flush();
      column = { x: Math.floor(left), span, busy: 0 };
    }
    column.busy += span.busy ?? length;
    if (length > column.span.end - column.span.start) column.span = span;
  }
  flush();
}

function drawBlocks(context, lane, top) {
  const y = top + (LANE_HEIGHT - BLOCK_HEIGHT) / 2;
  eachVisible(lane.blocks, view, (block, x, length) => {
    context.fillStyle = colours[KINDS[block.kind]];
    context.globalAlpha = 0.4 + 0.6 * Math.min(1, block.busy / (block.end - block.start));
    context.fillRect(x, y, length - (length > 4 ? 0.7 : 0), BLOCK_HEIGHT);
    context.globalAlpha = 1;
    if (length < 30) return;
    const label = texts[block.name] + (block.members > 1 ? ` and ${count(block.members - 1)} more` : "");
    context.fillStyle = KINDS[block.kind] === "failed" ? colours.card : colours.label;
    context.fillText(fitted(context, label, length - 8), x + 4, y + BLOCK_HEIGHT / 2 + 1);
  }, (block, x, share) => {
    context.fillStyle = colours[KINDS[block.kind]];
    context.globalAlpha = 0.55 + 0.45 * share;
    context.fillRect(x, y, 1, BLOCK_HEIGHT);
    context.globalAlpha = 1;
  });
}

// A redundant wait is underlined on its thread, and so is the gap that it leaves on its queue.
function drawMarks(context, lane, top) {
  const y = top + (LANE_HEIGHT - BLOCK_HEIGHT) / 2;
  const draw = ({ mark }, x, length) => {
    context.fillStyle = context.strokeStyle = colours.finding;
    context.fillRect(x, y + BLOCK_HEIGHT + 1, length, 3);
    if (mark === chosen) context.strokeRect(x, y - 1, length, BLOCK_HEIGHT + 2);
    if (!lane.queue || length < 2) return;
    context.globalAlpha = 0.16;
    context.fillRect(x, y, length, BLOCK_HEIGHT);
    context.globalAlpha = 1;
    const label = `idle ${duration(mark.idle)}`;
    if (context.measureText(label).width < length - 8) context.fillText(label, x + 4, y + BLOCK_HEIGHT / 2 + 1);
  };
  eachVisible(lane.marks, view, draw, (span, x) => draw(span, x, 1));
}

function drawEdges(context, scroll) {
  const visible = [];
  for (let i = search(edges, (e) => e.reach >= view.from); edges[i]?.start <= view.to; i++) {
    const edge = edges[i], ends = [edge.fromTime, edge.toTime];
    if (ends.some((time) => time >= view.from && time <= view.to)) visible.push(edge);
  }
  // Where there is no room for all, the dependencies between commands matter most.
  const shown = [visible, visible.filter((edge) => edge.kind === EVENT)]
    .find((some) => some.length <= (some === visible ? plotWidth() / 16 : MOST_ARROWS)) ?? [];
  context.strokeStyle = context.fillStyle = colours.edge;
  for (const edge of shown) {
    const from = lanes[edge.from].top, to = lanes[edge.to].top;
    if (from === undefined || to === undefined) continue;
    const side = Math.sign(to - from) * BLOCK_HEIGHT / 2, middle = LANE_HEIGHT / 2 - scroll;
    const [x0, y0] = [xOf(edge.fromTime), from + middle + (side || -BLOCK_HEIGHT / 2)];
    const [x1, y1] = [xOf(edge.toTime), to + middle - (side || BLOCK_HEIGHT / 2)];
    const bend = side ? (y0 + y1) / 2 : y0 - 8, back = side < 0 ? 5 : -5;
    context.globalAlpha = edge.kind === SUBMISSION ? 0.4 : 0.85;
    context.setLineDash(edge.kind === SUBMISSION ? [2, 2] : []);
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0, bend, x1, bend, x1, y1);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x1 - 3, y1 + back);
    context.lineTo(x1 + 3, y1 + back);
    context.fill();
  }
  context.globalAlpha = 1;
  context.setLineDash([]);
  return shown.length < visible.length;
}

function ticks() {
  const least = (view.to - view.from) / plotWidth() * 110, decade = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= least);
  const times = [];
  for (let i = Math.ceil(view.from / step); i * step <= view.to && times.length < 100; i++) times.push(i * step);
  return { step, times };
}

function drawLanes() {
  const height = scroller.clientHeight, scroll = scroller.scrollTop;
  const context = prepare(canvas, height), { step, times } = ticks();
  const visible = rows.filter((row) => row.top - scroll > -LANE_HEIGHT && row.top - scroll < height);

  context.fillStyle = colours.line;
  for (const time of times) context.fillRect(Math.floor(xOf(time)), 0, 1, height);
  for (const { lane, top, isHeading } of visible) {
    const y = top - scroll;
    context.fillStyle = isHeading ? colours.stripe : colours.line;
    if (isHeading) context.fillRect(0, y, width, HEADING_HEIGHT);
    else context.fillRect(0, y + LANE_HEIGHT - 1, width, 1);
    context.fillStyle = isHeading ? colours.muted : colours.text;
    context.fillText(isHeading ? lane.process : fitted(context, lane.name, labelWidth - 16), 6,
                     y + (isHeading ? HEADING_HEIGHT : LANE_HEIGHT) / 2 + 1);
  }

  context.save();
  context.beginPath();
  context.rect(labelWidth, 0, plotWidth(), height);
  context.clip();
  for (const { lane, top } of visible.filter((row) => !row.isHeading)) {
    drawBlocks(context, lane, top - scroll);
    drawMarks(context, lane, top - scroll);
  }
  const hidesEdges = byId("show-edges").checked && drawEdges(context, scroll);
  context.restore();

  context.fillStyle = colours.card;
  context.fillRect(0, 0, width, AXIS_HEIGHT);
  context.fillStyle = colours.muted;
  for (const time of times) {
    context.fillRect(Math.floor(xOf(time)), AXIS_HEIGHT - 8, 1, 8);
    context.fillText(instant(time, step), xOf(time) + 4, AXIS_HEIGHT / 2);
  }
  byId("range").textContent =
    `${hidesEdges ? "Zoom in for more dependencies. " : ""}Showing ${duration(view.to - view.from)}`;
}

function renderOverview() {
  overviewImage = document.createElement("canvas");
  const context = prepare(overviewImage, 30);
  context.fillStyle = colours.stripe;
  context.fillRect(labelWidth, 0, plotWidth(), 30);
  context.fillStyle = colours.muted;
  context.fillText("Whole trace", 6, 15);
  const bar = (colour, x, length, share) => {
    context.fillStyle = colour;
    context.fillRect(x, 24 - 20 * share - 1, length, 20 * share + 1);
  };
  for (const lane of queues)
    eachVisible(lane.blocks, whole,
                (block, x, length) => bar(colours[KINDS[block.kind]], x, length,
                                          Math.min(1, block.busy / (block.end - block.start))),
                (block, x, share) => bar(colours[KINDS[block.kind]], x, 1, share));
  context.fillStyle = colours.finding;
  for (const lane of lanes.filter((each) => !each.queue))
    eachVisible(lane.marks, whole, (_, x, length) => context.fillRect(x, 25, length, 3),
                (_, x) => context.fillRect(x, 25, 1, 3));
}

function drawOverview() {
  const context = prepare(overview, 30), left = xOf(view.from, whole);
  const length = Math.max(2, xOf(view.to, whole) - left);
  context.drawImage(overviewImage, 0, 0, width, 30);
  context.strokeStyle = context.fillStyle = colours.link;
  context.strokeRect(Math.min(left, width - 3) + 0.5, 0.5, length - 1, 29);
  context.globalAlpha = 0.12;
  context.fillRect(left, 0, length, 30);
}

function draw() {
  if (isDrawPending) return;
  isDrawPending = true;
  requestAnimationFrame(() => {
    isDrawPending = false;
    drawLanes();
    drawOverview();
  });
}

function layOut() {
  const style = getComputedStyle(document.documentElement);
  colours = Object.fromEntries(
    [...KINDS, "card", "stripe", "line", "text", "muted", "link", "finding", "edge", "label"]
      .map((name) => [name, style.getPropertyValue(`--${name}`)]));
  byId("spacer").style.height = `${totalHeight}px`;
  width = scroller.clientWidth;
  labelWidth = Math.min(170, width / 3);
  canvas.style.height = `${scroller.clientHeight}px`;
  overview.style.width = `${width}px`;
  renderOverview();
  drawLanes();
  drawOverview();
}

// ---- Moving about

function show(from, to) {
  const length = Math.min(Math.max(to - from, SHORTEST_VIEW), whole.to - whole.from);
  view.from = Math.min(Math.max((from + to - length) / 2, whole.from), whole.to - length);
  view.to = view.from + length;
  draw();
}

function showAround(from, to, margin) {
  show(from - (to - from) * margin, to + (to - from) * margin);
}

function zoom(factor, centre = (view.from + view.to) / 2) {
  factor = Math.max(factor, SHORTEST_VIEW / (view.to - view.from));
  show(centre - (centre - view.from) * factor, centre + (view.to - centre) * factor);
}

function pan(share) {
  const step = (view.to - view.from) * share;
  show(view.from + step, view.to + step);
}

function showWork() {
  if (!queues.length) return show(whole.from, whole.to);
  showAround(queues.reduce((time, lane) => Math.min(time, lane.blocks[0].start), Infinity),
             queues.reduce((time, lane) => Math.max(time, lane.blocks.at(-1).reach), 0), 0.03);
}

function choose(mark) {
  const all = marks[mark.finding], finding = report.findings[mark.finding];
  chosen = mark;
  showAround(Math.min(mark.start, mark.idle ? mark.idleStart : Infinity),
             Math.max(mark.end, mark.idleStart + mark.idle), 1);
  const top = lanes[mark.lane].top;
  if (top < scroller.scrollTop + AXIS_HEIGHT || top + 2 * LANE_HEIGHT > scroller.scrollTop + scroller.clientHeight)
    scroller.scrollTop = top - AXIS_HEIGHT - HEADING_HEIGHT;
  byId("stepper").hidden = false;
  byId("hint").style.visibility = "hidden";
  byId("position").textContent = `${finding.call}: ${count(all.indexOf(mark) + 1)} of ${count(all.length)}` +
    (all.length < finding.count ? ` shown, out of ${count(finding.count)}` : "");
  byId("findings").querySelectorAll("tbody tr")
    .forEach((row, i) => row.classList.toggle("chosen", i === mark.finding));
}

function step(by) {
  const all = marks[chosen.finding];
  choose(all.at((all.indexOf(chosen) + by) % all.length));
}

// A link to a finding goes to its costliest occurrence.
function followLink(hash) {
  const all = marks[/^#finding-(\d+)$/.exec(hash)?.[1] - 1];
  if (!all?.length) return false;
  choose(all.reduce((worst, mark) => (mark.idle > worst.idle ? mark : worst)));
  byId("timeline").scrollIntoView({ block: "nearest" });
  return true;
}

function spanAt(spans, x) {
  const [from, to] = [timeAt(x - 2), timeAt(x + 2)], time = timeAt(x);
  let found = null;
  for (let i = search(spans, (s) => s.reach >= from); spans[i]?.start <= to; i++) {
    const holds = spans[i].start <= time && time <= spans[i].end;
    if (holds || (spans[i].end >= from && !found)) found = spans[i];
  }
  return found;
}

function pointedAt(event) {
  const y = event.offsetY + scroller.scrollTop;
  const row = rows[search(rows, (each) => each.top > y) - 1];
  if (!row || row.isHeading || event.offsetX < labelWidth || event.offsetY < AXIS_HEIGHT) return {};
  return { lane: row.lane, block: spanAt(row.lane.blocks, event.offsetX),
           mark: spanAt(row.lane.marks, event.offsetX)?.mark };
}

function describe({ lane, block, mark }) {
  const lines = [];
  if (block?.members > 1)
    lines.push(`${count(block.members)} ${lane.queue ? "commands" : "calls"}, the longest ${texts[block.name]}`,
               `${duration(block.busy)} within ${duration(block.end - block.start)}`, texts[block.site]);
  else if (block)
    lines.push(texts[block.name], texts[block.detail],
               `${duration(block.busy)}, from ${instant(block.start, 10)}`,
               `${lane.queue ? "Submitted by call" : "Call"} ${count(block.sequence)}`, texts[block.site]);
  if (mark)
    lines.push(`${report.findings[mark.finding].message}: ${report.findings[mark.finding].call}` +
               (mark.idle ? `; device idle for ${duration(mark.idle)}` : ""));
  return lines.filter(Boolean);
}

function showTooltip(event) {
  const tooltip = byId("tooltip"), lines = describe(pointedAt(event));
  tooltip.hidden = !lines.length;
  tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight - 4)}px`;
}

function listen() {
  let drag = null;
  canvas.addEventListener("wheel", (event) => {
    if (event.offsetX < labelWidth) return;
    event.preventDefault();
    const pixels = event.deltaMode ? 16 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX * pixels / plotWidth());
    else zoom(Math.exp(event.deltaY * pixels / 300), timeAt(event.offsetX));
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => { drag = { x: event.clientX, travel: 0 }; });
  addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) return;
    pan((drag.x - event.clientX) / plotWidth());
    drag = { x: event.clientX, travel: drag.travel + Math.abs(drag.x - event.clientX) };
  });
  addEventListener("click", () => { drag = null; });
  canvas.addEventListener("click", (event) => {
    const { mark } = pointedAt(event);
    if (mark && !(drag?.travel > 3) && event.detail < 2) choose(mark);
  });
  canvas.addEventListener("dblclick", (event) => {
    const { block } = pointedAt(event);
    if (block) showAround(block.start, block.end, 0.5);
  });
  canvas.addEventListener("pointermove", showTooltip);
  canvas.addEventListener("pointerleave", () => { byId("tooltip").hidden = true; });
  canvas.addEventListener("keydown", (event) => {
    const action = { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2),
                     ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2) }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  for (const type of ["pointerdown", "pointermove"])
    overview.addEventListener(type, (event) => {
      const half = (view.to - view.from) / 2, centre = timeAt(event.offsetX, whole);
      if (event.buttons && !drag) show(centre - half, centre + half);
    });
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("zoom-work").onclick = showWork;
  byId("zoom-all").onclick = () => show(whole.from, whole.to);
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("show-edges").onchange = scroller.onscroll = draw;
  addEventListener("resize", layOut);
  addEventListener("hashchange", () => followLink(location.hash));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", layOut);
}

// ---- The tables

// A column is [heading, class, the cell's content for an item].
function addTable(id, items, columns, emptyText) {
  const section = byId(id);
  if (!items.length) return emptyText ? section.append(element("p", {}, emptyText)) : section.remove();
  const body = element("tbody");
  const more = element("button", {}, `Show all ${count(items.length)}`);
  const addRows = (end) => {
    for (let i = body.rows.length; i < Math.min(end, items.length); i++)
      body.append(element("tr", {}, ...columns.map(([, className, content]) =>
        element("td", { className }, ...[content(items[i], i)].flat()))));
    more.hidden = end >= items.length;
  };
  more.onclick = () => addRows(Infinity);
  section.append(element("table", {}, element("thead", {}, element("tr", {},
    ...columns.map(([heading, className]) => element("th", { className }, heading)))), body), more);
  addRows(FIRST_ROWS);
}

const small = (text) => element("small", {}, text);

function place({ file, line, module, offset, function: name }) {
  const path = file ?? module;
  if (!path) return name ?? "unknown";
  const where = file ? `:${line}` : `+0x${offset.toString(16)}`;
  return [element("span", { title: path }, path.split(/[\\/]/).at(-1) + where), small(name ?? "")];
}

const firstCall = (group) => [`call ${count(group.sequence)}`,
  small(`thread ${group.thread}${group.rank === null ? "" : `, rank ${group.rank}`}`)];

function findingLink(finding, i) {
  const name = (finding.busy_loop ? "Busy loop on " : "") + finding.call, href = `#finding-${i + 1}`;
  return [marks[i].length ? element("a", { href, onclick: () => { followLink(href); } }, name) : name,
          small(finding.before && finding.after ? `between ${finding.before} and ${finding.after}` : ""),
          ...finding.lacks_code ? [small("keep it if a kernel prints or uses a stored pointer: the file lacks the code")] : []];
}

function shareBar(usage) {
  const bar = element("div");
  bar.style.width = `${100 * usage.total_ns / (report.device_time[0].total_ns || 1)}%`;
  bar.style.background = `var(--${usage.kernel ? "kernel" : "transfer"})`;
  return bar;
}

function fillTables() {
  const origin = [["Where", "", place], ["First", "", firstCall]];
  const times = (heading) => [heading, "number", (item) => count(item.count)];
  const deviceTime = report.device_time.reduce((sum, usage) => sum + usage.total_ns, 0);
  addTable("findings", report.findings, [
    ["Call", "", findingLink], ...origin,
    ["Times", "number", (f) => [count(f.count), small(f.needed ? `keep ${count(f.needed)} more` : "")]],
    ["Device idle", "number bad", (f) => duration(f.idle_ns)],
    ["Saves up to", "number", (f) => duration(f.saving_ns)],
  ], "No needless waits found.");
  if (report.findings.length)
    byId("findings").append(element("p", {}, small(
      (report.findings.some((f) => f.needed) ? "“Keep” counts other waits from the same place, which may be needed. " : "") +
      "A trace does not show clocks: keep a wait by which the host times the device.")));
  addTable("kernels", report.device_time, [
    ["Kernel or command", "", (u) => u.name], ["", "share", shareBar],
    ["Share", "number", (u) => `${(100 * u.total_ns / (deviceTime || 1)).toFixed(1)}%`],
    ["Device time", "number", (u) => duration(u.timed ? u.total_ns : null)],
    ["Runs", "number", (u) => [count(u.count), small(u.timed < u.count ? `${count(u.timed)} timed` : "")]],
    ["Mean", "number", (u) => duration(u.timed ? u.total_ns / u.timed : null)],
    ["Longest", "number", (u) => duration(u.longest_ns)],
  ], "No commands ran.");
  addTable("leaks", report.leaks, [["Created by", "", (leak) => leak.call], ...origin, times("Objects")]);
  addTable("failures", report.failed_calls,
           [["Call", "", (call) => [call.call, small(call.error)]], ...origin, times("Times")]);
}

function fillHeader() {
  const total = (field) => report.findings.reduce((sum, finding) => sum + finding[field], 0);
  const bad = report.findings.length ? "bad" : "";
  document.title = `${data.title} - mica analyze`;
  byId("title").textContent = data.title;
  for (const [name, value, className = ""] of [
    ["Duration", duration(report.duration_ns)], ["Calls", count(report.calls)],
    ["Commands", count(report.commands)], ["Threads", count(report.threads)], ["Queues", count(report.queues)],
    ["Redundant waits", count(total("count")), bad], ["Idle at them", duration(total("idle_ns")), bad],
  ])
    byId("summary").append(element("div", { className }, element("dt", {}, name), element("dd", {}, value)));
  for (const note of report.notes) byId("notes").append(element("p", { className: "note" }, note));
  for (const [colour, name] of Object.entries({ call: "Call", wait: "Host waits", kernel: "Kernel",
                                                transfer: "Transfer", failed: "Failed", finding: "Redundant" })) {
    const swatch = element("i");
    swatch.style.background = `var(--${colour})`;
    byId("legend").append(element("li", {}, swatch, name));
  }
  byId("coarse").hidden = !data.grain && data.edgeStride === 1;
  byId("coarse").textContent = "This trace is large, so " +
    (data.grain ? `neighbours within ${duration(data.grain)} are merged and ` : "") +
    "only some dependencies are drawn. For full detail, make a page of a part with --from and --to.";
}

fillHeader();
fillTables();
layOut();
listen();
if (!followLink(location.hash)) showWork();
