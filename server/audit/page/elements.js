// Whatever comes from the log becomes a text node here. No script parses a string as markup.
const DATA = JSON.parse(document.getElementById("data").textContent);
const TICKETS = new Map(DATA.tickets.map((ticket) => [ticket.ticket, ticket]));
const SESSIONS = new Map(DATA.sessions.map((session) => [session.session, session]));
const LEARNINGS = new Map(DATA.learnings.map((each) => [DATA.items[each.place].id, { ...DATA.items[each.place], ...each }]));
const LABELS = new Map(Object.entries(DATA.titles).map(([kind, title]) => [`finding ${kind}`, title]));
const ACTIVE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

function inert(text) {
  const escape = (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replaceAll("\r\n", "\n").replace(ACTIVE, escape);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) {
    if (child) element.append(child instanceof Node ? child : inert(child));
  }
  return element;
}

function html(tag, classes, ...children) {
  return fill(document.createElement(tag), classes ? { class: classes } : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const address = (kind, id) => `#${kind}/${encodeURIComponent(id)}`;

function link(kind, id, classes, ...children) {
  return fill(html("a", classes), { href: address(kind, id) }, children);
}

// A short id, which is a link if the page has its subject.
const linker = (kind, onPage) => (id) => (onPage.has(id) ? link(kind, id, "id", id.slice(0, 8)) : html("span", "id", id.slice(0, 8)));
const ticketLink = linker("ticket", TICKETS);
const sessionLink = linker("session", SESSIONS);
const learningLink = linker("learning", LEARNINGS);

const TONES = new Map([["success", "good"], ["failure", "bad"], ["open", "info"], ["reverted", "warn"]]);
const badge = (text, tone = TONES.get(text) ?? "") => html("span", `badge ${tone}`, text);
const ending = (ticket) => (ticket.status === "closed" && ticket.outcome) || ticket.status;
// A reverted ticket counts as reverted alone, and still says how it had ended.
const endingBadges = (ticket) => [
  badge(ending(ticket)),
  ticket.status === "reverted" && badge(`was ${ticket.outcome ?? "open"}`, ""),
];
const joined = (parts) => parts.filter(Boolean).join(" · ");
const when = (ts) => `${ts.slice(0, 16).replace("T", " ")} UTC`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const countedRuns = (tickets, sessions) => [tickets && counted(tickets, "ticket"), sessions && counted(sessions, "session")].filter(Boolean).join(" and ");
const findingsBadge = ({ findings }) => findings.length && badge(counted(findings.length, "finding"), "warn");
// An item, with what has become of it for one ticket's or session's project and user.
const itemFor = (run, place) => ({ ...DATA.items[place], ...run.set_aside[place] });
const isWithdrawn = ({ standing }) => standing === "reverted" || standing === "forgotten";
const noun = (kind) => (kind === "node" || kind === "reasoning" ? "thought" : kind);

// Draws the next batch of a paged list, and leaves the focus where it is. False if it is whole.
function extend(list) {
  const more = list.querySelector(":scope > .more");
  more?.dispatchEvent(new Event("extend"));
  return Boolean(more);
}

// Fills a list a batch at a time, so that its length does not slow the page.
function paged(list, rows, draw, batch = 100, from = 0) {
  list.append(...rows.slice(from, from + batch).map((row, place) => draw(row, rows[from + place - 1])));
  const left = rows.length - from - batch;
  if (left > 0) {
    const more = html("li", "more", html("button", "", `Show more (${left} left)`));
    more.addEventListener("extend", () => {
      more.remove();
      paged(list, rows, draw, batch, from + batch);
    });
    more.firstChild.addEventListener("click", () => {
      const before = more.previousSibling;
      extend(list);
      const next = before.nextSibling;
      (next.querySelector("a") ?? fill(next, { tabindex: -1 }, [])).focus();
    });
    list.append(more);
  }
  return list;
}

// A command to copy. None is offered for an id that a shell would take for more than a word.
function drawCommand(words, id) {
  if (!/^\w[\w.-]*$/.test(id)) return null;
  const code = html("code", "", `journal ${words} ${id}${DATA.store_option}`);
  const copy = fill(html("button", "", "Copy"), { "aria-label": `Copy journal ${words}` }, []);
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code); // The browser withholds the clipboard.
      copy.textContent = "Selected";
    }
  });
  return html("p", "command", code, copy);
}
