// The list of agent sessions, and the story of one.
const savedBy = (session) => session.learnings.map((place) => DATA.items[place]);

// No prompt is recorded, so a session is named by what it did.
function sessionTitle(session) {
  const ticket = session.tickets.map((id) => TICKETS.get(id)).find(Boolean);
  const paths = session.work?.files.map((file) => file.path) ?? [];
  if (ticket) return headline(ticket.task);
  if (paths.length) return `Changed ${paths.slice(0, 2).join(", ")}${paths.length > 2 ? ` and ${paths.length - 2} more` : ""}`;
  return session.learnings.length ? `Saved: ${headline(savedBy(session)[0].text)}` : "No change on record";
}

const wasShownWithdrawn = (session) => session.agents.some((agent) => agent.first_shown.some(([place]) => isWithdrawn(itemFor(session, place))));

function sessionActivity(session) {
  return [
    session.files_changed && "changed files",
    session.learnings.length && "saved a learning",
    session.import_id && "was imported",
    session.tickets.length ? "had a ticket" : "had no ticket",
    session.subagents && "had subagents",
    wasShownWithdrawn(session) && "was shown a withdrawn item",
  ].filter(Boolean);
}

function drawSessionRow(session) {
  const about = [session.session.slice(0, 8), when(session.began), session.by];
  const counts = [
    session.items_shown === null ? "imported" : `${session.items_shown} shown · ${session.learnings.length} saved`,
    `${counted(session.files_changed, "file")} changed`,
  ];
  const parts = [
    html("span", "clamp", sessionTitle(session)),
    html("span", "quiet line", joined(about)),
    html("span", "quiet line", findingsBadge(session), joined(counts)),
  ];
  return html("li", "", link("session", session.session, "", parts));
}

function drawSession(session) {
  const about = [
    session.workspace,
    `${session.by}, ${when(session.began)} to ${when(session.last_active)}`,
    session.subagents && counted(session.subagents, "subagent"),
  ];
  // A client's hooks and its MCP connection have different names, so no step names its caller.
  const drawOwn = (step) => drawStep(step, { ...session, opened: session.began, by: step.kind === "reverted" || step.kind === "restored" ? null : step.by });
  return [
    html("h2", "", html("bdi", "", sessionTitle(session)), " ", badge("session")),
    html("p", "quiet", html("span", "id", session.session), " · ", joined(about)),
    session.tickets.length && html("p", "quiet", "Worked under ", session.tickets.flatMap((id) => [ticketLink(id), " "])),
    session.import_id && html("p", "banner info", "Imported from its transcript. What it was shown without hooks is not known."),
    session.said.length && html("p", "quiet", "What the user typed here is behind ", learningLinks(session.said.map((place) => DATA.items[place].id))),
    ...drawAlerts(session),
    html(
      "div",
      "columns",
      html("section", "", html("h3", "", "Story"), session.steps.length ? paged(html("ol", "steps"), session.steps, drawOwn) : html("p", "quiet", session.items_shown === null ? "It made no edit here." : "It was shown nothing, and saved nothing.")),
      html("div", "", drawWork(session.work), session.learnings.length && drawImpact(session.learnings, session.tickets)),
    ),
  ];
}

const sessionList = new List(byId("session-list"), {
  kind: "session",
  rows: DATA.sessions,
  idOf: (session) => session.session,
  filters: {
    activity: sessionActivity,
    finding: (session) => session.findings.map((each) => each.kind),
    project: (session) => [session.project],
    client: (session) => [session.by],
  },
  wordsOf: (session) => [session.session, session.by, session.tickets, ...storyWords(session)],
  drawRow: drawSessionRow,
});
