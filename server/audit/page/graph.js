// Thoughts stand in a row, in order. Support arcs above it and dispute below, so no line crosses
// a thought, and the two differ by side, dash and label as well as by colour.
const BOX = { width: 184, height: 88, gap: 26 };
const MOST_THOUGHTS = 200;
const DISPUTES = new Set(["challenges", "revises"]);
const ARROW_STYLES = new Set(["builds_on", "challenges", "revises", "follows"]);

const rise = (arrow) => 10 + 16 * Math.min(Math.abs(arrow.source - arrow.target), 5);
const leftOf = (place) => 2 + place * (BOX.width + BOX.gap);
const isStraight = (arrow) => arrow.kind === "follows" && arrow.source - arrow.target === 1;

function drawArrow(arrow, top) {
  const style = ARROW_STYLES.has(arrow.kind) ? arrow.kind : "other";
  if (isStraight(arrow)) {
    const d = `M${leftOf(arrow.source)} ${top + BOX.height / 2}h${-BOX.gap}`;
    return svg("g", { class: "arrow follows" }, svg("path", { d }));
  }
  const side = DISPUTES.has(arrow.kind) ? 1 : -1;
  const y = side > 0 ? top + BOX.height : top;
  // Longer arcs end nearer the middle, so that arcs nest. A revision keeps clear of a challenge.
  const inset = Math.min(Math.abs(arrow.source - arrow.target), 4) * 18 + 24;
  const shift = arrow.kind === "revises" || style === "other" ? 9 : 0;
  const from = leftOf(arrow.source) + inset + shift;
  const to = leftOf(arrow.target) + BOX.width - inset - shift;
  const peak = y + side * (rise(arrow) + (shift ? 14 : 0));
  const bend = y + (peak - y) * 1.33;
  const label = arrow.kind === "follows" ? "" : arrow.kind.replaceAll("_", " ").slice(0, 24);
  return svg(
    "g",
    { class: `arrow ${style}` },
    svg("path", { d: `M${from} ${y}C${from} ${bend} ${to} ${bend} ${to} ${y + side * 6}` }),
    label && svg("polygon", { points: `${to},${y} ${to - 5},${y + side * 9} ${to + 5},${y + side * 9}` }),
    svg("text", { x: (from + to) / 2, y: peak + 4 + side * 1, "text-anchor": "middle" }, label),
  );
}

function drawThought(vertex, place, top, ticket) {
  const confidence = ticket.steps.find((step) => step.seq === vertex.seq)?.details.confidence;
  const about = [
    `seq ${vertex.seq}`,
    vertex.kind === "concern" && "concern",
    confidence !== undefined && `confidence ${confidence}`,
    vertex.outside && (vertex.ticket ? `of ${vertex.ticket.slice(0, 8)}` : "of no ticket"),
    vertex.standing !== "live" && "withdrawn",
  ];
  const classes = `thought${vertex.outside ? " outside" : ""}`;
  const parts = [html("small", "", joined(about)), html("span", "", vertex.text)];
  const leads = vertex.outside && TICKETS.has(vertex.ticket);
  const box = leads ? link("ticket", vertex.ticket, classes, parts) : html("div", classes, parts);
  const frame = { x: leftOf(place), y: top, width: BOX.width, height: BOX.height };
  return svg("foreignObject", frame, fill(box, { title: inert(vertex.text) }, []));
}

function drawGraph(ticket) {
  const all = ticket.graph.vertices;
  if (!all.length) return null;
  const vertices = all.slice(0, MOST_THOUGHTS);
  const arrows = ticket.graph.arrows.filter((a) => Math.max(a.source, a.target) < MOST_THOUGHTS);
  const room = (disputes) =>
    arrows
      .filter((arrow) => !isStraight(arrow) && DISPUTES.has(arrow.kind) === disputes)
      .reduce((most, arrow) => {
        const shifted = arrow.kind === "revises" || !ARROW_STYLES.has(arrow.kind);
        return Math.max(most, rise(arrow) + (shifted ? 26 : 12));
      }, 2);
  const top = room(false);
  const drawing = svg(
    "svg",
    { width: leftOf(vertices.length) - BOX.gap + 2, height: top + BOX.height + room(true) },
    arrows.map((arrow) => drawArrow(arrow, top)),
    vertices.map((vertex, place) => drawThought(vertex, place, top, ticket)),
  );
  const cut = `the first ${vertices.length} of ${all.length}; journal export draws them all`;
  return html(
    "section",
    "",
    html("h3", "", "Thought graph ", all.length > vertices.length && html("small", "", cut)),
    fill(html("div", "graph", drawing), { tabindex: 0, role: "group", "aria-label": "Thoughts" }, []),
  );
}
