// Paths as the framework sees them, and as the workspace has them.

import { posix } from "node:path";
import { Failure } from "./client.js";

const SCRATCH = "/.cairn";
// The framework's own files, which must stay out of diff and apply.
const OWN = /^\/(large_tool_results|conversation_history)(?=\/|$)/;
const OWN_IN_SCRATCH = /\/\.cairn(?=\/(?:large_tool_results|conversation_history)(?![\w.-]))/g;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Returns the workspace's path. It resolves "..", which in a URL would lead to another route. */
export function inward(path: string): string {
  if (path === "" || path.includes("\0") || /\p{Surrogate}/u.test(path)) {
    throw new Failure(`${JSON.stringify(path)} is not a valid path`, 400);
  }
  const clean = posix.resolve("/", path);
  return OWN.test(clean) ? SCRATCH + clean : clean;
}

/** Returns the framework's path, or undefined for one that inward hides. */
export function outward(shown: string): string | undefined {
  const path = unquote(shown);
  if (OWN.test(path)) return undefined;
  const rest = path.slice(SCRATCH.length);
  return path.startsWith(SCRATCH) && OWN.test(rest) ? rest : path;
}

/** Gives the paths in a message as the framework knows them. */
export function outwardText(message: string): string {
  return message.replace(OWN_IN_SCRATCH, "");
}

/** Reports whether a workspace's path is one of the framework's directories, which exist once written to. */
export function isOwnDirectory(at: string): boolean {
  return posix.dirname(at) === SCRATCH && OWN.test(at.slice(SCRATCH.length));
}

/** Returns where to search and for which names. A search from / would pass over scratch space. */
export function scope(path: string | null | undefined, pattern: string): [at: string, pattern: string] {
  const at = inward(path || "/");
  const rooted = pattern.startsWith("/") || at !== "/" ? pattern : `/${pattern}`;
  const own = OWN.exec(rooted)?.[0];
  if (own && rooted !== own && (at === "/" || at === SCRATCH + own)) return [SCRATCH + own, rooted.slice(own.length)];
  return [at, pattern];
}

/** Tools quote a path, as in Go, if it has control characters or is not UTF-8. */
export function unquote(shown: string): string {
  if (!shown.startsWith('"')) return shown;
  return shown.slice(1, -1).replace(/\\(x..|u.{4}|U.{8}|.)/g, (_, code: string) => {
    if (code.length === 1) return ESCAPES[code] ?? code;
    const point = Number.parseInt(code.slice(1), 16);
    return code[0] === "x" && point > 0x7f ? "\ufffd" : String.fromCodePoint(point);
  });
}
