// What every agent must get through. A new agent brings a driver, and no tests of its own.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { AGENTS, getsEveryScenario } from "../../support/agents/all.mjs";
import { withoutPlaceholders } from "../../support/agents/codex.mjs";
import { conversation } from "../../support/models/conversation.mjs";
import { changes, reimported, timeline } from "../../support/timeline.mjs";

const lines = (first, last) => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;

const SCENARIOS = {
  async "every kind of call goes back beside the person's work, and a cut continues"(world) {
    const { sandbox, project, model, agent } = world;
    const files = { "cart.txt": lines("one", "nine"), "gone.bin": Buffer.from([0, 255]) };
    project.write({ ...files, ".gitignore": "*.log\n" });
    await sandbox.commitProject();
    project.write({ "newest.txt": "committed\n" });
    await sandbox.commitProject();
    const head = async () => (await sandbox.run("git", ["rev-parse", "HEAD"])).stdout;
    const [before, headBefore] = [withoutPlaceholders(project), await head()];
    const theirs = { "notes.txt": "mine\n", "server.log": "GET /\n" };
    const meanwhile = () => {
      project.write({ ...theirs, "cart.txt": lines("ONE", "mine") });
      return [agent.write("left.txt", "left\n"), agent.shell("echo right > right.txt")];
    };
    const delegation = agent.subagent?.("Help out", [agent.write("helper.txt", "helped\n")]);

    await agent.prompt("Do it all", [
      ["Starting over.", agent.shell("git reset -q --hard HEAD~1")],
      agent.edit("cart.txt", "one", "ONE"),
      agent.shell("rm gone.bin"),
      meanwhile,
      ...[delegation ?? []].flat(),
      "All done.",
    ]);

    const live = await timeline(sandbox, isOverWith("All done."));
    const [reset, edit, removal] = calls(live);
    assert.match(reset.git[0], /^moved main from/);
    assert.deepEqual([edit, removal].map(changes), [["modified cart.txt"], ["deleted gone.bin"]]);
    const created = ["left.txt", "right.txt", ...(delegation ? ["helper.txt"] : [])];
    assert.deepEqual(
      new Set(calls(live).slice(3).flatMap(changes)),
      new Set(created.map((name) => `created ${name}`)),
    );
    assert.deepEqual(new Set(calls(live).map(({ status }) => status)), new Set(["done"]));
    const { problems, agents } = await sandbox.turnback("status");
    assert.deepEqual(problems, []);
    assert.match(
      agents.find(({ name }) => name === world.name).message,
      /^The hooks are installed/,
    );

    const { launch } = await sandbox.turnback("continue", removal.id);
    const rollback = ["rollback", "run:1", "--before", "--session", live.session.id, "--yes"];
    // No editor has reported the person's saves, so the rollback keeps them and asks.
    const { stdout } = await sandbox.run("turnback", ["--json", ...rollback], { code: 3 });
    assert.match(JSON.parse(stdout).notice, /Not restored: cart.txt, notes.txt$/);
    const kept = { ...theirs, "cart.txt": lines("one", "mine") };
    const expected = Object.entries(kept).map(([name, bytes]) => [name, { mode: "644", bytes }]);
    assert.deepEqual(withoutPlaceholders(project), { ...before, ...Object.fromEntries(expected) });
    assert.equal(await head(), headBefore);

    const rest = after(model.requests("Do it all")[3], await agent.resume(launch, "Go on"));
    assert.match(rest, /Go on/);
    assert.doesNotMatch(rest, /echo right|All done/);
  },

  async "repeated call ids get a row each, and a dropped run is left out"(world) {
    const { sandbox, project, model, agent } = world;
    const append = () => agent.shell("echo more >> count.txt", "call_0");
    await agent.prompt("Count", [append(), append(), "Counted."]);
    await agent.prompt("Be secret", [agent.shell("touch secret.txt", "call_0"), "Hidden."]);

    const live = await timeline(sandbox, isOverWith("Hidden."));
    const owned = [["created count.txt"], ["modified count.txt"], ["created secret.txt"]];
    assert.deepEqual(calls(live).map(changes), owned);
    const rows = (found) => calls(found).map(({ summary, status }) => [summary, status]);
    await sandbox.turnback("revert", calls(live)[1].id, "--yes");
    assert.equal(project.read("count.txt"), "more\n");
    assert.deepEqual(rows(await reimported(sandbox)), rows(live));

    const { launch } = await sandbox.turnback("context", "--drop", "run:2", "--new");
    const sent = JSON.stringify(conversation(await agent.resume(launch, "Go on")));
    assert.match(sent, /Count.*echo more.*Counted\..*Go on/);
    assert.doesNotMatch(sent, /touch secret|Hidden/);
    // Some agents leave a repeated call out themselves.
    const own = JSON.stringify(conversation(model.requests("Count").at(-1)));
    assert.deepEqual(sent.match(/echo more/g), own.match(/echo more/g));
  },

  async "a handover arrives as text, its edit is undone from the transcript, and a missing hook program is not in the way"(
    world,
  ) {
    const { sandbox, project, agent, name } = world;
    project.write({ "cart.txt": lines("one", "nine") });
    await sandbox.run("turnback", ["run", "--", "echo", "The shop is open"]);
    const { launch } = await sandbox.turnback("continue", "run:1", "--agent", name);
    await sandbox.turnback("daemon", "stop");
    const program = `${sandbox.turnbackHome}/bin/turnback`;
    fs.rmSync(program);

    const steps = [agent.edit("cart.txt", "one", "ONE"), agent.shell("true"), "Edited."];
    const sent = JSON.stringify(conversation(await agent.resume(launch, "Go on", steps)));
    assert.match(sent, /another coding agent.*The shop is open.*Go on/);
    assert.equal(project.read("cart.txt"), lines("ONE", "nine"));

    project.write({ "cart.txt": lines("ONE", "mine") });
    const edit = calls(await reimported(sandbox)).find(({ summary }) => summary === "cart.txt");
    await sandbox.turnback("revert", edit.id, "--yes");
    assert.equal(project.read("cart.txt"), lines("one", "mine"));
  },
};

/** Asserts that `request` begins with exactly the conversation of `earlier`, and gives the rest as JSON. */
function after(earlier, request) {
  const [kept, sent] = [earlier, request].map(conversation);
  assert.deepEqual(sent.slice(0, kept.length), kept);
  return JSON.stringify(sent.slice(kept.length));
}

/** Without the reading that Qwen Code demands before an edit. */
function calls({ checkpoints }) {
  return checkpoints.filter(({ kind, tool }) => kind === "tool" && tool !== "read_file");
}

function isOverWith(reply) {
  return ({ session, checkpoints }) =>
    !session.active && checkpoints.some(({ summary }) => summary === reply);
}

for (const [name, recorded] of Object.entries(AGENTS)) {
  const count = getsEveryScenario(name) ? undefined : 1;
  for (const [title, scenario] of Object.entries(SCENARIOS).slice(0, count)) {
    test(`${name}: ${title}`, async (t) => {
      const world = await recorded(t);
      // Codex's sandbox keeps `.git` read-only.
      world[name].leaveSandbox?.();
      await scenario({ ...world, name, agent: world[name] });
    });
  }
}
