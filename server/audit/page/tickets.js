// The list of tickets.
function shownWords(place) {
  const item = DATA.items[place];
  return `${item.id}\n${item.text}`;
}

// What a search looks in, for a ticket or a session.
function storyWords(run) {
  const shown = new Set(run.steps.flatMap((step) => step.shown));
  return [
    run.workspace, run.project,
    run.steps.map((step) => [step.text, step.id, step.by, ...Object.values(step.details)]),
    workWords(run.work),
    [...shown].map(shownWords),
  ];
}

function drawTicketRow(ticket) {
  const about = [ticket.ticket.slice(0, 8), ticket.opened.slice(0, 10), ticket.agent];
  const parts = [html("span", "clamp", ticket.task), html("span", "quiet", endingBadges(ticket), findingsBadge(ticket), joined(about))];
  return html("li", "", link("ticket", ticket.ticket, "", parts));
}

const ticketList = new List(byId("ticket-list"), {
  kind: "ticket",
  rows: DATA.tickets,
  idOf: (ticket) => ticket.ticket,
  filters: {
    // A revert takes back a success. A ticket that failed has failed all the same.
    ending: (ticket) => [ending(ticket), ticket.outcome === "failure" && "failure"],
    finding: (ticket) => ticket.findings.map((each) => each.kind),
    workspace: (ticket) => [ticket.project],
    by: (ticket) => [ticket.by],
    agent: (ticket) => [ticket.agent],
  },
  wordsOf: (ticket) => [ticket.ticket, ticket.agent, ticket.sessions, ...storyWords(ticket)],
  drawRow: drawTicketRow,
});
