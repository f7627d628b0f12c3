// A real cairn serve on a store of its own, with a template called base.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

export const PNG = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0, 0, 13, 0xff, 0xfe]);

const FILES = {
  ".gitignore": "*.log\n",
  "AGENTS.md": "Always answer in haiku.\n",
  "crlf.txt": "a\r\nb\r\nc\r\n",
  "logo.png": PNG,
  "src/app/main.py": "one\ntwo\nthree\n",
  "top.py": "two\n",
};

export async function serve() {
  const dir = mkdtempSync(join(tmpdir(), "cairn-"));
  const project = join(dir, "project");
  const env = { ...process.env, CAIRN_STORE: join(dir, "store") };
  const cairn = (...args) => execFileSync(process.env.CAIRN, args, { env, encoding: "utf8", timeout: 30_000 });
  for (const [name, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), content);
  }
  const server = spawn(process.env.CAIRN, ["serve", "--listen", "127.0.0.1:0"], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
    timeout: 120_000,
  });
  const ended = once(server, "exit");
  after(async () => {
    server.kill();
    await ended;
    cairn("stop");
    rmSync(dir, { recursive: true });
  });
  let url;
  for await (const line of createInterface(server.stderr)) {
    url = /listening on (http:\S+)/.exec(line)?.[1];
    if (url) break;
  }
  if (!url) throw new Error("cairn serve did not start");
  server.stderr.resume();
  cairn("create", "base", "--from", project);
  const addToken = (...flags) =>
    cairn("token", "add", "thread-*", "--template", "base", "--rights", "read,write,manage", ...flags);
  return { cairn, addToken, dir, project, options: { url, token: addToken(), template: "base" } };
}
