// The trail of `journal impact`, among the tickets and sessions on this page.
let showingsByItem = null;

// Each time that a ticket was shown the item, and the first time that each session or subagent had it.
function showingsOf(place) {
  if (!showingsByItem) {
    showingsByItem = DATA.items.map(() => []);
    for (const ticket of DATA.tickets) {
      for (const { shown, seq, inferred } of ticket.steps) {
        for (const each of shown) showingsByItem[each].push({ ticket, seq, inferred });
      }
    }
    for (const session of DATA.sessions) {
      for (const agent of session.agents) {
        for (const [each, seq] of agent.first_shown) showingsByItem[each].push({ session, agent, seq });
      }
    }
  }
  return showingsByItem[place];
}

const placesWhere = (wanted) => DATA.items.flatMap((item, place) => (wanted(item) ? [place] : []));
const writtenAfter = (places, seq) => places.filter((place) => DATA.items[place].seq > seq);
// A subagent has a context of its own, so what it saves under a ticket does not follow from that.
const ownLearnings = (ticket) => ticket.learnings.filter((place) => !LEARNINGS.get(DATA.items[place].id).subagent);

// `owners` has the ids of the tickets that made the items. A frontier maps each item's place to
// the ticket or session through which the trail came to it.
function spread(roots, owners) {
  const reached = new Map();
  const settled = new Set(owners);
  const followed = new Set();
  let frontier = new Map(roots.map((place) => [place, null]));
  for (let depth = 1; frontier.size; depth++) {
    const showings = [...frontier].flatMap(([place, from]) =>
      showingsOf(place).map((each) => ({ ...each, place, from, depth, via: DATA.items[place] })),
    );
    showings.sort((a, b) => a.seq - b.seq || a.via.seq - b.via.seq);
    const following = new Map();
    const follow = (run, places) => {
      const fresh = places.filter((place) => !followed.has(place));
      for (const place of fresh) {
        followed.add(place);
        following.set(place, run);
      }
      return fresh;
    };
    const ofTickets = showings.filter(({ ticket }) => ticket && !settled.has(ticket.ticket));
    for (const [ticket, [first]] of Map.groupBy(ofTickets, (each) => each.ticket)) {
      const written = ownLearnings(ticket);
      const later = writtenAfter(written, first.seq);
      const late = written.length > 0 && !later.length;
      follow(ticket, later);
      // One that saw it too late may yet have seen something that followed it in time.
      if (later.length === written.length) settled.add(ticket.ticket);
      if (!reached.has(ticket) || (reached.get(ticket).late && !late)) reached.set(ticket, { ...first, late });
    }
    for (const showing of showings.filter(({ session }) => session)) {
      const { session, agent, seq } = showing;
      if (!reached.has(session)) reached.set(session, { ...showing, saved: [] });
      const later = writtenAfter(agent.learnings, seq).filter((place) => !roots.includes(place));
      reached.get(session).saved.push(...follow(session, later));
    }
    frontier = following;
  }
  return reached;
}

// Each comes under the one whose learning it was shown.
function asTree(reached) {
  const latestFirst = [...reached.values()].sort((a, b) => b.seq - a.seq);
  const below = Map.groupBy(latestFirst, (each) => each.from);
  const ordered = [];
  const waiting = below.get(null) ?? [];
  while (waiting.length) {
    const next = waiting.pop();
    ordered.push(next);
    waiting.push(...(below.get(next.ticket ?? next.session) ?? []));
  }
  return ordered;
}

const FILES_NAMED = 8;
const changedAfter = ({ ticket, session, seq }) => (ticket ?? session).last_changed.filter(([, last]) => last > seq).map(([path]) => path);

function drawPaths(paths) {
  const more = paths.length > FILES_NAMED && `and ${paths.length - FILES_NAMED} more`;
  return html("p", "quiet files", "Then changed ", paths.slice(0, FILES_NAMED).flatMap((path) => [html("code", "", path), " "]), more);
}

function drawReached(reached) {
  const { ticket, session, agent, saved, seq, inferred, depth, late, place, via } = reached;
  const paths = changedAfter(reached);
  const how = [
    via.kind === "learning" ? `shown learning ${via.id.slice(0, 8)}` : `shown the ${noun(via.kind)}`,
    ` at seq ${seq}`,
    agent && agent.id !== session.session && `, in subagent ${agent.id.slice(0, 8)}`,
    (ticket ?? session).set_aside[place] && ", since withdrawn for it",
    inferred && ", inferred",
    late && ", after all that it learned",
  ];
  const then = saved?.length && `Then saved: ${DATA.items[saved.at(-1)].text}`;
  return html(
    "li",
    `depth-${Math.min(depth, 4)}`,
    ticket ? html("p", "", ticketLink(ticket.ticket), " ", endingBadges(ticket)) : html("p", "", sessionLink(session.session), " ", badge("session")),
    html("p", "clamp", ticket ? ticket.task : then || sessionTitle(session)),
    html("p", "quiet", how),
    paths.length && drawPaths(paths),
  );
}

function drawImpact(places, owners) {
  const reached = asTree(spread(places, owners));
  const direct = reached.filter((each) => each.depth === 1);
  const tickets = direct.filter((each) => each.ticket).length;
  const failed = reached.filter((each) => each.ticket?.outcome === "failure").length;
  const files = new Set(reached.flatMap((each) => changedAfter(each).map((path) => `${(each.ticket ?? each.session).project}\n${path}`)));
  const summary = reached.length
    ? `Shown to ${countedRuns(tickets, direct.length - tickets)} on this page, and ${reached.length - direct.length} more ` +
      `through their learnings${failed ? `; ${counted(failed, "ticket")} failed` : ""}. ` +
      `${files.size ? `They then changed ${counted(files.size, "file")}. ` : ""}Shown does not mean caused.`
    : "No other ticket or session on this page was shown it.";
  return html(
    "section",
    "impact",
    html("h3", "", "Impact"),
    html("p", "quiet", summary),
    paged(html("ul"), reached, drawReached, 25),
  );
}
