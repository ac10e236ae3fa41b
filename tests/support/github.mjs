// A stand-in for GitHub's API, and the real `gh` set up so that it can reach nothing else.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { tool } from "./tools.mjs";

const HOST = "github.localhost";
const REPOSITORY = `http://${HOST}/acme/shop`;

export class GitHub {
  /** The variables of each query, oldest first. */
  queries = [];
  /** While this is set, every query is refused. */
  rateLimited = false;
  #sandbox;
  #requests = [];
  #strays = [];

  /** Gives the sandbox's repository a remote here, and puts a logged-in `gh` on its PATH. */
  static async start(sandbox) {
    const github = new GitHub();
    github.#sandbox = sandbox;
    const socket = path.join(sandbox.root, "github.sock");
    const api = http.createServer((request, response) => github.#serve(request, response));
    await once(api.listen(socket), "listening");
    // `gh` sends its API calls to the socket. Anything else ends at this proxy, and fails the test.
    const refuse = (request) => github.#strays.push(request.url) && request.socket.destroy();
    const proxy = http.createServer(refuse).on("connect", refuse);
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    sandbox.defer(() => {
      for (const server of [api, proxy]) server.close().closeAllConnections();
      assert.deepEqual(github.#strays, []);
    });

    const url = `http://127.0.0.1:${proxy.address().port}`;
    const script = `#!/bin/sh\nHTTP_PROXY=${url} HTTPS_PROXY=${url} exec '${tool("gh/bin/gh")}' "$@"\n`;
    fs.writeFileSync(path.join(sandbox.root, "bin/gh"), script, { mode: 0o755 });
    const settings = `version: "1"\nhttp_unix_socket: ${socket}\ntelemetry: disabled\n`;
    sandbox.home.write({ ".config/gh/config.yml": settings });
    github.logIn();
    await sandbox.run("git", ["remote", "add", "origin", `${REPOSITORY}.git`]);
    return github;
  }

  logIn() {
    const hosts = `${HOST}:\n  user: me\n  oauth_token: dummy\n`;
    this.#sandbox.home.write({ ".config/gh/hosts.yml": hosts });
  }

  logOut() {
    this.#sandbox.home.write({ ".config/gh/hosts.yml": "" });
  }

  /** Has Turnback ask every second. It replaces the configuration. */
  switchOn() {
    const project = `[projects.${JSON.stringify(this.#sandbox.project.root)}]`;
    const config = `${project}\npull-requests = true\npull-request-seconds = 1\n`;
    this.#sandbox.home.write({ ".turnback/config.toml": config });
  }

  /** `fields` are those of GitHub's `PullRequest`, which may also be set later. */
  open(branch, title, fields = {}) {
    const request = new PullRequest(this.#requests.length + 1, branch, title);
    this.#requests.unshift(Object.assign(request, fields));
    return request;
  }

  async #serve(request, response) {
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.headers.host !== `api.${HOST}` || request.url !== "/graphql") {
      this.#strays.push(`${request.headers.host}${request.url}`);
      return answer(404, { message: "Not Found" });
    }
    const { query, variables } = await json(request);
    this.queries.push(variables);
    if (this.rateLimited) {
      const message = "API rate limit exceeded for user ID 1.";
      return answer(200, { errors: [{ type: "RATE_LIMITED", message }] });
    }
    if (query.includes("pullRequests(")) {
      return answer(200, { data: { repository: { pullRequests: this.#page(variables) } } });
    }
    const found = this.#requests.find(({ number }) => number === variables.pr_number);
    const errors = [{ type: "NOT_FOUND", message: "Could not resolve to a PullRequest." }];
    answer(200, found ? { data: { repository: { pullRequest: found } } } : { errors });
  }

  #page({ headBranch, limit, endCursor }) {
    const all = this.#requests.filter(({ headRefName }) => headRefName === headBranch);
    const start = Number(endCursor ?? 0);
    const end = start + limit;
    const pageInfo = { hasNextPage: end < all.length, endCursor: String(end) };
    return { totalCount: all.length, nodes: all.slice(start, end), pageInfo };
  }
}

/** Its fields are what the API answers with. */
class PullRequest {
  body = "";
  state = "OPEN";
  isDraft = false;
  isCrossRepository = false;
  author = { login: "me" };
  baseRefName = "main";
  headRefOid = "1".repeat(40);
  createdAt = new Date();
  closedAt = null;
  reviews = { nodes: [] };

  constructor(number, headRefName, title) {
    const url = `${REPOSITORY}/pull/${number}`;
    Object.assign(this, { id: `PR_${number}`, number, url, headRefName, title });
    this.setChecks({});
  }

  /** `state` is `APPROVED`, `CHANGES_REQUESTED` or `COMMENTED`. */
  review(login, state, body = "") {
    const { nodes } = this.reviews;
    const id = `${this.id}_${nodes.length}`;
    nodes.push({ id, author: { login }, state, body, submittedAt: new Date() });
  }

  /** By name: `SUCCESS`, `FAILURE`, or null while it runs. A name with a slash is a commit status. */
  setChecks(results) {
    const nodes = Object.entries(results).map(([name, conclusion]) =>
      name.includes("/")
        ? { __typename: "StatusContext", context: name, state: conclusion ?? "PENDING" }
        : { __typename: "CheckRun", name, conclusion, status: conclusion ? "COMPLETED" : "QUEUED" },
    );
    this.statusCheckRollup = {
      nodes: [{ commit: { statusCheckRollup: { contexts: { nodes } } } }],
    };
  }

  /** Adds a run of a workflow's job, and keeps the earlier ones as GitHub does. */
  runCheck(workflow, name, conclusion) {
    const { nodes } = this.statusCheckRollup.nodes[0].commit.statusCheckRollup.contexts;
    nodes.push({
      __typename: "CheckRun",
      name,
      checkSuite: { workflowRun: { workflow: { name: workflow } } },
      conclusion,
      status: conclusion ? "COMPLETED" : "QUEUED",
      startedAt: conclusion && new Date(this.createdAt.getTime() + nodes.length * 1000),
    });
  }

  merge() {
    Object.assign(this, { state: "MERGED", closedAt: new Date() });
  }

  close() {
    Object.assign(this, { state: "CLOSED", closedAt: new Date() });
  }
}
