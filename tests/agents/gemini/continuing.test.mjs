// What the model receives in a new session is compared with what the original session sent it.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { projectWithGemini, recordedGemini } from "../../support/agents/gemini.mjs";
import { history, SUMMARY, USAGE } from "../../support/models/gemini.mjs";
import { timeline } from "../../support/timeline.mjs";

const said = (role, text) => ({ role, type: "text", text });

/** Gemini CLI puts this between a result and a prompt. */
const FILLER = said("model", "[The previous response was interrupted before it completed.]");

test("continuing inside a batch of calls keeps the history up to that call", async (t) => {
  const { sandbox, project, model, gemini } = await recordedGemini(t);
  const [a, b, c] = ["a", "b", "c"].map((name) => gemini.write(name, name, name));
  await gemini.prompt("Write three", [gemini.shell("echo hello"), ["Writing.", a, b, c]]);
  const { launch } = await sandbox.turnback("continue", b.nativeId);

  const blocks = history(await gemini.resume(launch, "Go on", [gemini.write("d", "d")]));
  const expected = history(model.requests("Write three").at(-1)).filter(({ id }) => id !== "c");
  assert.deepEqual(blocks.slice(0, -1), [...expected, FILLER, said("user", "Go on")]);
  assert.match(blocks.at(-1).text, /^<hook_context>.*Turnback.*"c"/);

  const { runs } = await timeline(sandbox);
  assert.equal(runs.at(-1).title, "Go on");
  await sandbox.turnback("rollback", runs.at(-1).checkpoints[0].id, "--before", "--yes");
  assert.deepEqual(Object.keys(project.picture()), ["a", "b", "c"]);
});

test("a compaction in the middle of a run can be continued from either side", async (t) => {
  const { sandbox, model, gemini } = await recordedGemini(t);
  await gemini.prompt("One", [Array.from({ length: 4000 }, (_, number) => number).join()]);
  const [a, b] = ["a", "b"].map((name) => gemini.write(name, name, name));
  await gemini.prompt("Two", [[a, { promptTokens: 600_000 }], b, "Wrote both."]);

  const { runs, checkpoints, message } = await timeline(sandbox);
  assert.deepEqual(
    runs.map(({ title }) => title),
    ["One", "Two"],
  );
  const compactions = checkpoints.filter(({ kind }) => kind === "compaction");
  assert.deepEqual(
    compactions.map(({ compaction: it }) => [it.status, it.automatic, it.tokensBefore]),
    [["done", true, 600_000 + USAGE.output]],
  );

  const late = await sandbox.turnback("continue", message("Wrote both.").id);
  const compacted = history(model.requests("Two").at(-1));
  assert.deepEqual(compacted[0], said("user", SUMMARY));
  assert.deepEqual(history(await gemini.resume(late.launch, "Late")), [
    ...compacted,
    said("model", "Wrote both."),
    said("user", "Late"),
  ]);

  const early = await sandbox.turnback("continue", runs[1].checkpoints[0].id, "--before");
  const [prompt, reply] = history(model.requests("Two")[0]);
  assert.deepEqual(history(await gemini.resume(early.launch, "Early")).slice(0, 3), [
    prompt,
    reply,
    said("user", "Early"),
  ]);
});

test("an imported session is undone from its records, and continues once deleted", async (t) => {
  const files = { "a.txt": "1\n2\n3\n4\n5\n", "dos.txt": "x\r\ny\r\n", "mixed.txt": "a\r\nb\n" };
  const { sandbox, project, model, gemini } = await projectWithGemini(t, files);
  const before = project.picture();
  const shell = gemini.shell("true");
  await gemini.prompt("Change", [
    gemini.edit("a.txt", "1", "one"),
    gemini.edit("dos.txt", "y", "Y\nZ"),
    gemini.write("mixed.txt", "c\nd\n"),
    gemini.write("new.txt", "new\n"),
    gemini.edit("newer.txt", "", "newer\n"),
    gemini.subagent("Do a part", [gemini.write("part.txt", "part\n")]),
    shell,
    "Changed.",
  ]);
  project.write({ "a.txt": project.read("a.txt").replace("5", "five") });

  assert.equal((await sandbox.turnback("import")).sessions.length, 1);
  assert.equal((await sandbox.turnback("import")).records, 0);
  fs.rmSync(sandbox.home.path(".gemini/tmp"), { recursive: true });
  fs.rmSync(sandbox.home.path(".gemini/history"), { recursive: true });
  fs.rmSync(sandbox.home.path(".gemini/projects.json"));

  const args = ["--json", "rollback", "run:1", "--before", "--files-only", "--yes"];
  const { gaps } = JSON.parse((await sandbox.run("turnback", args, { code: 3 })).stdout);
  assert.deepEqual(
    gaps.map(({ nativeId }) => nativeId),
    [shell.nativeId],
  );
  const kept = { ...before["a.txt"], bytes: "1\n2\n3\n4\nfive\n" };
  assert.deepEqual(project.picture(), { ...before, "a.txt": kept });

  const { launch } = await sandbox.turnback("continue", "run:1");
  assert.deepEqual(history(await gemini.resume(launch, "Again")), [
    ...history(model.requests("Change").at(-1)),
    said("model", "Changed."),
    said("user", "Again"),
  ]);
});
