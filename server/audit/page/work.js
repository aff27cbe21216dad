// What a ticket or a session did to its repository.
function workWords(work) {
  if (!work) return [];
  return [work.branch, work.opened_on, work.closed_on, ...work.commits, ...work.files.flatMap((file) => [file.path, file.was])];
}

const drawCommit = (id) => fill(html("code", "commit", id.slice(0, 10)), { title: inert(id) }, []);

function drawFile({ path, was, deleted, lines, uncertain }) {
  const about = [deleted && "deleted", was && `was ${was}`, lines && `${counted(lines, "line")} to trace`];
  return html("li", "", html("code", "", path), " ", uncertain && badge("uncertain", "warn"), " ", html("span", "quiet", joined(about)));
}

function drawWork(work) {
  if (!work) return null;
  const unchanged = work.complete ? "It changed no file." : "Its changes were not recorded.";
  return html(
    "section",
    "work",
    html("h3", "", "Files and commits"),
    html("p", "quiet", work.branch && ["on ", html("code", "", work.branch), " "], work.opened_on && ["from ", drawCommit(work.opened_on)]),
    work.commits.length && html("p", "", html("span", "quiet", "made "), work.commits.flatMap((id) => [drawCommit(id), " "])),
    work.files.length ? paged(html("ul"), work.files, drawFile, 12) : html("p", "quiet", unchanged),
    work.files.some((file) => file.uncertain) && html("p", "quiet", "An uncertain file changed during a turn that ran a shell command, so someone else may have changed it."),
    work.more_files && html("p", "quiet", `and ${work.more_files} more that were not recorded`),
  );
}
