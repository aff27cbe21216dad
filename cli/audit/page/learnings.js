// The list of learnings, and one learning with the commands that manage it.
const DOUBTS = new Map(Object.entries(DATA.doubts));
const standingOf = ({ standing }) => (standing === "reverted" ? "withdrawn" : standing);

function learningMarks(learning) {
  const { id, pinned, disputed, echo_of } = learning;
  return [pinned && "pinned", disputed && "disputed", echo_of.length && "echo", DOUBTS.has(id) && "after a withdrawn one"].filter(Boolean);
}

function learningBadges(learning) {
  const tones = { live: "good", pinned: "info", superseded: "warn", echo: "warn" };
  return [standingOf(learning), ...learningMarks(learning)].map((mark) => badge(mark, tones[mark] ?? "bad"));
}

const trackRecord = ({ helped, misled }) => (helped || misled ? `helped ${helped}, misled ${misled}` : "no votes");

function reach({ tickets, sessions }) {
  const whom = [tickets && counted(tickets, "ticket"), sessions && counted(sessions, "session")].filter(Boolean);
  return whom.length ? `shown to ${whom.join(" and ")}` : "never shown";
}

function drawLearningRow(learning, before) {
  const about = [learning.id.slice(0, 8), learning.author, trackRecord(learning), reach(learning)];
  const parts = [html("span", "clamp", learning.text), html("span", "quiet", learningBadges(learning), joined(about))];
  const heading = learning.project !== before?.project && html("h3", "project", learning.project);
  return html("li", "", heading, link("learning", learning.id, "", parts));
}

function learningCommands({ id, standing, pinned, disputed, with_ticket, ticket }) {
  if (standing === "live") {
    const verbs = ["correct", "forget", (disputed || DOUBTS.has(id)) && "confirm", pinned ? "unpin" : "pin"];
    return verbs.filter(Boolean).map((verb) => drawCommand(`learnings ${verb}`, id));
  }
  if (standing === "superseded") return [];
  return [with_ticket ? drawCommand("restore", ticket) : drawCommand("learnings restore", id)];
}

function drawLearning(learning) {
  const facts = {
    Project: learning.project,
    Written: `${when(learning.ts)} by ${learning.author}, at seq ${learning.seq}`,
    Task: (learning.ticket || learning.task) && [
      learning.ticket && ticketLink(learning.ticket), " ", headline(learning.task), " ", html("span", "quiet", taskEnding(learning)),
    ],
    Files: learning.files.length && learning.files.flatMap((path) => [html("code", "", path), " "]),
    Supersedes: learning.supersedes.length && learningLinks(learning.supersedes),
    "Echo of": learning.echo_of.length && learning.echo_of.flatMap((id) => [learningLink(id), " ", LEARNINGS.has(id) && fate(LEARNINGS.get(id)), " "]),
    Record: trackRecord(learning),
    Reach: `${reach(learning)}, in the whole journal`,
  };
  const rows = Object.entries(facts).filter(([, value]) => value);
  const commands = learningCommands(learning).filter(Boolean);
  return [
    html("h2", "", "Learning ", html("span", "id", learning.id), " ", learningBadges(learning)),
    html("p", "text lesson", learning.text),
    learning.standing !== "live" && html("p", "", fate(learning)),
    drawWithdrawal(learning),
    DOUBTS.has(learning.id) && html("p", "banner warn", html("strong", "", "Written after a withdrawn one: "), DOUBTS.get(learning.id)),
    html("dl", "facts", rows.flatMap(([name, value]) => [html("dt", "", name), html("dd", "", value)])),
    commands.length && html("section", "", html("h3", "", "Change it"), commands),
    drawImpact([learning.place], learning.ticket),
  ];
}

const learningList = new List(byId("learning-list"), {
  kind: "learning",
  rows: [...LEARNINGS.values()],
  filters: {
    project: (learning) => [learning.project],
    standing: (learning) => [standingOf(learning)],
    mark: learningMarks,
    author: (learning) => [learning.author],
  },
  wordsOf: (learning) => [learning.id, learning.text, learning.task, learning.author, learning.project, learning.files],
  drawRow: drawLearningRow,
});
