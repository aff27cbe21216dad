// The list of tickets.
function shownWords(place) {
  const item = DATA.items[place];
  return `${item.id}\n${item.text}`;
}

function ticketWords(ticket) {
  const shown = new Set(ticket.steps.flatMap((step) => step.shown));
  return [
    ticket.ticket, ticket.workspace, ticket.project, ticket.agent,
    ticket.steps.map((step) => [step.text, step.id, step.by, ...Object.values(step.details)]),
    workWords(ticket.work),
    [...shown].map(shownWords),
  ];
}

function drawTicketRow(ticket) {
  const flagged = ticket.findings.length && badge(counted(ticket.findings.length, "finding"), "warn");
  const about = [ticket.ticket.slice(0, 8), ticket.opened.slice(0, 10), ticket.agent];
  const parts = [html("span", "clamp", ticket.task), html("span", "quiet", endingBadges(ticket), flagged, joined(about))];
  return html("li", "", link("ticket", ticket.ticket, "", parts));
}

const ticketList = new List(byId("ticket-list"), {
  kind: "ticket",
  rows: DATA.tickets,
  idOf: (ticket) => ticket.ticket,
  filters: {
    ending: (ticket) => [ending(ticket)],
    finding: (ticket) => ticket.findings.map((each) => each.kind),
    workspace: (ticket) => [ticket.project],
    by: (ticket) => [ticket.by],
    agent: (ticket) => [ticket.agent],
  },
  wordsOf: ticketWords,
  drawRow: drawTicketRow,
});
