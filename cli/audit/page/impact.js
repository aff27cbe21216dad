// The trail of `journal impact`, among the tickets on this page.
let showingsByItem = null;

function showingsOf(place) {
  if (!showingsByItem) {
    showingsByItem = DATA.items.map(() => []);
    for (const ticket of DATA.tickets) {
      for (const step of ticket.steps) {
        for (const each of step.shown) showingsByItem[each].push({ ticket, step });
      }
    }
  }
  return showingsByItem[place];
}

const placesWhere = (wanted) => DATA.items.flatMap((item, place) => (wanted(item) ? [place] : []));

// The first time that each ticket was shown any of these items.
function arrivals(places) {
  const showings = places.flatMap((place) => showingsOf(place).map((each) => ({ ...each, via: DATA.items[place] })));
  showings.sort((a, b) => a.step.seq - b.step.seq || a.via.seq - b.via.seq);
  return [...Map.groupBy(showings, (each) => each.ticket).values()].map(([first]) => first);
}

function spread(places, owner) {
  const reached = new Map();
  const settled = new Set([owner]);
  const followed = new Set();
  for (let depth = 1; places.length; depth++) {
    const arrived = arrivals(places).filter(({ ticket }) => !settled.has(ticket.ticket));
    places = [];
    for (const { ticket, step, via } of arrived) {
      const later = ticket.learnings.filter((place) => DATA.items[place].seq > step.seq);
      const late = ticket.learnings.length > 0 && !later.length;
      places.push(...later.filter((place) => !followed.has(place)));
      for (const place of later) followed.add(place);
      // One that saw it too late may yet have seen something that followed it in time.
      if (later.length === ticket.learnings.length) settled.add(ticket.ticket);
      if (!reached.has(ticket) || (reached.get(ticket).late && !late)) reached.set(ticket, { ticket, step, depth, late, via });
    }
  }
  return asTree([...reached.values()].sort((a, b) => b.step.seq - a.step.seq));
}

// Each ticket comes under the one whose learning it was shown.
function asTree(latestFirst) {
  const below = Map.groupBy(latestFirst, (each) => (each.depth > 1 ? each.via.ticket : null));
  const ordered = [];
  const waiting = below.get(null) ?? [];
  while (waiting.length) {
    ordered.push(waiting.pop());
    waiting.push(...(below.get(ordered.at(-1).ticket.ticket) ?? []));
  }
  return ordered;
}

function drawReached({ ticket, step, depth, late, via }) {
  const how = [
    via.kind === "learning" ? `shown learning ${via.id.slice(0, 8)}` : `shown the ${noun(via.kind)}`,
    ` at seq ${step.seq}`,
    step.inferred && ", inferred",
    late && ", after all that it learned",
  ];
  return html(
    "li",
    `depth-${Math.min(depth, 4)}`,
    html("p", "", ticketLink(ticket.ticket), " ", endingBadges(ticket)),
    html("p", "clamp", ticket.task),
    html("p", "quiet", how),
  );
}

function drawImpact(places, owner) {
  const reached = spread(places, owner);
  const direct = reached.filter((each) => each.depth === 1).length;
  const failed = reached.filter((each) => each.ticket.outcome === "failure").length;
  const summary = reached.length
    ? `Shown to ${counted(direct, "ticket")} on this page, and ${reached.length - direct} more ` +
      `through their learnings; ${failed} failed. Shown does not mean caused.`
    : "No other ticket on this page was shown it.";
  return html(
    "section",
    "impact",
    html("h3", "", "Impact"),
    html("p", "quiet", summary),
    paged(html("ul"), reached, drawReached, 25),
  );
}
