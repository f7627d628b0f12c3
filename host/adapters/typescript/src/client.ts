// The part of cairn's HTTP API that the backend uses.

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const MAX_NAME = 128;
const MAX_PREFIX = MAX_NAME - "sha256.".length - 64;
const MAX_RESULT = 4 << 20;
const SMALL_BODY = 64 << 10;
const RETRIES = 5;
const MAX_WAIT_SECONDS = 5;

export interface CairnOptions {
  /** Where `cairn serve` listens, such as http://127.0.0.1:7411. */
  url: string;
  /** From `cairn token add`. Making workspaces needs the right to manage. */
  token: string;
  /** WORKSPACE or WORKSPACE@SNAPSHOT to fork. Without it, a thread starts empty. */
  template?: string | undefined;
  /** The start of each workspace's name. The default is "thread-". */
  prefix?: string | undefined;
  /** The server drops a workspace that has not been used for this long. */
  ttlSeconds?: number | undefined;
  /** One thread for all calls. The default is the thread_id of the run that makes each call. */
  threadId?: string | undefined;
  /** A name for history and the audit log. */
  actor?: string | undefined;
  /** For each request. The default is 150, a little over the server's limit on a tool. */
  timeoutSeconds?: number | undefined;
}

/** A Failure's status is the HTTP status that it is like, or 0 if it says nothing about a file. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }
}

interface Answer {
  status: number;
  headers: Headers;
  body: Uint8Array;
}

type Body = string | Uint8Array;

export class Client {
  readonly #options: CairnOptions;
  readonly #base: string;
  readonly #prefix: string;
  readonly #headers: Record<string, string>;

  constructor(options: CairnOptions) {
    const url = new URL(options.url);
    const token = options.token?.trim() ?? "";
    this.#prefix = options.prefix ?? "thread-";
    if (!/^https?:$/.test(url.protocol)) throw new TypeError("url must start with http:// or https://");
    if (!/^[!-~]+$/.test(token)) throw new TypeError('token must be one that "cairn token add" printed');
    if (!/^\w[\w.-]*$/.test(this.#prefix) || this.#prefix.length > MAX_PREFIX) {
      throw new TypeError(`prefix must be the start of a workspace's name, of 1 to ${MAX_PREFIX} ASCII characters`);
    }
    if (options.actor !== undefined && !/^[\w.:@-]{1,64}$/.test(options.actor)) {
      throw new TypeError("actor must be 1 to 64 letters, digits and _ . : @ -");
    }
    this.#options = { ...options };
    this.#base = `${url.origin}${url.pathname.replace(/\/+$/, "")}/v1/workspaces`;
    this.#headers = { Authorization: `Bearer ${token}`, ...(options.actor && { "Cairn-Actor": options.actor }) };
  }

  /** An id that is kept has no dot and a hashed one has, so no two threads share a name. */
  name(thread: string): string {
    if (thread === "" || /\p{Surrogate}/u.test(thread)) throw new Failure("a thread's id must be text, and not empty");
    if (/^[\w-]+$/.test(thread) && this.#prefix.length + thread.length <= MAX_NAME) return this.#prefix + thread;
    return `${this.#prefix}sha256.${createHash("sha256").update(thread).digest("hex")}`;
  }

  async tool<Data>(workspace: string, tool: string, args: object): Promise<Data> {
    const answer = await this.#use(workspace, "POST", `tools/${tool}?max_result=${MAX_RESULT}`, JSON.stringify(args));
    if (answer.status !== 200) throw new Failure(detail(answer));
    const result = JSON.parse(text(answer)) as { text: string; data: Data; is_error: boolean; error_status?: number };
    if (result.is_error) throw new Failure(result.text.replace(/^Error: /m, "").trimEnd(), result.error_status);
    return result.data;
  }

  /** Downloads a file, or given content, uploads it. */
  async file(workspace: string, path: string, content?: Uint8Array): Promise<Answer> {
    if (path === "/") throw new Failure("/: is a directory", 400); // the route needs a path
    const route = `files${path.split("/").map(encodeURIComponent).join("/")}`;
    const answer = await this.#use(workspace, content ? "PUT" : "GET", route, content);
    if (answer.status >= 300) throw new Failure(detail(answer), answer.status);
    return answer;
  }

  // Nothing is remembered about a workspace, since it may expire or be dropped at any time.
  async #use(workspace: string, method: string, route: string, body?: Body): Promise<Answer> {
    const send = () => this.#send(method, `/${workspace}/${route}`, body);
    // A large body could be cut off by an early 404, which would then be lost.
    if ((body?.length ?? 0) <= SMALL_BODY) {
      const answer = await send();
      if (answer.status !== 404) return answer;
    }
    await this.#ensure(workspace);
    return send();
  }

  async #ensure(name: string): Promise<void> {
    let answer = await this.#send("GET", `/${name}`);
    if (answer.status === 404) {
      const { template: fork, ttlSeconds: ttl_seconds } = this.#options;
      answer = await this.#send("POST", "", JSON.stringify({ name, fork, ttl_seconds }));
    }
    if (answer.status >= 300 && answer.status !== 409) {
      throw new Failure(`cannot open or make the workspace ${name}: ${detail(answer)}`);
    }
  }

  // Only a 429 is tried again: after any other failure, an edit may have been made.
  async #send(method: string, route: string, body?: Body): Promise<Answer> {
    for (let tries = 0; ; tries++) {
      const response = await fetch(this.#base + route, {
        method,
        body: (body ?? null) as BodyInit | null,
        headers: { ...this.#headers, ...(typeof body === "string" && { "Content-Type": "application/json" }) },
        redirect: "manual",
        signal: AbortSignal.timeout(Math.ceil((this.#options.timeoutSeconds ?? 150) * 1000)),
      });
      const { status, headers } = response;
      const answer = { status, headers, body: new Uint8Array(await response.arrayBuffer()) };
      if (status !== 429 || tries === RETRIES) return answer;
      const asked = headers.get("Retry-After") ?? "";
      const seconds = /^\d+$/.test(asked) ? Math.min(Number(asked), MAX_WAIT_SECONDS) : 1;
      await sleep(seconds * (1000 + 250 * Math.random())); // or all who were refused come back at once
    }
  }
}

function text(answer: Answer): string {
  return new TextDecoder().decode(answer.body);
}

function detail(answer: Answer): string {
  try {
    const said: unknown = JSON.parse(text(answer)).detail;
    if (typeof said === "string") return said;
  } catch {
    // A proxy's answer need not be JSON.
  }
  return `the server answered with status ${answer.status}`;
}
