import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { commandsUnder, follow, shell } from "./page.mjs";
import * as steps from "./person.mjs";
import {
  addCargo,
  CARGO_HOME,
  inCheckout,
  IS_RELEASE,
  targetWithDependencies,
} from "./toolchain.mjs";

/** The checkout as it is now, committed or not, as the URL of a repository. */
async function repository(sandbox) {
  const name = path.basename(sandbox.root);
  const folder = sandbox.folder(name).root;
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  const git = (...args) => sandbox.run("git", [...identity, ...args], { cwd: folder });
  await git("init", "-q");
  await git(`--work-tree=${inCheckout("")}`, "add", "-A");
  await git("commit", "-q", "-m", "Now");

  // Cargo keeps its copies of the repository under that name.
  sandbox.defer(() => {
    for (const copies of ["git/db", "git/checkouts"].map((one) => path.join(CARGO_HOME, one))) {
      const all = fs.existsSync(copies) ? fs.readdirSync(copies) : [];
      for (const copy of all.filter((one) => one.startsWith(`${name}-`))) {
        fs.rmSync(path.join(copies, copy), { recursive: true });
      }
    }
  });
  return `file://${folder}`;
}

test("installed with cargo, it does its job and leaves the agents as they were", async (t) => {
  const person = await steps.newcomer(t, ".cargo/bin/turnback");
  const { sandbox } = person;
  const before = steps.agentFiles(person);
  const env = { ...addCargo(sandbox), REPOSITORY: await repository(sandbox) };
  env.CARGO_TARGET_DIR = IS_RELEASE
    ? sandbox.folder("target").root
    : targetWithDependencies(sandbox);

  const install = commandsUnder("With cargo") + (IS_RELEASE ? "" : " --debug");
  const { stderr } = await shell(sandbox, install, { env });
  t.diagnostic(`cargo compiled ${stderr.match(/(?<=Compiling )\S+/g).join(", ")}`);
  t.diagnostic(stderr.match(/Finished.*/)[0]);
  await follow(sandbox, "Completions and manual pages");

  await steps.assertCompletes(person);
  await steps.assertHasManual(person);
  await steps.takeFirstSteps(person);
  await steps.doMainJob(person);

  await steps.uninstall(person, () => follow(sandbox, "The program", { env }));
  steps.assertSettingsAsBefore(person, before);
  await steps.assertAgentsWork(person);
});
