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
const LEARNINGS = new Map(
  placesWhere((item) => item.kind === "learning").map((place) => [DATA.items[place].id, place]),
);

function spread(places, owner) {
  const reached = new Map();
  const settled = new Set([owner]);
  for (let depth = 1; places.length; depth++) {
    const showings = places.flatMap((place) => showingsOf(place).map((each) => ({ ...each, place })));
    places = [];
    for (const { ticket, step, place } of showings.sort((a, b) => a.step.seq - b.step.seq)) {
      const late = ticket.learning !== null && step.seq >= ticket.learning.seq;
      if (settled.has(ticket.ticket) || (late && reached.has(ticket))) continue;
      reached.set(ticket, { ticket, step, depth, late, via: DATA.items[place] });
      if (late) continue;
      settled.add(ticket.ticket);
      if (LEARNINGS.has(ticket.ticket)) places.push(LEARNINGS.get(ticket.ticket));
    }
  }
  return asTree([...reached.values()].sort((a, b) => b.step.seq - a.step.seq));
}

// Each ticket comes under the one whose learning it was shown.
function asTree(latestFirst) {
  const below = Map.groupBy(latestFirst, (each) => (each.depth > 1 ? each.via.id : null));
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
    depth === 1 ? `shown the ${noun(via.kind)}` : `shown the learning of ${via.id.slice(0, 8)}`,
    ` at seq ${step.seq}`,
    step.inferred && ", inferred",
    late && ", after its own learning",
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
  const failed = reached.filter((each) => ending(each.ticket) === "failure").length;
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
