// The list of learnings, and one learning with the commands that manage it.
const DOUBTS = new Map(Object.entries(DATA.doubts));
// A global learning applies to each of them.
const PROJECTS = [...new Set([...DATA.learnings, ...DATA.tickets, ...DATA.sessions].flatMap((each) => [each.project, ...(each.also_in ?? [])]))];
const REACHES = { here: "its owner's sessions in this project", everywhere: "every project", team: "everyone who shares this project" };

function statusOf({ standing, proposed }) {
  if (standing === "live") return proposed ? "only proposed" : "live";
  return standing === "reverted" ? "withdrawn" : standing;
}

// "withdrawn" also finds what was forgotten, and what is withdrawn for one project or user.
const statusesOf = (learning) => [statusOf(learning), [learning, ...learning.set_aside].some(isWithdrawn) && "withdrawn"];

function learningMarks(learning) {
  const { id, pinned, rule, disputed, echo_of, set_aside } = learning;
  return [pinned && "pinned", rule && "rule", set_aside.length && "set aside", disputed && "disputed", echo_of.length && "echo", DOUBTS.has(id) && "after a withdrawn one"].filter(Boolean);
}

function learningBadges(learning) {
  const tones = { live: "good", pinned: "info", rule: "info", superseded: "warn", echo: "warn", "only proposed": "warn", "set aside": "warn" };
  return [statusOf(learning), ...learningMarks(learning)].map((mark) => badge(mark, tones[mark] ?? "bad"));
}

const trackRecord = ({ helped, misled }) => (helped || misled ? `helped ${helped}, misled ${misled}` : "no votes");

function timesShown({ times, tickets, sessions }) {
  const whom = countedRuns(tickets, sessions);
  if (!times) return "never shown";
  return `shown ${counted(times, "time")}${whom && `, reaching ${whom}`}`;
}

const timesSaid = ({ times_said }) => times_said && `said in ${counted(times_said, "session")}`;

function drawQuotes({ quotes }) {
  if (!quotes.length) return null;
  const drawQuote = ({ text, session, at }) => html("li", "", html("p", "text", html("q", "", text)), html("p", "quiet", `${when(at)}, in session `, sessionLink(session)));
  return html("section", "quotes", html("h3", "", "What the user said"), paged(html("ul"), quotes, drawQuote, 12));
}

function drawLearningRow(learning, before) {
  const about = [learning.id.slice(0, 8), learning.author, timesSaid(learning), trackRecord(learning), timesShown(learning)];
  const parts = [html("span", "clamp", learning.text), html("span", "quiet", learningBadges(learning), joined(about))];
  const heading = learning.project !== before?.project && html("h3", "project", learning.project);
  return html("li", "", heading, link("learning", learning.id, "", parts));
}

function learningCommands({ id, standing, proposed, pinned, disputed, with_ticket, ticket }) {
  if (standing === "live" && proposed) return ["confirm", "forget"].map((verb) => drawCommand(`learnings ${verb}`, id));
  if (standing === "live") {
    const verbs = ["correct", "forget", (disputed || DOUBTS.has(id)) && "confirm", pinned ? "unpin" : "pin"];
    return verbs.filter(Boolean).map((verb) => drawCommand(`learnings ${verb}`, id));
  }
  if (standing === "superseded") return [];
  return [with_ticket ? drawCommand("restore", ticket) : drawCommand("learnings restore", id)];
}

function drawLearning(learning) {
  const facts = {
    Project: [learning.project, learning.also_in.length && `, and seen in ${learning.also_in.join(", ")}`],
    Written: `${when(learning.ts)} by ${learning.author}, at seq ${learning.seq}`,
    Task: (learning.ticket || learning.task) && [
      learning.ticket && ticketLink(learning.ticket), " ", headline(learning.task), " ", html("span", "quiet", taskEnding(learning)),
    ],
    Session: learning.session && [sessionLink(learning.session), learning.subagent && `, by its subagent ${learning.subagent.slice(0, 8)}`],
    Reach: learning.reach && `${learning.reach}: ${REACHES[learning.reach]}`,
    Said: learning.times_said && `in ${counted(learning.times_said, "session")}`,
    Files: learning.files.length && learning.files.flatMap((path) => [html("code", "", path), " "]),
    Supersedes: learning.supersedes.length && learningLinks(learning.supersedes),
    Reason: learning.reason && html("q", "", learning.reason),
    "Echo of": learning.echo_of.length && learning.echo_of.flatMap((id) => [learningLink(id), " ", LEARNINGS.has(id) && fate(LEARNINGS.get(id)), " "]),
    Record: trackRecord(learning),
    Use: `${timesShown(learning)}, in the whole journal`,
    "Last shown": learning.last_shown && when(learning.last_shown),
  };
  const rows = Object.entries(facts).filter(([, value]) => value);
  const commands = learningCommands(learning).filter(Boolean);
  return [
    html("h2", "", "Learning ", html("span", "id", learning.id), " ", learningBadges(learning)),
    html("p", "text lesson", learning.text),
    learning.standing !== "live" && html("p", "", fate(learning)),
    drawWithdrawal(learning),
    learning.standing === "live" && learning.proposed && html("p", "banner warn", "It is only proposed. No agent is shown it until its owner keeps it."),
    ...learning.set_aside.flatMap((aside) => [html("p", "", fate(aside)), drawWithdrawal(aside)]),
    DOUBTS.has(learning.id) && drawFinding("Written after a withdrawn one", DOUBTS.get(learning.id), learning.id),
    html("dl", "facts", rows.flatMap(([name, value]) => [html("dt", "", name), html("dd", "", value)])),
    drawQuotes(learning),
    commands.length && html("section", "", html("h3", "", "Change it"), DATA.read_only ? html("p", "quiet", DATA.read_only) : commands),
    drawImpact([learning.place], [learning.ticket]),
  ];
}

const learningList = new List(byId("learning-list"), {
  kind: "learning",
  rows: [...LEARNINGS.values()],
  idOf: (learning) => learning.id,
  filters: {
    project: (learning) => (learning.everywhere ? PROJECTS : [learning.project, ...learning.also_in]),
    status: statusesOf,
    mark: learningMarks,
    author: (learning) => [learning.author],
  },
  wordsOf: (learning) => [learning.id, learning.text, learning.task, learning.author, learning.project, learning.files, learning.quotes.map((quote) => quote.text)],
  drawRow: drawLearningRow,
});
