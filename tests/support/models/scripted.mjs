// What the scripted models share: a server on loopback, the scripts and the requests made.

import { once } from "node:events";
import http from "node:http";
import { until } from "../until.mjs";

/** A subclass speaks one protocol in `serve(request, response)`. */
export class ScriptedModel {
  /** What the agent expects after the address. */
  basePath = "";
  #scripts = new Map();
  #requests = [];
  #passages = [];

  static async start(sandbox, options) {
    const model = new this(options);
    const server = http.createServer((request, response) => model.serve(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    sandbox.defer(() => server.close().closeAllConnections());
    model.url = `http://127.0.0.1:${server.address().port}${model.basePath}`;
    return model;
  }

  /**
   * Answers with one step per request that is made for `prompt`.
   * A step is a block, a list of blocks, or a function that gives either, perhaps later.
   */
  script(prompt, steps) {
    this.#scripts.set(prompt, [...steps]);
  }

  /** The same for a prompt that the agent words itself: all requests that hold `passage` are for it. */
  scriptPassage(passage, steps) {
    this.#passages.push(passage);
    this.script(passage, steps);
  }

  /** The scripted prompts, oldest first. */
  get prompts() {
    return [...this.#scripts.keys()];
  }

  /** Records a request for `prompt`, and gives the step that answers it. */
  takeStep(prompt, body) {
    prompt = this.#passages.find((passage) => JSON.stringify(body).includes(passage)) ?? prompt;
    this.#requests.push({ prompt, body });
    return this.#scripts.get(prompt)?.shift() ?? "Done.";
  }

  /** The requests made for a prompt, oldest first. */
  requests(prompt) {
    return this.#requests.filter((request) => request.prompt === prompt).map(({ body }) => body);
  }

  firstRequest(prompt) {
    return until(`the model to be asked "${prompt}"`, () => this.requests(prompt)[0]);
  }
}
