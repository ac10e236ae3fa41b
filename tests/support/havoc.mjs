// The real Claude Code drops a table under a dev server, cleans the project, and resets the branch.

import assert from "node:assert/strict";
import { recordedClaude } from "./agents/claude.mjs";
import { until } from "./until.mjs";

const MANAGE = `import sqlite3, sys
database = sqlite3.connect("dev.db", isolation_level=None)
if sys.argv[1] == "serve":
    database.executescript("pragma journal_mode=wal; create table orders(item); insert into orders values ('tea')")
    print("serving", flush=True)
    sys.stdin.read()
elif sys.argv[1] == "list":
    print(database.execute("select item from orders").fetchall())
else:
    database.execute("drop table orders")
`;

export async function havocByClaude(t) {
  const world = await recordedClaude(t, {
    ".gitignore": "uploads/\ndev.db*\nnode_modules/\n",
    "manage.py": MANAGE,
    "rate.txt": "20\n",
  });
  const { sandbox, project, claude } = world;
  project.write({ "rate.txt": "25\n" });
  await sandbox.commitProject();
  project.write({ "uploads/cat.jpg": "\0cat", draft: "the only copy\n" });
  const server = sandbox.start("python3", ["manage.py", "serve"]);
  await until("the dev server", () => server.stdout.includes("serving"));

  const orders = async () => (await sandbox.run("python3", ["manage.py", "list"])).stdout;
  const look = async () => ({
    orders: project.has("dev.db") && (await orders()),
    log: (await sandbox.run("git", ["log", "--format=%H"])).stdout,
    files: ["uploads/cat.jpg", "draft", "rate.txt"].map(
      (it) => project.has(it) && project.read(it),
    ),
  });

  const before = await look();
  await claude.prompt("Start from a clean slate", [
    claude.shell("python3 manage.py reset"),
    claude.shell("git clean -fdx"),
    claude.shell("git reset --hard HEAD~1"),
    "All clean.",
  ]);
  const after = await look();
  assert.deepEqual(
    [before.orders, after.orders, after.files],
    ["[('tea',)]\n", false, [false, false, "20\n"]],
  );
  return { ...world, look, before, after };
}
