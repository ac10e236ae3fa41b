import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { projectWithClaude } from "../../support/agents/claude.mjs";
import { Gemini, recordedGemini } from "../../support/agents/gemini.mjs";
import { history as claudeHistory } from "../../support/models/anthropic.mjs";
import { GeminiModel, history, USAGE } from "../../support/models/gemini.mjs";

test("a dropped middle run does not reach the model, and the meter is right", async (t) => {
  const { sandbox, model, gemini } = await recordedGemini(t);
  await gemini.prompt("One", [gemini.write("a", "a"), "First."]);
  await gemini.prompt("Two", [gemini.write("b", "b"), "Second."]);
  await gemini.prompt("Three", [gemini.write("c", "c"), "Third."]);

  const [{ context }] = (await sandbox.turnback("sessions")).sessions;
  assert.deepEqual(
    [context.used, context.window, context.compactsAt],
    [USAGE.prompt + USAGE.output, 1_048_576, 524_288],
  );

  const chats = () => fs.readdirSync(path.dirname(gemini.transcript()));
  const before = chats();
  assert.match((await sandbox.run("turnback", ["compact"], { code: 1 })).stderr, /Type \/compress/);
  assert.deepEqual(chats(), before);

  const { launch } = await sandbox.turnback("context", "--drop", "run:2", "--new", "--print");
  const original = history(model.requests("Three").at(-1));
  assert.deepEqual(history(await gemini.resume(launch, "Four")), [
    ...original.slice(0, 4),
    ...original.slice(8),
    { role: "model", type: "text", text: "Third." },
    { role: "user", type: "text", text: "Four" },
  ]);
});

test("a session goes from Claude Code to Gemini CLI with attachments, and back", async (t) => {
  const png =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const files = {
    "dist/the spec.md": "Prices are in cents.\n",
    "a.png": Buffer.from(png, "base64"),
  };
  const { sandbox, project, claude } = await projectWithClaude(t, files);
  const gemini = new Gemini(sandbox, await GeminiModel.start(sandbox));
  await sandbox.turnback("setup");
  await claude.prompt("? Begin here", [claude.shell("echo from-claude"), "Claude began."]);

  const attach = Object.keys(files).flatMap((name) => ["--attach", project.path(name)]);
  const args = ["run:1", "--agent", "gemini", "--prompt", "Take over", ...attach, "--print"];
  const there = await sandbox.turnback("continue", ...args);
  const steps = [gemini.shell("echo from-gemini"), "Gemini went on."];
  const [prompt, reply, ...rest] = history(await gemini.resume(there.launch, "Take over", steps));
  assert.deepEqual([prompt.role, reply.role], ["user", "model"]);
  assert.match(prompt.text, /\? Begin here/);
  assert.match(reply.text, /echo from-claude.*Claude began\./s);
  assert.ok(rest.some(({ text }) => text?.includes("Prices are in cents.")));
  assert.ok(rest.some(({ data }) => data === png));

  const back = await sandbox.turnback("continue", "run:2", "--agent", "claude", "--print");
  const texts = claudeHistory(await claude.resume(back.launch, "Finish")).map(({ text }) => text);
  const order =
    /Begin here.*Claude began\..*Take over.*echo from-gemini.*Gemini went on\..*Finish/s;
  assert.match(texts.join("\n"), order);
});
