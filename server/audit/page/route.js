// What the address's fragment shows, and where the focus and the history go.
const VIEWS = {
  tickets: { list: ticketList, pane: byId("story"), draw: drawStory, empty: "There is no ticket to tell of." },
  sessions: {
    list: sessionList,
    pane: byId("session"),
    draw: drawSession,
    empty: "There is no session to tell of. Hooks record new ones, and journal import --sessions brings past ones.",
  },
  learnings: {
    list: learningList,
    pane: byId("learning"),
    draw: drawLearning,
    empty: "There is no learning yet. Agents write them with remember, and you with journal learnings add.",
  },
};
const SESSION_OF_AGENT = new Map(DATA.sessions.flatMap(({ session, agents }) => agents.map(({ id }) => [id, session])));
// Null while the stats show, which have no list.
let view = null;
// Whether the arrow keys made this entry of the history, so that they may move it on.
let arrowed = false;

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

// The id itself, else those that start so, as the commands take them.
function named(ids, start) {
  if (ids.includes(start)) return [start];
  return start ? [...new Set(ids)].filter((id) => id.toLowerCase().startsWith(start.toLowerCase())) : [];
}

function drawMissing(kind, start, candidates) {
  if (candidates.length) {
    const links = paged(html("ul"), candidates, (id) => html("li", "", link(kind, id, "id", id)));
    return [html("h2", "", `Several ${kind}s have an id that starts with ${start}`), links];
  }
  const command = kind === "ticket" || kind === "session" ? "why" : "show";
  // Releases have linked to items by their place on a page, which names nothing here.
  const ask = kind !== "item" && drawCommand(command, start);
  return [
    html("h2", "clamp", `This page has no ${kind} ${start}`),
    html("p", "quiet", "It may lie outside the page's filters or its size, or be in another journal."),
    kind === "ticket" && LEARNINGS.size && html("p", "", named([...LEARNINGS.keys()], start).slice(0, 1).flatMap((id) => ["It has the learning ", learningLink(id), "."])),
    ask,
  ];
}

function firstOf(name) {
  const { list, draw, empty } = VIEWS[name];
  const [first] = list.matching;
  if (first) return [name, list.idOf(first), draw(first)];
  return [name, null, [html("p", "quiet", list.rows.length ? `No ${list.kind} matches the filters.` : empty)]];
}

// The view, the id to mark in its list, and what its pane shows.
function resolved(fragment) {
  const [, kind, rest] = fragment.match(/^#([a-z]+)\/(.*)$/s) ?? [];
  if (!fragment) return firstOf(TICKETS.size || !SESSIONS.size ? "tickets" : "sessions");
  if (fragment === "#stats") return ["stats"];
  if (Object.hasOwn(VIEWS, fragment.slice(1))) return firstOf(fragment.slice(1));
  if (!kind) return ["tickets", null, [html("h2", "clamp", `This page has nothing at ${decoded(fragment)}`)]];
  const start = decoded(rest);
  const agents = kind === "session" ? named([...SESSION_OF_AGENT.keys()], start) : [];
  const sessions = [...new Set(agents.map((id) => SESSION_OF_AGENT.get(id)))];
  if (sessions.length === 1) return ["sessions", sessions[0], drawSession(SESSIONS.get(sessions[0]))];
  if (sessions.length) return ["sessions", null, drawMissing(kind, start, sessions)];
  // A session of thoughts is an item, and its links have the same form as an agent session's.
  const ofKind = DATA.items.filter((item) => noun(item.kind) === kind);
  const ids = named(kind === "ticket" ? [...TICKETS.keys()] : ofKind.map((item) => item.id), start);
  // What nobody was shown is told only in the story that made it.
  const maker = !ids.length && DATA.tickets.find((ticket) => ticket.steps.some((step) => step.id === start));
  if (maker) return ["tickets", maker.ticket, drawStory(maker)];
  if (ids.length !== 1) return [Object.hasOwn(VIEWS, `${kind}s`) ? `${kind}s` : "tickets", null, drawMissing(kind, start, ids)];
  if (kind === "learning") return ["learnings", ids[0], drawLearning(LEARNINGS.get(ids[0]))];
  if (kind === "ticket") return ["tickets", ids[0], drawStory(TICKETS.get(ids[0]))];
  return ["tickets", null, drawItem(ofKind.filter((item) => item.id === ids[0]))];
}

function show() {
  const [name, id, parts] = resolved(location.hash);
  view = VIEWS[name] ?? null;
  byId("overview").hidden = name !== "tickets" && name !== "sessions";
  for (const each of [...Object.keys(VIEWS), "stats"]) {
    byId(`${each}-view`).hidden = each !== name;
    document.querySelector(`nav [href="#${each}"]`).setAttribute("aria-current", each === name);
  }
  if (!view) return;
  const back = html("button", "back", "↑ Back to the list");
  back.addEventListener("click", () => view.list.focus());
  view.pane.replaceChildren(back, ...parts.filter(Boolean));
  view.list.mark(id);
}

const isStacked = () => view.pane.offsetLeft === view.list.card.offsetLeft;

// Beside the pane, the list keeps the focus. Above it, the list is about to leave the screen.
function reveal() {
  if (isStacked() || !view.list.card.contains(document.activeElement)) view.pane.focus({ preventScroll: true });
  const { top } = view.pane.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) view.pane.scrollIntoView();
}

const pagedLists = () => (view ? [...view.pane.querySelectorAll("ul, ol"), view.list.list] : []);

// Each entry of the history keeps the filters that it was left with, and where the reader was.
function keepPlace() {
  const place = {
    filters: Object.values(VIEWS).map(({ list }) => list.chosen),
    lengths: pagedLists().map((list) => list.children.length),
    listTop: view?.list.list.scrollTop,
    top: scrollY,
  };
  history.replaceState(place, "");
}

function returnTo({ lengths, listTop, top }) {
  // Extending a list can add the lists inside its rows, so they are looked up afresh.
  lengths.forEach((length, place) => {
    const list = pagedLists()[place];
    while (list && list.children.length < length && extend(list));
  });
  if (view) view.list.list.scrollTop = listTop;
  scrollTo(0, top);
}

// The log knows a session by a digest of its client's id for it.
async function followClientsId() {
  const fragment = location.hash;
  const [, id] = fragment.match(/^#session\/(.+)$/s) ?? [];
  if (!id || view.list.current !== null || !crypto.subtle) return;
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(decoded(id))));
  const digest = [...bytes.slice(0, 8)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  if (SESSIONS.has(digest) && location.hash === fragment) location.replace(address("session", digest));
}

// On a narrow screen the overview lies between a tab and its list.
function revealList() {
  const { top } = view.list.card.getBoundingClientRect();
  if (isStacked() && top > innerHeight / 2) view.list.card.scrollIntoView();
}

function arrive() {
  const left = history.state;
  arrowed = false;
  Object.values(VIEWS).forEach(({ list }, place) => (list.chosen = left?.filters?.[place] ?? list.chosen));
  show();
  if (left?.lengths) returnTo(left);
  else if (location.hash.includes("/")) reveal();
  else if (view && location.hash) revealList();
  keepPlace();
  followClientsId();
}

function moveInList(event) {
  const next = view.list.reachedBy(event.key);
  if (!next) return;
  event.preventDefault();
  if (next.hash && next.hash !== location.hash) {
    if (!arrowed) keepPlace();
    history[arrowed ? "replaceState" : "pushState"](history.state, "", next.hash);
    arrowed = true;
    show();
    if (!isStacked()) reveal();
  }
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}

addEventListener("keydown", (event) => {
  if (!view || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && event.target !== view.list.search) {
    event.preventDefault();
    view.list.search.focus();
  } else {
    moveInList(event);
  }
});
addEventListener("click", (event) => {
  const clicked = event.target.closest("a");
  keepPlace();
  if (clicked?.matches(".skip")) {
    event.preventDefault();
    (view?.list.search ?? byId("stats-view")).focus();
  } else if (clicked?.hash === location.hash && clicked.hash.includes("/")) {
    arrowed = false;
    reveal(); // The address stays as it is, so no other event comes.
  } else if (clicked?.hash === location.hash && view) {
    revealList();
  }
});
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
addEventListener("input", () => {
  // The pane must not keep an item that the list has dropped.
  if (view.list.hidesCurrent) history.replaceState(history.state, "", `#${view.list.kind}s`);
  if (!location.hash.includes("/")) show();
  keepPlace();
});
// Browsers limit how often the history may be written, so that waits until scrolling has paused.
let scrolled = null;
addEventListener(
  "scroll",
  () => {
    const fragment = location.hash;
    clearTimeout(scrolled);
    scrolled = setTimeout(() => location.hash === fragment && keepPlace(), 200);
  },
  { capture: true },
);
history.scrollRestoration = "manual";
addEventListener("hashchange", arrive);
for (const { list } of Object.values(VIEWS)) list.draw();
arrive();
