// A client of `turnback lsp`, as an editor is.

export class Editor {
  #server;
  #unread = Buffer.alloc(0);
  #waiting = new Map();
  #lastId = 0;

  static async connect(sandbox) {
    const editor = new Editor();
    editor.#server = sandbox.start("turnback", ["lsp"], { onOutput: (text) => editor.#hear(text) });
    await editor.request("initialize", { capabilities: {} });
    editor.#send({ method: "initialized", params: {} });
    return editor;
  }

  request(method, params) {
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  async close() {
    await this.request("shutdown");
    this.#send({ method: "exit" });
    this.#server.stdin.end();
    await this.#server.exited;
  }

  #send(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.#server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  #hear(text) {
    this.#unread = Buffer.concat([this.#unread, Buffer.from(text)]);
    for (;;) {
      const start = this.#unread.indexOf("\r\n\r\n") + 4;
      const end = start + parseInt(this.#unread.toString("latin1", 0, start).split(":")[1]);
      if (start < 4 || this.#unread.length < end) return;
      const { id, result, error } = JSON.parse(this.#unread.toString("utf8", start, end));
      this.#unread = this.#unread.subarray(end);
      if (error) this.#waiting.get(id).reject(new Error(error.message));
      else this.#waiting.get(id)?.resolve(result);
      this.#waiting.delete(id);
    }
  }
}
