const STEP_TONES = new Map([["refused", "warn"], ["reverted", "bad"], ["withdrew", "bad"], ["restored", "good"]]);
const NAMES_ITS_TOOL = new Set(["search", "read", "call", "refused"]);
const NAMES_THOUGHTS = new Set(["builds_on", "challenges", "challenged_by", "revised_by", "revises"]);
const NAMES_LEARNINGS = new Set(["supersedes", "helped", "misled", "echo_of"]);
const HEADING_CHARACTERS = 140;

// The outcome is the task's, and does not say whether the learning is right.
const taskEnding = ({ tag }) => tag && `(the task ${{ success: "succeeded", failure: "failed" }[tag] ?? `was ${tag}`})`;

const learningLinks = (ids) => ids.flatMap((id) => [learningLink(id), " "]);

function fate(item) {
  if (item.standing === "live") return null;
  const word = item.standing === "reverted" ? "withdrawn" : item.standing;
  const text = `since ${word}${item.since ? ` at seq ${item.since}` : ""}`;
  const newer = item.superseded_by !== item.id && item.superseded_by;
  const mark = badge(text, word === "superseded" ? "warn" : "bad");
  return html("span", "", mark, newer && " by ", newer && learningLink(newer), item.only_for && [" for ", html("bdi", "", item.only_for), " only"]);
}

// Who withdrew or superseded it, and why. Their ticket need not be on the page.
function drawWithdrawal({ withdrawal, standing }) {
  if (!withdrawal) return null;
  const { by, ts, reason } = withdrawal;
  return html("p", "quiet", `${standing === "superseded" ? "Superseded" : "Withdrawn"} by ${by}, ${when(ts)}`, reason && ": ", reason && html("q", "", reason));
}

function drawShown(item) {
  const isLearning = item.kind === "learning";
  const name = item.kind === "ticket" ? ticketLink(item.id) : link(noun(item.kind), item.id, "id", isLearning ? item.id.slice(0, 8) : item.id);
  const about = [isLearning ? taskEnding(item) : item.tag, item.imported_from && `imported from ${item.imported_from}`];
  return html(
    "li",
    item.standing,
    html("p", "quiet", `shown ${noun(item.kind)} `, name, " ", about.filter(Boolean).join(", "), " ", fate(item)),
    html("p", "text", item.text),
    drawWithdrawal(item),
  );
}

// A long task is cut here, and told whole in the story's first step.
function headline(task) {
  const letters = [...task.trim().split("\n")[0]];
  const cut = letters.slice(0, HEADING_CHARACTERS).join("");
  return cut === task.trim() ? task : `${cut.trimEnd()}…`;
}

function drawDetail([name, value], ticket) {
  const values = [value].flat().map((each) => {
    if (NAMES_LEARNINGS.has(name)) return html("span", "", learningLink(each), " ");
    if (name === "commits") return html("span", "", drawCommit(each), " ");
    const thought = NAMES_THOUGHTS.has(name) && ticket.graph?.vertices.find((v) => v.id === each);
    const text = typeof each === "object" ? JSON.stringify(each) : `${each}`;
    return html("span", "value", thought ? `seq ${thought.seq}` : text);
  });
  return html("span", "detail", html("span", "quiet", `${name.replaceAll("_", " ")} `), values);
}

function drawStep(step, ticket) {
  const { outcome, code, warned = [], told_withdrawn: told = [], ...rest } = step.details;
  const details = step.kind === "closed" || !outcome ? rest : { outcome, ...rest };
  const about = [
    NAMES_ITS_TOOL.has(step.kind) && step.tool,
    code,
    step.by !== ticket.by && `by ${step.by}`,
    step.ts.slice(0, 10) === ticket.opened.slice(0, 10) ? step.ts.slice(11, 19) : when(step.ts),
  ];
  const learned = ticket.learnings.map((place) => itemFor(ticket, place)).filter((item) => item.seq === step.seq);
  const marks = [
    step.kind === "closed" && outcome && badge(outcome),
    step.inferred && badge("inferred: shown in its checkout", "info"),
    step.marks.map((mark) => (mark === "subagent" ? badge(`subagent ${step.subagent.slice(0, 8)}`, "") : badge(mark, mark === "conclusion" || mark.startsWith("from import") ? "" : "warn"))),
  ];
  return html(
    "li",
    `step ${STEP_TONES.get(step.kind) ?? ""}`,
    html("span", "seq", `${step.seq}`),
    html(
      "div",
      "",
      html("p", "", html("strong", "", step.kind), marks.flat(), html("span", "quiet", joined(about))),
      step.text && (step.kind !== "opened" || step.text !== headline(step.text)) && html("p", "text", step.text),
      learned.map((item) => html("p", "quiet", "kept as learning ", learningLink(item.id), " ", fate(item))),
      html("p", "", Object.entries(details).map((detail) => drawDetail(detail, ticket))),
      step.shown.length && html("ul", "shown", step.shown.map((place) => drawShown(itemFor(ticket, place)))),
      warned.map((text) => html("p", "banner warn", html("strong", "", "Warned about "), text)),
      told.length && html("p", "banner info", html("strong", "", "Told of the withdrawal of "), learningLinks(told)),
      step.kind === "search" && !step.shown.length && html("p", "quiet", "It was shown nothing."),
    ),
  );
}

// A finding about a learning has two subjects, so each link says which one it leads to.
function drawFinding(title, { message, learning, related: [withdrawn] }, here = null) {
  const toWithdrawn = learning && withdrawn && (LEARNINGS.has(withdrawn) ? learningLink : ticketLink)(withdrawn);
  return html(
    "p",
    "banner warn",
    html("strong", "", `${title}: `),
    message,
    toWithdrawn && [". Withdrawn: ", toWithdrawn],
    learning && learning !== here && [". Written afterwards: ", learningLink(learning)],
  );
}

// What comes before the story of a ticket or a session.
function drawAlerts(run) {
  const withdrawn = run.learnings.map((place) => itemFor(run, place)).filter((item) => item.standing !== "live");
  return [
    ...withdrawn.slice(0, 5).map((item) => html("p", "", "Its learning ", learningLink(item.id), " ", fate(item))),
    ...run.findings.map((each) => drawFinding(DATA.titles[each.kind], each)),
  ];
}

function drawStory(ticket) {
  const about = [
    ticket.workspace,
    `opened ${when(ticket.opened)} by ${ticket.by}`,
    ticket.agent && `agent ${ticket.agent}`,
    ticket.token_budget && `${ticket.tokens_spent} of ${ticket.token_budget} tokens`,
    ticket.imported_from && `imported from ${ticket.imported_from}`,
  ];
  const steps = paged(html("ol", "steps"), ticket.steps, (step) => drawStep(step, ticket));
  return [
    html("h2", "", html("bdi", "", headline(ticket.task)), " ", endingBadges(ticket)),
    html("p", "quiet", html("span", "id", ticket.ticket), " · ", joined(about)),
    ticket.sessions.length && html("p", "quiet", "Worked on in session ", ticket.sessions.flatMap((id) => [sessionLink(id), " "])),
    ...drawAlerts(ticket),
    drawGraph(ticket),
    html(
      "div",
      "columns",
      html("section", "", html("h3", "", "Story"), steps),
      html("div", "", drawWork(ticket.work), drawImpact(placesWhere((item) => item.ticket === ticket.ticket), [ticket.ticket])),
    ),
  ];
}

// All the versions of one item that the page holds.
function drawItem(versions) {
  const newestFirst = versions.toSorted((a, b) => b.seq - a.seq);
  const [{ kind, id, ticket }] = newestFirst;
  return [
    html("h2", "", `${noun(kind)} `, html("span", "id", id)),
    ...newestFirst.flatMap((item) => [
      html("p", "quiet", `made at seq ${item.seq}`, item.ticket && " under ", item.ticket && ticketLink(item.ticket), " ", item.tag, " ", fate(item)),
      html("p", "text", item.text),
      drawWithdrawal(item),
    ]),
    drawImpact(placesWhere((item) => versions.includes(item)), [ticket]),
  ];
}
