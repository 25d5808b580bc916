// Which copy of the project a call is about.

import fs from "node:fs";
import path from "node:path";

/**
 * The nearest folder that git keeps, or else the folder itself.
 * @type {(folder: string) => string}
 */
function checkoutOf(folder) {
  for (let current = folder; current !== path.dirname(current); current = path.dirname(current)) {
    if (fs.existsSync(path.join(current, ".git"))) return current;
  }
  return folder;
}

/** @type {(checkout: string) => boolean} */
function isWorktree(checkout) {
  const link = path.join(checkout, ".git");
  return Boolean(fs.statSync(link, { throwIfNoEntry: false })?.isFile()) && /[\\/]worktrees[\\/][^\\/]+\s*$/.test(fs.readFileSync(link, "utf8"));
}

/**
 * An agent that works in a worktree has that for its project. A denial holds in both copies, and also from the
 * repository's root when the host was started below that.
 * @type {(project: string, folder: string) => {project: string, others: string[]}}
 */
export function projectOf(project, folder) {
  const [main, current] = [checkoutOf(project), checkoutOf(folder)];
  if (current === main || !isWorktree(current)) return { project, others: [main] };
  return { project: path.join(current, path.relative(main, project)), others: [project, main, current] };
}
