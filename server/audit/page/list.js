// A list with its search box and filters. It is one stop of the Tab key; arrows move within it.
const byId = (id) => document.getElementById(id);

class List {
  // `filters` has, for each select's name, the values that a row passes under. `wordsOf` gives
  // the texts that a search looks in.
  constructor(card, { kind, rows, idOf, filters, wordsOf, drawRow }) {
    Object.assign(this, { card, kind, rows, idOf, filters, wordsOf, drawRow });
    this.list = card.querySelector("ul");
    this.search = card.querySelector("input");
    this.controls = [...card.querySelectorAll("input, select")];
    this.words = new Map();
    this.current = null;
    for (const select of card.querySelectorAll("select")) this.offer(select);
    card.addEventListener("input", () => this.draw());
  }

  // Only the values that some row has, each with its count.
  offer(select) {
    const values = this.rows.flatMap((row) => [...new Set(this.filters[select.name](row))]);
    const found = [...Map.groupBy(values.filter(Boolean), (value) => value)];
    const options = found.map(([value, all]) => [`${LABELS.get(`${select.name} ${value}`) ?? value} (${all.length})`, value]);
    select.append(...options.sort().map(([label, value]) => fill(html("option"), { value }, [label])));
    select.hidden = !options.length;
  }

  get chosen() {
    return this.controls.map((control) => control.value);
  }

  set chosen(values) {
    if (String(values) === String(this.chosen)) return;
    this.controls.forEach((control, place) => (control.value = values[place] ?? ""));
    this.draw();
  }

  holds(row, word) {
    if (!this.words.has(row)) this.words.set(row, this.wordsOf(row).flat(2).join("\n").toLowerCase());
    return this.words.get(row).includes(word);
  }

  draw() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const set = this.controls.filter((control) => control !== this.search && control.value);
    this.matching = this.rows.filter(
      (row) =>
        set.every(({ name, value }) => this.filters[name](row).includes(value)) &&
        words.every((word) => this.holds(row, word)),
    );
    const count = `${this.matching.length} of ${counted(this.rows.length, this.kind)}`;
    this.card.querySelector("[role=status]").textContent = count;
    this.list.replaceChildren();
    paged(this.list, this.matching, (row, before) => {
      const drawn = this.drawRow(row, before);
      drawn.querySelector("a").tabIndex = -1;
      return drawn;
    });
    this.mark(this.current);
  }

  get hidesCurrent() {
    return !this.matching.some((row) => this.idOf(row) === this.current);
  }

  mark(id) {
    this.current = id;
    const place = this.matching.findIndex((row) => this.idOf(row) === id);
    while (this.list.querySelectorAll("a").length <= place) extend(this.list);
    const links = [...this.list.querySelectorAll("a")];
    const chosen = links.find((each) => id !== null && each.hash === address(this.kind, id));
    for (const each of links) {
      each.setAttribute("aria-current", each === chosen);
      each.tabIndex = each === (chosen ?? links[0]) ? 0 : -1;
    }
    if (!chosen) return;
    const frame = this.list.getBoundingClientRect();
    const { top, bottom } = chosen.getBoundingClientRect();
    if (top < frame.top - 1 || bottom > frame.bottom + 1) this.list.scrollTop += top - frame.top - frame.height / 3;
  }

  focus() {
    (this.list.querySelector("a[tabindex='0']") ?? this.search).focus();
  }

  // The row or button that a key leads to, if any.
  reachedBy(key) {
    const stops = [...this.list.querySelectorAll("a, button")];
    const at = stops.indexOf(document.activeElement);
    if (at < 0) return key === "ArrowDown" && document.activeElement === this.search ? stops[0] : null;
    return stops[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: stops.length - 1 }[key]];
  }
}
