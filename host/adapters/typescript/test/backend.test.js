import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { CairnBackend } from "cairn-deepagents";
import { PNG, serve } from "./server.js";

const { cairn, addToken, dir, options } = await serve();
const open = (threadId, more) => new CairnBackend({ ...options, threadId, ...more });
const bytes = (text) => new TextEncoder().encode(text);
const paths = (result) => (result.files ?? result.matches ?? assert.fail(result.error)).map((f) => f.path).sort();

// For answers that cairn does not give.
async function mock(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

test("the package is installed, with its types", () => {
  const main = import.meta.resolve("cairn-deepagents");
  assert.match(main, /node_modules\/cairn-deepagents\//);
  assert.ok(existsSync(new URL("index.d.ts", main)));
});

test("each thread has a name of its own", async () => {
  const hashed = "thread-sha256.c14cddc033f64b9dea80ea675cf280a015e672516090a5626781153dc68fea11";
  assert.equal(open().workspace("a/b"), hashed); // as in Python
  assert.equal(open().workspace("A-1_b"), "thread-A-1_b");
  const ids = ["a/b", "a_b", "A_b", "a_b\n", "..", "é", "e\u0301", hashed.slice(7), "x".repeat(121), "x".repeat(122)];
  for (const id of ids) assert.equal((await open(id).write("/id", id)).error, undefined);
  for (const id of ids) assert.deepEqual((await open(id).downloadFiles(["/id"]))[0].content, bytes(id));
  for (const id of [undefined, "", "\ud800"]) assert.match((await open(id).ls("/")).error, /thread/);
});

test("first uses at once all land", async () => {
  const use = async (_, i) =>
    i % 2 ? open("race").write(`/n/${i}`, "x") : (await open("race").uploadFiles([[`/n/${i}`, PNG]]))[0];
  for (const result of await Promise.all(Array.from({ length: 16 }, use))) assert.ifError(result.error);
  assert.equal(paths(await open("race").ls("/n")).length, 16);
});

test("a workspace has its TTL and its actor, and is forked again once dropped", async () => {
  const b = open("ttl", { ttlSeconds: 3600, actor: "planner" });
  await b.write("/top.py", "mine");
  const headers = { Authorization: `Bearer ${options.token.trim()}` };
  assert.ok((await (await fetch(`${options.url}/v1/workspaces/thread-ttl`, { headers })).json()).expires);
  assert.match(cairn("log", "thread-ttl"), /planner/);
  cairn("drop", "thread-ttl", "--force");
  assert.deepEqual((await b.downloadFiles(["/top.py"]))[0].content, bytes("two\n"));
  assert.deepEqual(await open("blank", { template: undefined }).ls("/"), { files: [] });
});

test("reads page", async () => {
  const b = open("read");
  const text = { mimeType: "text/plain", totalLines: 3 };
  const main = "/src/app/main.py";
  assert.deepEqual(await b.read(main, 1, 1), { ...text, content: "two", startLine: 2, endLine: 2, nextOffset: 2 });
  assert.deepEqual(await b.read("/crlf.txt", -5, Infinity), {
    ...text,
    content: "a\nb\nc\n",
    startLine: 1,
    endLine: 3,
  });
  assert.equal((await b.read(main, 0, 0)).content, "");
  assert.match((await b.read(main, 3)).error, /3 lines/);
  assert.match((await b.read("/src")).error, /is a directory/);
  await b.write("/empty", "");
  assert.equal((await b.read("/empty")).content, "");
});

test("a large file can be the first use, and paging skips none of it", async () => {
  const b = open("big");
  const content = `${"é".repeat(4000)}\u0001\n`.repeat(2200);
  assert.ifError((await b.write("/big", content)).error);
  const pages = [];
  for (let page = { nextOffset: 0 }; page.nextOffset !== undefined; pages.push(page.content)) {
    page = await b.read("/big", page.nextOffset, 5000);
  }
  assert.ok(pages.length > 1 && pages.join("\n") === content);
  await b.write("/line", `${"x".repeat(5 << 20)}\nend\n`);
  const cut = await b.read("/line");
  assert.ok(cut.content.endsWith("is cut]"));
  assert.equal((await b.read("/line", cut.nextOffset)).content, "end\n");
});

test("bytes stay as they are", async () => {
  const b = open("bytes");
  const blob = Uint8Array.from({ length: 256 }, (_, i) => i);
  await b.uploadFiles(Object.entries({ "/blob": blob, "/none": bytes(""), "/bom": bytes("\ufeffa\r\n") }));
  const got = await b.downloadFiles(["/blob", "/none"]);
  assert.deepEqual([got[0].content, got[1].content], [blob, bytes("")]);
  assert.deepEqual(await b.read("/logo.png", 7, 1), { content: PNG, mimeType: "image/png" });
  assert.match((await b.read("/blob")).error, /not text/);
  assert.deepEqual((await b.readRaw("/blob")).data.content, blob);
  const { data } = await b.readRaw("/bom");
  assert.equal(data.content, "\ufeffa\r\n");
  assert.ok(Math.abs(Date.parse(data.modified_at) - Date.now()) < 120_000);
  assert.deepEqual(paths(await b.grep("ABC")), []);
});

test("a bad edit changes nothing", async () => {
  const b = open("edit");
  await b.write("/f", "x x\n");
  for (const old of ["", "x", "z"]) assert.ok((await b.edit("/f", old, "y")).error);
  assert.equal((await b.edit("/f", "x", "y", true)).occurrences, 2);
  assert.equal(cairn("cat", "thread-edit", "/f"), "y y\n");
});

test("glob and grep", async () => {
  const b = open("find");
  assert.deepEqual(paths(await b.glob("*.py")), ["/src/app/main.py", "/top.py"]);
  assert.deepEqual(paths(await b.glob("/*.py")), ["/top.py"]);
  assert.deepEqual(paths(await b.glob("app/*", "/src")), ["/src/app/main.py"]);
  const matches = [{ path: "/src/app/main.py", line: 2, text: "two" }];
  assert.deepEqual(await b.grep("two", "/src", "*.py"), { matches, truncated: false });
  assert.deepEqual(paths(await b.grep("t.o")), []);
  for (const most of [0, 1, 2]) {
    const found = await b.grep("two", null, null, most);
    assert.deepEqual([found.matches.length, found.truncated], [most, most < 2]);
  }
});

test("odd names work in every method", async () => {
  const b = open("names");
  for (const name of [
    "a b",
    "100%",
    "%2e%2e",
    "%2F",
    "q?x=1",
    "#h",
    "..a",
    "é\u00a0日本😀",
    "a\\b",
    '"q"',
    "n\n\x01\\",
  ]) {
    const path = `/odd/${name}`;
    assert.deepEqual(await b.uploadFiles([[path, bytes("old")]]), [{ path, error: null }]);
    assert.equal((await b.edit(path, "old", "new")).occurrences, 1);
    assert.equal((await b.read(path)).content, "new");
    assert.deepEqual((await b.downloadFiles([path]))[0].content, bytes("new"));
    for (const found of [b.ls("/odd"), b.glob("*", "/odd"), b.grep("new", "/odd")]) {
      assert.deepEqual(paths(await found), [path]);
    }
    assert.deepEqual(await b.delete(path), { path });
  }
  await b.uploadFiles([["/../../thread-other/files//./x", bytes("here")]]);
  assert.equal(cairn("cat", "thread-names", "/thread-other/files/x"), "here");
});

test("the framework's directories are in scratch space", async () => {
  const b = open("own");
  for (const own of ["/large_tool_results", "/conversation_history"]) {
    for (const found of [b.ls(own), b.glob("*", own), b.grep("x", `${own}/`)]) assert.deepEqual(paths(await found), []);
    const both = [`${own}/a.md`, `${own}/b.md`];
    await b.write(`/src/..${both[0]}`, "old");
    await b.edit(both[0], "old", "needle");
    await b.uploadFiles([[both[1].slice(1), bytes("needle")]]);
    const searches = [b.ls(own), b.glob("*.md", own), b.glob(`${own}/*`), b.glob(`${own.slice(1)}/**`)];
    for (const found of [...searches, b.grep("needle", own), b.grep("needle", "/", `${own}/*.md`)]) {
      assert.deepEqual(paths(await found), both);
    }
    assert.equal((await b.readRaw(both[0])).data.content, "needle");
    assert.equal(cairn("cat", "thread-own", `/.cairn${both[1]}`), "needle");
    assert.ifError((await b.delete(both[1])).error);
    assert.ok((await b.read(both[1])).error.startsWith(`${both[1]}: no such file`));
  }
  assert.equal(cairn("diff", "thread-own"), "");
  await b.write("/large_tool_results.md", "mine\n");
  assert.match(cairn("diff", "thread-own"), /\+mine/);
});

test("a failed transfer has the framework's code", async () => {
  const b = open("codes");
  await b.ls("/");
  writeFileSync(join(dir, "policy"), "rules: [{deny: read, paths: [/top.py]}]");
  cairn("policy", "thread-codes", join(dir, "policy"));
  const codes = (results) => results.map((result) => result.error);
  const tried = ["/", "/src", "/top.py", "/a\0", "", "/new"];
  const want = ["is_directory", "is_directory", "permission_denied", "invalid_path", "invalid_path"];
  assert.deepEqual(codes(await b.downloadFiles(tried)), [...want, "file_not_found"]);
  assert.deepEqual(codes(await b.uploadFiles(tried.map((path) => [path, PNG]))), [...want, null]);
});

test("no method throws, and no fault passes for a missing file", async (t) => {
  cairn("create", "gone");
  const orphan = { template: "gone", token: addToken("--template", "gone") };
  cairn("drop", "gone");
  const faults = [
    { token: "wrong" },
    orphan,
    { url: await mock(t, (request) => request.destroy()) },
    { url: await mock(t, (_, response) => response.writeHead(502).end("<html>")) },
    { url: await mock(t, () => {}), timeoutSeconds: 0.05 },
  ];
  for (const fault of faults) {
    const b = open("fault", fault);
    const own = "/large_tool_results";
    const calls = [b.ls(own), b.read("/f"), b.readRaw("/f"), b.write("/f", ""), b.edit("/f", "a", "b"), b.delete("/f")];
    const transfers = [...(await b.uploadFiles([["/f", PNG]])), ...(await b.downloadFiles(["/f"]))];
    for (const { error } of [...(await Promise.all([...calls, b.glob("*"), b.grep("x")])), ...transfers]) {
      assert.ok(error && error !== "file_not_found", JSON.stringify([fault.url, error]));
    }
  }
  for (const bad of [{ token: "a\nb" }, { prefix: "" }, { prefix: "a/" }, { url: "file:///" }, { actor: "a b" }]) {
    assert.throws(() => open("x", bad), TypeError);
  }
});

test("a redirect is not followed", async (t) => {
  let reached = 0;
  const Location = await mock(t, (_, response) => response.end(String(++reached)));
  const b = open("moved", { url: await mock(t, (_, response) => response.writeHead(307, { Location }).end()) });
  assert.match((await b.ls("/")).error, /307/);
  assert.match((await b.readRaw("/f")).error, /307/);
  assert.equal(reached, 0);
});

test("a 429 is waited out, but not for ever", async (t) => {
  await open("slow").ls("/");
  const b = open("slow", { token: addToken("--rate", "2") });
  const start = Date.now();
  for (let i = 0; i < 6; i++) assert.ifError((await b.ls("/")).error);
  assert.ok(Date.now() - start >= 1000);
  let tries = 0;
  const url = await mock(t, (_, response) => response.writeHead(429, { "Retry-After": "0" }).end(String(++tries)));
  assert.match((await open("slow", { url }).ls("/")).error, /429/);
  assert.equal(tries, 6);
});
