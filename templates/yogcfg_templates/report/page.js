"use strict";
// Adds the filter to a page that is whole without it, and fills in an item when it is opened.
// A set of workspaces is a BigInt, in which bit n stands for the row whose `data-place` is n.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const among = (items) => items.reduce((total, item) => total | item.among, 0n);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function link(text, id) {
  return Object.assign(document.createElement("a"), { textContent: text, href: `#${id}` });
}

// What the page holds

const [words, urgent, reading, bar] = [byId("words"), byId("urgent"), byId("reading"), all(".bar")[0]];
const totals = all("header [data-state]");
const help = reading.textContent;
const states = new Map(Object.entries(JSON.parse(byId("data").dataset.states)));
const sets = byId("data").dataset.sets.split(" ").map((packed) => {
  const [first, bits] = packed.split(":");
  return BigInt(`0x${bits}`) << BigInt(first);
});
const unknown = sets[byId("data").dataset.unknown];

// These lists are for a reader without the script. Ours are made on opening, to fit the filter.
for (const list of all("details [data-who]")) list.replaceChildren();

const sections = new Map(all("section").map((element) => {
  const items = all(".part > details", element).map((element) => ({
    element,
    among: sets[element.dataset.in],
    text: wording(element),
    is: element.dataset.is?.split(" ") ?? [],
  }));
  const parts = Map.groupBy(items, (item) => item.element.parentElement);
  const count = bar.querySelector(`[href="#${element.id}"] span`);
  return [element.id, { items, parts, count, none: element.querySelector(".none") }];
}));

function wording(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const parts = [];
  while (walker.nextNode()) parts.push(walker.currentNode.data);
  return parts.join(" ").toLowerCase();
}

const rows = sections.get("workspaces").items;
const rowAt = [];
for (const row of rows) {
  rowAt[row.element.dataset.place] = row;
  row.name = row.element.querySelector("b").textContent;
  row.parent = rowAt[row.element.dataset.parent];
}
const tools = sections.get("grants").items;
for (const tool of tools) {
  const { tool: name, aliases } = tool.element.dataset;
  tool.names = [name, ...(aliases?.split(" ") ?? [])];
  tool.holders = all("[data-role]", tool.element).map(({ dataset }) => ({
    role: dataset.role,
    name: dataset.as ?? name,
    among: sets[dataset.in],
  }));
}
const roles = sections.get("roles").items;
for (const item of roles) item.role = item.element.dataset.role;
const everyone = among(rows);
const rowsWhere = (test) => among(rows.filter(test));

function members(set) {
  return [...set.toString(2)].reverse().flatMap((bit, place) => (bit === "1" ? [rowAt[place]] : []));
}

// Reading the filter

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// Those of `names` that a name or glob stands for. Case is ignored only if nothing else matches.
function named(pattern, names) {
  const source = `^${escaped(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`;
  const [exact, loose] = ["s", "si"].map((flags) => new RegExp(source, flags));
  const found = names.filter((name) => exact.test(name));
  return new Set(found.length ? found : names.filter((name) => loose.test(name)));
}

function toolsNamed(pattern) {
  const names = named(pattern, tools.flatMap((tool) => tool.names));
  return tools.filter((tool) => tool.names.some((name) => names.has(name)));
}

// What a word without a prefix stands for. Quotes make it text.
function kindOf(word) {
  if (states.has(word.toLowerCase())) return "state";
  if (tools.some((tool) => tool.names.includes(word))) return "tool";
  if (rows.some((row) => row.name === word)) return "text";
  if (toolsNamed(word).length) return "tool";
  return /[*?]/.test(word) && named(word, rows.map((row) => row.name)).size ? "workspace" : "text";
}

function parse(typed) {
  for (const { textContent, dataset } of totals) {
    const phrase = escaped(textContent.replace(/^\S+ (with )?/, ""));
    typed = typed.replace(new RegExp(`(?<!\\S)(?:[\\d,]+ )?(?:with )?${phrase}(?!\\S)`, "i"), dataset.state);
  }
  const query = { states: [], texts: [], tools: null, roles: null, names: null };
  const add = (kind, found) => (query[kind] = new Set([...(query[kind] ?? []), ...found]));
  for (const [, prefix, quoted, bare] of typed.matchAll(/(?:(tool|role|workspace):)?(?:"([^"]*)"?|(\S+))/g)) {
    const word = quoted ?? bare;
    const kind = prefix ?? (bare ? kindOf(word) : "text");
    if (kind === "role") add("roles", named(word, roles.map((item) => item.role)));
    else if (kind === "workspace") add("names", named(word, rows.map((row) => row.name)));
    else if (kind === "state") query.states.push(states.get(word.toLowerCase()));
    else if (kind === "tool") add("tools", toolsNamed(word));
    else if (word) query.texts.push(word.toLowerCase());
  }
  return query;
}

// Choosing what stays

function select(query) {
  let scope = everyone;
  for (const state of query.states) scope &= rowsWhere((row) => row.is.includes(state));
  if (urgent.checked) scope &= rowsWhere((row) => row.is.includes("attention"));
  if (query.names) scope &= rowsWhere((row) => query.names.has(row.name));
  const texts = query.texts.map((word) => ({
    word,
    inName: rowsWhere((row) => row.name.toLowerCase().includes(word)),
  }));

  // A word that is not in an item's text has to be in the name of one of its workspaces.
  const within = (item) =>
    texts.reduce((left, { word, inName }) => (item.text.includes(word) ? left : left & inName), scope);
  const fits = (item, set = item.among) => within(item) === everyone || (set & within(item)) !== 0n;
  const hasRole = ({ role }) => !query.roles || query.roles.has(role);
  const grants = query.tools ? [...query.tools].flatMap((tool) => tool.holders) : roles;
  const granting = Map.groupBy(grants.filter(hasRole), ({ role }) => role);
  const asksForGrants = query.tools || query.roles;

  let matched = asksForGrants ? scope & among(grants.filter(hasRole)) : scope;
  for (const { word, inName } of texts) {
    matched &= inName | among(sections.get("drift").items.filter(({ text }) => text.includes(word)));
  }

  const spelt = [...(query.tools ?? [])].flatMap((tool) => tool.names).map(escaped);
  const mention = new RegExp(`(?<![\\w-])(?:${spelt.join("|") || "(?!)"})(?![\\w-])`, "i");

  function kept({ items }) {
    if (items === tools) {
      return [...(query.tools ?? tools)].filter((tool) => {
        const holders = tool.holders.filter(hasRole);
        return (holders.length || !query.roles) && fits(tool, among(holders));
      });
    }
    if (items === roles) {
      const holding = new Map([...granting].map(([role, lines]) => [role, among(lines)]));
      return roles.filter((item) => item.among & (holding.get(item.role) ?? 0n) & within(item));
    }
    // Of a stale workspace's handoffs, for example, only the stale ones.
    const own = query.states.filter((state) => items.some((item) => item.is.includes(state)));
    return items.filter((item) =>
      own.every((state) => item.is.includes(state)) && (!query.tools || mention.test(item.text)) && fits(item));
  }

  return {
    query, matched, within, hasRole, kept,
    // Whoever asks about a grant must also see the workspaces that may have it unseen.
    doubtful: asksForGrants ? unknown & scope : 0n,
    // Whoever looks for a workspace by name also sees its children.
    sought: query.names || texts.length ? texts.reduce((left, { inName }) => left & inName, matched) : 0n,
  };
}

// Showing it

let selection;

function filter() {
  selection = select(parse(words.value));
  const target = byId(location.hash.slice(1))?.closest(".part > details");
  for (const section of sections.values()) {
    const { items, parts, count, none } = section;
    const kept = items === rows ? members(selection.matched) : selection.kept(section);
    const shown = items === rows ? withRelatives(kept, target) : new Set(kept);
    for (const [part, own] of parts) showPart(part, own, (item) => shown.has(item) || item.element === target);
    const total = items.length.toLocaleString("en");
    count.textContent = kept.length < items.length ? `${kept.length.toLocaleString("en")} of ${total}` : total;
    none?.toggleAttribute("hidden", shown.size > 0 || !items.length);
  }
  const asked = [...(selection.query.tools ?? [])];
  if (asked.length <= 3) for (const tool of asked) tool.element.open = true;
  document.documentElement.classList.toggle("filtered", Boolean(words.value || urgent.checked));
  explain(asked);
}

function showPart(part, items, stays) {
  const left = items.filter(stays);
  part.toggleAttribute("hidden", !left.length);
  if (!left.length) return;
  part.style.containIntrinsicBlockSize = `auto ${2 * left.length}rem`; // until it is drawn
  for (const item of items) item.element.toggleAttribute("hidden", !stays(item));
  for (const item of left) if (item.element.open) listWorkspaces(item);
}

// The rows that match, and in grey those that the tree needs in order to stay true.
function withRelatives(matching, target) {
  const found = new Set([...matching, ...members(selection.doubtful)]);
  const sought = new Set(members(selection.sought));
  const shown = new Set();
  for (const row of rows) {
    if (!found.has(row) && !sought.has(row.parent) && row.element !== target) continue;
    for (let above = row; above && !shown.has(above); above = above.parent) shown.add(above);
  }
  for (const row of shown) row.element.classList.toggle("context", !found.has(row));
  return shown;
}

function explain(asked) {
  if (!words.value.trim() && !urgent.checked) return reading.replaceChildren(help);
  const [matching, doubtful] = [selection.matched, selection.doubtful].map((set) => members(set).length);
  reading.replaceChildren(counted(matching, "workspace"));
  if (doubtful) reading.append(`, and perhaps ${doubtful} unreadable,`);
  if (selection.query.tools) {
    const which = asked.length === 1 ? `the tool ${asked[0].names[0]}` : `any of ${counted(asked.length, "tool")}`;
    reading.append(" with ", link(which, "grants"));
  } else {
    reading.append(matching === 1 ? " matches" : " match");
  }
}

function listWorkspaces(item) {
  const wanted = selection.within(item);
  for (const line of all("[data-role]", item.element)) {
    line.hidden = !selection.hasRole(line.dataset) || !(sets[line.dataset.in] & wanted);
  }
  for (const list of all("[data-who]", item.element)) {
    const set = sets[list.dataset.who];
    if (list.listed === (set & wanted)) continue;
    list.listed = set & wanted;
    const others = members(set & ~wanted).length;
    list.replaceChildren(...members(set & wanted).flatMap((row) => [link(row.name, row.element.id), " "]));
    if (others || !set) list.append(set ? `(the filter hides ${others.toLocaleString("en")})` : "none");
  }
}

// A role that the page had no room to spell out is pieced together from the tools' holders.
function bodyOf(element) {
  const body = element.querySelector(".body");
  if (body?.classList.contains("unlisted")) {
    const { role, in: set } = element.dataset;
    const held = tools.flatMap((tool) => tool.holders).filter((each) => each.role === role && each.among & sets[set]);
    body.textContent = held.map(({ name }) => name).sort().join(", ");
  }
  return body;
}

function fillIn(item) {
  listWorkspaces(item);
  if (item.isFilled) return;
  item.isFilled = true;
  bodyOf(item.element);
  for (const shared of all("a.shared", item.element)) {
    shared.parentElement.append(bodyOf(byId(shared.hash.slice(1))).cloneNode(true));
  }
  const more = Object.assign(document.createElement("p"), { className: "more" });
  more.append(link("Link to this", item.element.id));
  for (const id of item.name ? ["grants", "servers", "handoffs", "claims"] : []) {
    if (!sections.get(id).items.some((other) => other.among & item.among)) continue;
    const only = more.appendChild(link(`Its ${id}`, id));
    only.addEventListener("click", () => setFilter(`workspace:"${item.name.replaceAll('"', "?")}"`));
  }
  item.element.append(more);
}

// The address holds the filter, so that a reload or a link brings it back

function remember() {
  const address = new URL(location);
  for (const [name, value] of [["q", words.value], ["attention", urgent.checked ? "1" : ""]]) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  address.hash = "";
  history.replaceState(null, "", address);
}

function recall() {
  const parameters = new URLSearchParams(location.search);
  words.value = parameters.get("q") ?? "";
  urgent.checked = parameters.has("attention");
  filter();
  const target = byId(location.hash.slice(1))?.closest(".part > details");
  if (target) target.open = true;
  return target;
}

function setFilter(text) {
  history.pushState(null, "", location); // so that Back undoes it
  [words.value, urgent.checked] = [text, false];
  remember();
  filter();
}

// What was being read stays where it is. If it goes, its section starts there.
function filterInPlace() {
  const { top, bottom } = bar.getBoundingClientRect();
  const below = document.elementFromPoint(innerWidth / 2, bottom + 1);
  const read = top < 1 && (below?.closest(".part > details") ?? below?.closest("section"));
  const before = read && read.getBoundingClientRect().top;
  remember();
  filter();
  if (!read) return;
  if (read.closest("[hidden]")) scrollBy(0, read.closest("section").getBoundingClientRect().top - bottom);
  else scrollBy(0, read.getBoundingClientRect().top - before);
}

for (const { items } of sections.values()) {
  for (const item of items) item.element.addEventListener("toggle", () => item.element.open && fillIn(item));
}
for (const total of totals) {
  total.addEventListener("click", (event) => {
    event.preventDefault();
    setFilter(words.value === total.dataset.state ? "" : total.dataset.state);
  });
}
words.addEventListener("input", filterInPlace);
urgent.addEventListener("input", filterInPlace);
addEventListener("popstate", recall);
addEventListener("hashchange", () => recall()?.scrollIntoView());
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== words && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    words.focus({ preventScroll: true });
  }
});
document.documentElement.classList.add("scripted");
all("search")[0].hidden = false;
recall()?.scrollIntoView();
