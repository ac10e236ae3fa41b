import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { Sandbox } from "../support/sandbox.mjs";
import { tool } from "../support/tools.mjs";
import { follow } from "./page.mjs";
import * as steps from "./person.mjs";
import { addCargo, inCheckout, IS_RELEASE } from "./toolchain.mjs";

/** Returns the folder of the packages, and the function that runs the script. */
function packaging(sandbox) {
  const [env, folder] = [addCargo(sandbox), sandbox.folder("packages")];
  const script = [inCheckout("packaging/build.mjs"), "--out", folder.root];
  const build = (args, code) => sandbox.run(process.execPath, [...script, ...args], { env, code });
  return { folder, build };
}

test("unpacked from the archive, it does its job and leaves the agents as they were", async (t) => {
  const person = await steps.newcomer(t, ".local/bin/turnback");
  const { sandbox } = person;
  const before = steps.agentFiles(person);
  const { folder, build } = packaging(sandbox);
  await build(["archive", "vscode", ...(IS_RELEASE ? [] : ["--program", tool("turnback")])]);

  const { stdout } = await sandbox.run(inCheckout("packaging/smoke-test"), [folder.root]);
  assert.match(stdout, /\.tar\.gz: OK.*To record your own.*\.vsix: OK.*To record your own/s);

  const share = sandbox.home.path(".local/share");
  fs.mkdirSync(share, { recursive: true, mode: 0o700 });
  const install = () => follow(sandbox, "From an archive", { cwd: folder.root });
  await install();
  assert.equal(fs.statSync(share).mode & 0o777, 0o700);

  const notices = sandbox.home.read(".local/share/doc/turnback/THIRD-PARTY-LICENSES.txt");
  assert.match(notices, /^tokio \S+ \(MIT\)/m);
  assert.match(notices, /^zstd-sys \S+: zstd\/LICENSE\n\nBSD License/m);
  assert.doesNotMatch(notices, /^ts-rs /m);
  const vsix = await sandbox.run("unzip", ["-p", folder.path("*.vsix"), "extension/LICENSE.txt"]);
  assert.ok(vsix.stdout.includes(notices));

  await steps.assertCompletes(person);
  await steps.assertHasManual(person);
  await steps.takeFirstSteps(person);
  // An upgrade replaces the file of the daemon that is running.
  await steps.doMainJob(person, install);

  await steps.uninstall(person);
  steps.assertSettingsAsBefore(person, before);
  await steps.assertAgentsWork(person);
});

test("deleting the program and its folder, with the hooks left in, disturbs no agent", async (t) => {
  const person = await steps.newcomer(t, "turnback");
  const { sandbox, agents } = person;
  fs.symlinkSync(tool("turnback"), sandbox.home.path("turnback"));
  await sandbox.turnback("setup");
  await agents.codex.trustHooks();
  await sandbox.turnback("checkpoint");
  const { pid } = await sandbox.turnback("status");
  // Nothing else can reach that daemon once its socket is gone.
  sandbox.defer(() => sandbox.kill([pid]));

  fs.rmSync(sandbox.home.path("turnback"));
  await follow(sandbox, "The history");
  await steps.assertAgentsWork(person);
});

test("the archive for Windows is a zip, and a program that cannot run here needs --native", async (t) => {
  const sandbox = new Sandbox(t);
  const { folder, build } = packaging(sandbox);
  sandbox.project.write({ "foreign.exe": "MZ" });
  const windows = ["archive", "--target=x86_64-pc-windows-msvc", "--program=foreign.exe"];

  assert.match((await build(windows, 1)).stderr, /runs on this machine with --native/);
  assert.deepEqual(folder.picture(), {});

  await build([...windows, "--native", tool("turnback")]);
  await sandbox.run("unzip", ["-q", folder.path("*.zip")]);
  const top = fs.readdirSync(sandbox.project.root).find((name) => name.endsWith("msvc"));
  const read = (name) => sandbox.project.read(`${top}/${name}`);
  assert.equal(read("bin/turnback.exe"), "MZ");
  assert.match(read("share/powershell/turnback.ps1"), /Register-ArgumentCompleter/);
  assert.match(read("share/doc/turnback/THIRD-PARTY-LICENSES.txt"), /^windows-sys /m);
});
