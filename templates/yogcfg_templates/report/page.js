"use strict";
// Adds the filter to a page that is whole without it, and fills in an item when it is opened.
// A set of workspaces is a BigInt, in which bit n stands for the row whose `data-place` is n.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const among = (items) => items.reduce((total, item) => total | item.among, 0n);
const figure = new Intl.NumberFormat("en").format;
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

function link(text, id) {
  return Object.assign(document.createElement("a"), { textContent: text, href: `#${id}` });
}

// What the page holds

const [words, urgent, reading, bar] = [byId("words"), byId("urgent"), byId("reading"), all(".bar")[0]];
const totals = all("header [data-state]");
const notices = all("section > .notice[data-in]");
const help = reading.textContent;
const states = new Map(Object.entries(JSON.parse(byId("data").dataset.states)));
const sets = byId("data").dataset.sets.split(" ").map((packed) => {
  const [first, bits] = packed.split(":");
  return BigInt(`0x${bits}`) << BigInt(first);
});
const unknown = sets[byId("data").dataset.unknown];

const SUMS = "[data-count], [data-if], [data-unless], [data-roles-of]";

// These lists are for a reader without the script. Ours are made on opening, to fit the filter.
for (const list of all("details [data-who]")) list.replaceChildren();

const sections = new Map(all("section").map((element) => {
  const items = all(".part > details", element).map((element) => ({
    ...factOf(element),
    is: element.dataset.is?.split(" ") ?? [],
    facts: all("[data-in]", element).map(factOf),
    sums: all(SUMS, element),
  }));
  for (const item of items) readText(item);
  const parts = Map.groupBy(items, (item) => item.element.parentElement);
  const count = bar.querySelector(`[href="#${element.id}"] span`);
  const own = element.dataset.states?.split(" ") ?? []; // the states that an item has by itself
  return [element.id, { items, parts, count, own, none: element.querySelector(".none") }];
}));

function factOf(element) {
  const { in: set, kind, role, roles, tool, as: entry = "" } = element.dataset;
  const forRoles = role === undefined ? roles && JSON.parse(roles) : [role];
  const texts = { text: entry.toLowerCase(), written: "" }; // a tool's name is sought in its own case
  return { element, among: sets[set], kinds: kind?.split(" ") ?? [], role, roles: forRoles, tool, ...texts };
}

// Words belong to the fact that they stand in, and so to its workspaces. A sum has none of its own.
function readText(item) {
  const owners = new Map([item, ...item.facts].map((each) => [each.element, each]));
  const walker = document.createTreeWalker(item.element, NodeFilter.SHOW_TEXT);
  const isPlain = !item.facts.length && !item.sums.length;
  while (walker.nextNode()) {
    const { data, parentElement } = walker.currentNode;
    if (parentElement.hash?.startsWith("#w-")) continue; // a row does not match by its relatives
    const owner = isPlain ? item : owners.get(parentElement.closest(`[data-in], .hint, ${SUMS}`));
    if (owner) owner.text += ` ${data.toLowerCase()}`;
    if (owner === item) item.written += ` ${data}`;
  }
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
  const { aliases, server } = tool.element.dataset;
  tool.names = [tool.tool, ...(aliases?.split(" ") ?? [])];
  tool.server = server;
  tool.shortNames = server ? [tool.tool.slice(`mcp__${server}__`.length)] : [];
  tool.holders = tool.facts.filter(({ kinds }) => kinds.includes("holder"));
}
const roles = sections.get("roles").items;
const servers = sections.get("servers").items;
for (const item of servers) item.server = item.element.dataset.server;
const serverNames = [...servers, ...tools].flatMap(({ server }) => server ?? []);
const everyone = among(rows);
const rowsWhere = (test) => among(rows.filter(test));

function members(set) {
  return [...set.toString(2)].reverse().flatMap((bit, place) => (bit === "1" ? [rowAt[place]] : []));
}

const size = (set) => set.toString(2).split("1").length - 1;
const brief = (set) => (set && !(set & (set - 1n)) ? members(set)[0].name : counted(size(set), "workspace"));

// Reading the filter

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// Those of `names` that a name or glob stands for. Case is ignored only if nothing else matches.
function named(pattern, names) {
  const source = `^${escaped(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`;
  const [exact, loose] = ["s", "si"].map((flags) => new RegExp(source, flags));
  const found = names.filter((name) => exact.test(name));
  return new Set(found.length ? found : names.filter((name) => loose.test(name)));
}

// By a whole name if one fits as it is typed, and else also by the name that a server gives it.
function toolsNamed(pattern) {
  const inGrants = pattern.replace(/[^\w*?-]/g, "_"); // as they spell a server's `run.query`
  const by = (key) => {
    const names = named(key === "shortNames" || pattern.startsWith("mcp__") ? inGrants : pattern, tools.flatMap((tool) => tool[key]));
    return tools.filter((tool) => tool[key].some((name) => names.has(name)));
  };
  const isWhole = tools.some((tool) => tool.names.includes(pattern));
  return isWhole ? by("names") : [...new Set([...by("names"), ...by("shortNames")])];
}

// What a word without a prefix stands for. Quotes make it text.
function kindOf(word) {
  const names = rows.map((row) => row.name);
  const isGlob = /[*?]/.test(word);
  if (states.has(word.toLowerCase())) return "state";
  if (tools.some((tool) => tool.names.includes(word))) return "tool";
  if (names.includes(word)) return "name";
  if (!isGlob && named(word, serverNames).size) return "server";
  if (toolsNamed(word).length) return "tool";
  if (roles.some(({ role }) => role === word)) return "role";
  if (isGlob && named(word, names).size) return "workspace";
  return names.some((name) => name.toLowerCase().includes(word.toLowerCase())) ? "name" : "text";
}

function parse(typed) {
  for (const { textContent, dataset } of totals) {
    const phrase = escaped(textContent.replace(/^\S+ (with )?/, ""));
    typed = typed.replace(new RegExp(`(?<!\\S)(?:[\\d,]+ )?(?:with )?${phrase}(?!\\S)`, "i"), dataset.state);
  }
  const query = { states: [], texts: [], inNames: [], tools: null, servers: null, roles: null, names: null };
  const add = (kind, found) => (query[kind] = new Set([...(query[kind] ?? []), ...found]));
  for (const [, prefix, quoted, bare] of typed.matchAll(/(?:(tool|server|role|workspace):)?(?:"([^"]*)"?|(\S+))/g)) {
    const word = quoted ?? bare;
    const kind = prefix ?? (bare ? kindOf(word) : "text");
    if (kind === "role") add("roles", named(word, roles.map((item) => item.role)));
    else if (kind === "workspace") add("names", named(word, rows.map((row) => row.name)));
    else if (kind === "state") query.states.push(states.get(word.toLowerCase()));
    else if (kind === "tool") add("tools", toolsNamed(word));
    else if (kind === "name") query.inNames.push(word);
    else if (kind === "server") {
      const found = named(word, serverNames);
      add("servers", found);
      add("tools", tools.filter(({ server }) => found.has(server)));
    } else if (word) query.texts.push(word.toLowerCase());
  }
  return query;
}

// Choosing what stays

const nameHas = (word) => rowsWhere((row) => row.name.toLowerCase().includes(word.toLowerCase()));
const inStates = (words) => words.reduce((left, word) => left & rowsWhere((row) => row.is.includes(word)), everyone);

// The items that have a word, each with the workspaces that it is said of: all, unless only facts say it.
function saying(word) {
  const found = new Map();
  for (const { items } of sections.values()) {
    for (const item of items) {
      if (item.text.includes(word)) found.set(item, everyone);
      else if (item.facts.length) found.set(item, among(item.facts.filter(({ text }) => text.includes(word))));
    }
  }
  return found;
}

function select(query) {
  let chosen = query.inNames.reduce((left, word) => left & nameHas(word), everyone);
  if (urgent.checked) chosen &= inStates(["attention"]);
  if (query.names) chosen &= rowsWhere((row) => query.names.has(row.name));
  if (query.roles) chosen &= among(roles.filter(({ role }) => query.roles.has(role))) | unknown;
  const scope = chosen & inStates(query.states);
  const texts = query.texts.map((word) => ({ word, inName: nameHas(word), said: saying(word) }));

  const toolNames = query.tools && new Set([...query.tools].map(({ tool }) => tool));
  const hasRole = ({ roles }) => !query.roles || !roles || roles.some((role) => query.roles.has(role));
  const admits = (fact) => hasRole(fact) && (!toolNames || fact.tool === undefined || toolNames.has(fact.tool));
  const grants = (query.tools ? [...query.tools].flatMap((tool) => tool.holders) : roles).filter(hasRole);
  const asksForGrants = query.tools || query.roles;
  const holding = new Map([...Map.groupBy(grants, ({ role }) => role)].map(([role, lines]) => [role, among(lines)]));

  let matched = asksForGrants ? scope & among(grants) : scope;
  for (const { inName, said } of texts) {
    let found = inName;
    for (const [item, set] of said) found |= set !== everyone ? set : item.holders ? among(item.holders) : item.among;
    matched &= found;
  }

  const spelt = [...(query.tools ?? [])].flatMap((tool) => tool.names).map(escaped);
  const mention = new RegExp(`(?<![\\w-])(?:${spelt.join("|") || "(?!)"})(?![\\w-])`);
  const theirServers = new Set([...(query.tools ?? [])].flatMap(({ server }) => server ?? []));
  const isOfTools = (item) =>
    query.servers?.has(item.server) || (item.is.includes("damaged") && theirServers.has(item.server)) ||
    mention.test(item.written) || item.facts.some(({ tool }) => toolNames.has(tool));

  // The items of a section that stay, each with the workspaces that it is to speak of.
  function kept({ items, own }) {
    // An item may have a state that its workspace lacks, as an earlier handoff that is stale does.
    const [its, theirs] = [true, false].map((is) => query.states.filter((state) => own.includes(state) === is));
    const start = its.length ? chosen & inStates(theirs) : scope;
    const within = (item) => texts.reduce((left, { inName, said }) => left & (inName | (said.get(item) ?? 0n)), start);

    function stays(item, wanted) {
      if (!wanted) return false;
      if (items === roles) return item.among & (holding.get(item.role) ?? 0n) & wanted;
      if (items === tools) {
        if (query.tools) return query.tools.has(item) && (wanted & (query.tools.size > 1 ? item.among : everyone));
        if (query.roles || !texts.length) {
          const holders = item.holders.filter(hasRole);
          return among(holders) & wanted || (wanted === everyone && !query.roles);
        }
      } else if (!its.every((state) => item.is.includes(state)) || !hasRole(item) || (query.tools && !isOfTools(item))) {
        return false;
      }
      return wanted === everyone || item.among & wanted;
    }
    return new Map(items.map((item) => [item, within(item)]).filter((pair) => stays(...pair)));
  }

  const namesOne = query.names || query.inNames.length || texts.length;
  return {
    query, scope, matched, admits, kept,
    // Whoever asks about a grant must also see the workspaces that may have it unseen.
    doubtful: asksForGrants ? unknown & scope : 0n,
    // Whoever looks for a workspace by name also sees its children.
    sought: namesOne ? texts.reduce((left, { inName }) => left & inName, matched) : 0n,
  };
}

// Showing it

let selection;

function filter() {
  selection = select(parse(words.value));
  const target = byId(location.hash.slice(1))?.closest(".part > details");
  for (const section of sections.values()) {
    const { items, parts, count, none } = section;
    const kept = items === rows ? new Map(members(selection.matched).map((row) => [row, everyone])) : selection.kept(section);
    const shown = items === rows ? withRelatives([...kept.keys()], target) : kept;
    section.kept = kept;
    // An item that is there only because a link leads to it is shown whole.
    for (const item of items) item.wanted = kept.get(item);
    for (const [part, own] of parts) showPart(part, own, (item) => shown.has(item) || item.element === target);
    const total = figure(items.length);
    count.textContent = kept.size < items.length ? `${figure(kept.size)} of ${total}` : total;
    none?.toggleAttribute("hidden", shown.size > 0 || !items.length);
  }
  for (const element of notices) {
    element.hidden = !(sets[element.dataset.in] & selection.scope);
    listWorkspaces({ element, wanted: selection.scope });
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
  for (const item of left) {
    sumUp(item);
    if (item.element.open) listWorkspaces(item);
  }
}

// Hides the facts that the filter excludes, and has each count and tag speak of the rest.
function sumUp(item) {
  if (!item.facts.length && !item.sums.length) return;
  const wanted = item.wanted ?? everyone;
  const admits = item.wanted === undefined ? () => true : selection.admits;
  let isChanged = false;
  for (const fact of [item, ...item.facts]) {
    const left = fact === item || admits(fact) ? fact.among & wanted : 0n;
    isChanged ||= left !== (fact.left ?? fact.among);
    fact.left = left;
  }
  if (!isChanged) return;
  for (const fact of item.facts) fact.element.toggleAttribute("hidden", !fact.left && fact.among !== 0n);
  item.owners ??= item.sums.map(({ parentElement }) => {
    const element = parentElement.closest("[data-in]");
    const owner = [item, ...item.facts].find((each) => each.element === element);
    return { owner, facts: item.facts.filter((fact) => element.contains(fact.element)) };
  });
  item.sums.forEach((sum, index) => {
    const { owner, facts } = item.owners[index];
    const of = (kind) => facts.filter((fact) => fact.left && fact.kinds.includes(kind));
    const { count, rolesOf, if: needs, unless, least = 1 } = sum.dataset;
    if (count !== undefined) {
      write(sum, brief(count ? of(count).reduce((set, { left }) => set | left, 0n) : owner.left));
    } else if (rolesOf) {
      write(sum, [...new Set(of(rolesOf).map(({ role }) => role))].join(", "));
    } else {
      const [needed, barred] = [needs, unless].map((kinds) => (kinds ? kinds.split(" ").map(of) : []));
      sum.toggleAttribute("hidden", needed.some(({ length }) => length < least) || barred.some(({ length }) => length));
    }
  });
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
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
  const { query, matched, doubtful } = selection;
  reading.replaceChildren(counted(size(matched), "workspace"));
  if (doubtful) reading.append(`, and perhaps ${size(doubtful)} unreadable,`);
  if (query.tools) {
    const which = asked.length === 1 ? `the tool ${asked[0].tool}` : `any of ${counted(asked.length, "tool")}`;
    reading.append(" with ", link(which, "grants"));
    if (query.servers?.size === 1) reading.append(" of ", link(`the server ${[...query.servers][0]}`, "servers"));
  } else {
    reading.append(size(matched) === 1 ? " matches" : " match");
  }
  if (query.states.includes("stale")) {
    const holding = [...sections.get("handoffs").kept].reduce((set, [item, wanted]) => set | (item.among & wanted), 0n);
    const others = size(holding & ~inStates(["stale"]));
    if (others) reading.append(", and ", link(`${figure(others)} more with an earlier handoff that is stale`, "handoffs"));
  }
  if (query.inNames.length) reading.append(", by name. Quotes search all text");
}

function listWorkspaces(item) {
  const wanted = item.wanted ?? everyone;
  for (const list of all("[data-who]", item.element)) {
    const set = sets[list.dataset.who];
    if (list.listed === (set & wanted)) continue;
    list.listed = set & wanted;
    const others = size(set & ~wanted);
    list.replaceChildren(...members(set & wanted).flatMap((row) => [link(row.name, row.element.id), " "]));
    if (others || !set) list.append(set ? `(the filter hides ${figure(others)})` : "none");
  }
}

// A role that the page had no room to spell out is pieced together from the tools' holders.
function bodyOf(element) {
  const body = element.querySelector(".body");
  if (body?.classList.contains("unlisted")) {
    const { role, in: set } = element.dataset;
    const held = tools.flatMap(({ tool, holders }) =>
      holders.filter((each) => each.role === role && each.among & sets[set]).map(({ element }) => element.dataset.as ?? tool));
    body.textContent = held.sort().join(", ");
  }
  return body;
}

const only = (row) => `workspace:"${row.name.replaceAll('"', "?")}"`;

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
    filtersOnClick(more.appendChild(link(`Its ${id}`, id)), () => only(item), id);
  }
  for (const claims of item.name ? all("a[data-state]", item.element) : []) {
    filtersOnClick(claims, () => `${only(item)} ${claims.dataset.state}`, "claims");
  }
  item.element.append(more);
}

// The address holds the filter, so that a reload or a link brings it back

function remember(section = "") {
  const address = new URL(location);
  for (const [name, value] of [["q", words.value], ["attention", urgent.checked ? "1" : ""]]) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  address.hash = section;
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

// The filter and the place change in one step of the history, so that one Back undoes both.
function filtersOnClick(anchor, text, section) {
  anchor.addEventListener("click", (event) => {
    event.preventDefault();
    history.pushState(null, "", location);
    [words.value, urgent.checked] = [text(), false];
    remember(section);
    filter();
    if (section) byId(section).scrollIntoView();
  });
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
for (const total of totals) filtersOnClick(total, () => (words.value === total.dataset.state ? "" : total.dataset.state));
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
