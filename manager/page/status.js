// Draws /status.json once a second. Text from the home goes only into text nodes.
'use strict';

const kSecondsKept = 300;
const kMostTables = 200;
const samples = [];  // of {seconds, groups: Map of name to {lag, operations, rate}}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
const show = (id, ...children) => document.getElementById(id).replaceChildren(...children);

const count = (number) => number.toLocaleString('en', {maximumFractionDigits: number < 10 ? 2 : 0});
const megabytes = (bytes) => `${count(bytes / 2 ** 20)} MB`;
const shorten = (text) => (text.length > 17 ? `${text.slice(0, 16)}…` : text);

function databaseNode(group, role) {
  const parts = group.database.split('/');
  const retained = group.retained_bytes;
  return {key: `${role} ${group.database}`, name: parts.at(-1) || role, title: group.database, style: 'store',
          lines: [group.database.split(':')[0], retained === undefined ? role : `keeps ${megabytes(retained)}`]};
}

function trailNode(status, name, isElsewhere) {
  return {key: `trail ${isElsewhere} ${name}`, name: name.split('/').at(-1), title: name, style: 'store',
          lines: ['trail', isElsewhere ? 'in another home' : megabytes(status.trail_bytes[name] ?? 0)]};
}

// Each group leads from what it reads to what it writes.
function findEdges(status) {
  const written = status.groups.flatMap((group) => group.outputs).filter((each) => !each.is_remote);
  const isElsewhere = (trail) =>
    trail.is_remote && (!(trail.name in status.trail_bytes) || written.some((each) => each.name === trail.name));
  return status.groups.flatMap((group) => {
    const kind = group.is_pump ? 'pump' : group.type.toLowerCase();
    const node = {key: `group ${group.name}`, name: group.name, title: group.message, style: group.status,
                  lines: [`${kind}, ${group.status.toLowerCase()}`, `lag ${count(group.lag_seconds)} s`]};
    const from = kind === 'extract' ? databaseNode(group, 'source') : trailNode(status, group.input, false);
    const to = kind === 'replicat' ? [databaseNode(group, 'target')]
                                   : group.outputs.map((each) => trailNode(status, each.name, isElsewhere(each)));
    return [[from, node], ...to.map((each) => [node, each])];
  });
}

function drawPipeline(status) {
  const [width, height, across, down] = [148, 62, 180, 76];
  const edges = findEdges(status);
  const nodes = new Map(edges.flat().map((node) => [node.key, {...node, column: 0}]));
  const links = edges.map((edge) => edge.map((node) => nodes.get(node.key)));
  for (let round = 0; round < 8; ++round) {
    for (const [from, to] of links) to.column = Math.max(to.column, from.column + 1);
  }
  const filled = [];
  for (const node of nodes.values()) {
    filled[node.column] = (filled[node.column] ?? 0) + 1;
    Object.assign(node, {x: 2 + node.column * across, y: 2 + (filled[node.column] - 1) * down});
  }
  const arrows = links.map(([from, to]) => svg('path', {
    class: 'edge', d: `M${from.x + width} ${from.y + height / 2} L${to.x - 8} ${to.y + height / 2} h7 m-6 -4 l6 4 l-6 4`}));
  const boxes = [...nodes.values()].map((node) => svg(
    'g', {class: `node ${node.style}`, transform: `translate(${node.x} ${node.y})`}, svg('title', {}, node.title),
    svg('rect', {width, height, rx: node.style === 'store' ? 20 : 5}),
    svg('text', {class: 'name', x: width / 2, y: 20}, shorten(node.name)),
    ...node.lines.map((line, i) => svg('text', {x: width / 2, y: 37 + 15 * i}, line))));
  const size = [Math.max(filled.length, 7) * across - 28, Math.max(1, ...filled.flat()) * down - 10];
  show('pipeline', nodes.size === 0 ? 'This home has no groups yet.'
                                    : svg('svg', {viewBox: `0 0 ${size.join(' ')}`, role: 'img'}, ...arrows, ...boxes));
}

function drawMessages(status) {
  show('messages', ...status.groups.filter((group) => group.message).map((group) => {
    const load = /^Loading: .* ([\d,]+) of about ([\d,]+)/.exec(group.message);
    const [value, max] = (load ?? []).slice(1).map((digits) => digits.replaceAll(',', ''));
    return html('p', {class: group.status === 'ABENDED' ? 'ERROR' : ''}, load ? html('progress', {value, max}) : '',
                `${group.name}: ${group.message}`);
  }));
}

function remember(status) {
  const last = samples.at(-1);
  const groups = new Map(status.groups.map((group) => {
    const operations = group.tables.reduce((sum, table) => sum + table.operations, 0);
    // A process that has been restarted counts from zero.
    const gained = Math.max(0, operations - (last?.groups.get(group.name)?.operations ?? operations));
    return [group.name, {lag: group.lag_seconds, operations, rate: last ? gained / (status.seconds - last.seconds) : 0}];
  }));
  samples.push({seconds: status.seconds, groups});
  while (samples[0].seconds < status.seconds - kSecondsKept) samples.shift();
}

function drawPlot(measure) {
  const [left, right, top, bottom] = [56, 596, 8, 128];
  const latest = samples.at(-1);
  const span = Math.max(30, latest.seconds - samples[0].seconds);
  const peak = samples.flatMap((each) => [...each.groups.values()]).reduce((most, each) => Math.max(most, each[measure]), 0.01);
  const unit = 10 ** Math.floor(Math.log10(peak));
  const ceiling = Math.ceil(peak / unit / 2) * unit * 2;
  const y = (value) => bottom - (bottom - top) * value / ceiling;
  const grid = [0, ceiling / 2, ceiling].flatMap((value) => [
    svg('path', {class: 'grid', d: `M${left} ${y(value)} H${right}`}),
    svg('text', {class: 'quiet', x: left - 6, y: y(value) + 4, 'text-anchor': 'end'}, count(value))]);
  const names = [...latest.groups.keys()];
  const lines = names.map((name, i) => svg('polyline', {
    class: `series colour${i % 5}`,
    points: samples.filter((each) => each.groups.has(name)).map((each) =>
      `${right - (right - left) * (latest.seconds - each.seconds) / span},${y(each.groups.get(name)[measure])}`).join(' ')}));
  show(measure,
       svg('svg', {viewBox: '0 0 600 150', role: 'img'}, ...grid, ...lines,
           svg('text', {class: 'quiet', x: left, y: 145}, `${Math.round(span)} s ago`),
           svg('text', {class: 'quiet', x: right, y: 145, 'text-anchor': 'end'}, 'now')),
       html('p', {}, ...names.flatMap((name, i) => [
         html('span', {class: `legend colour${i % 5}`}, `● ${name} ${count(latest.groups.get(name)[measure])}`), ' '])));
}

function drawTables(status) {
  const kinds = ['inserts', 'updates', 'deletes', 'conflicts', 'discards'];
  const tables = status.groups.flatMap((group) => group.tables.map((table) => ({...table, group: group.name})));
  const busiest = new Set([...tables].sort((a, b) => b.operations - a.operations).slice(0, kMostTables));
  show('tables',
       html('tr', {}, html('th', {}, 'group'), html('th', {}, 'table'), ...kinds.map((kind) => html('th', {class: 'number'}, kind))),
       ...tables.filter((table) => busiest.has(table)).map((table) => html(
         'tr', {}, html('td', {}, table.group),
         html('td', {}, table.source === table.target ? table.source : `${table.source} → ${table.target}`),
         ...kinds.map((kind) => html('td', {class: 'number'}, count(table[kind]))))),
       tables.length > kMostTables ? html('caption', {}, `The busiest ${kMostTables} of ${count(tables.length)}`) : '');
}

function drawEvents(status) {
  show('events', ...status.events.map((event) => html(
    'tr', {}, html('td', {class: 'quiet'}, event.time), html('td', {class: event.severity}, event.severity),
    html('td', {}, event.from), html('td', {}, event.text))),
       status.events.length === 0 ? html('tr', {}, html('td', {}, 'None.')) : '');
}

function setHealth(style, text) {
  document.getElementById('health').className = style;
  show('health', text);
}

async function refresh() {
  let status;
  try {
    status = await (await fetch('status.json', {signal: AbortSignal.timeout(15000)})).json();
  } catch {
    setHealth('ERROR', 'The manager does not answer');
    return;
  } finally {
    setTimeout(refresh, 1000);
  }
  const running = status.groups.filter((group) => group.status === 'RUNNING').length;
  setHealth(running === status.groups.length ? 'RUNNING' : 'WARNING', `${running} of ${status.groups.length} groups running`);
  show('home', `${status.home} on ${status.host}`);
  remember(status);
  for (const draw of [drawPipeline, drawMessages, drawTables, drawEvents]) draw(status);
  for (const measure of ['lag', 'rate']) drawPlot(measure);
}

refresh();
