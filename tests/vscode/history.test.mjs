// History, blame and upkeep, in one editor with two folders: a shop that Claude Code has worked
// in, and a blog whose history is long.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { recordedClaude } from "../support/agents/claude.mjs";
import { until } from "../support/until.mjs";
import { openVsCode } from "../support/vscode.mjs";

const ZONE = "Pacific/Auckland";
/** Two events each, and so more than the list holds at once. It is more runs than the timeline shows, too. */
const NOTES = 220;
const SECRET = `ghp_${"a1B2c3".repeat(6)}`;
const MARKUP = "<img src=x> [x](command:workbench.action.quit) $(zap) **b** www.example.invalid";
const RENDERED =
  'img[src="x"], [href^="command:workbench"], [data-href*="workbench"], .codicon-zap';
const CART = "// The cart\nsum = item.price;\n";

async function workInShop(t) {
  const world = await recordedClaude(t, { "cart.txt": CART, ".gitignore": ".env\n" });
  const { sandbox, project, claude } = world;
  await sandbox.run("git", ["config", "user.name", "Test"]);
  await sandbox.run("git", ["config", "user.email", "test@example.invalid"]);
  await claude.prompt("Count quantities in the cart", [
    claude.read("cart.txt"),
    claude.edit("cart.txt", "item.price", "item.price * item.quantity"),
    claude.shell("git commit -qam 'Count quantities'"),
    claude.shell("echo 'expected 12, got NaN' && exit 3"),
    claude.write(".env", `TOKEN=${SECRET}\n`),
    "Quantities count now.",
  ]);
  await claude.prompt(`Say ${MARKUP}`, [claude.write("said.txt", `${MARKUP}\n`), `Said ${MARKUP}`]);
  project.write({ "cart.txt": `${project.read("cart.txt")}// Mine\n` });
  await sandbox.turnback("checkpoint", "-m", "Back to the future");
  return world;
}

/** One prompt an hour, from the first of March. */
async function fillBlog(sandbox, blog) {
  const sessionId = randomUUID();
  const ids = Array.from({ length: NOTES }, () => randomUUID());
  const records = ids.map((uuid, index) => ({
    ...{ type: "user", sessionId, cwd: blog.root, uuid, parentUuid: ids[index - 1] ?? null },
    timestamp: new Date(Date.UTC(2024, 2, 1, index)).toISOString(),
    message: { role: "user", content: `Note ${index}.` },
  }));
  const name = `${sessionId}.jsonl`;
  sandbox.home.write({ [name]: records.map((record) => `${JSON.stringify(record)}\n`).join("") });
  await sandbox.turnback("-C", blog.root, "import", sandbox.home.path(name));
}

/** The real server, with a record of what it is asked, and with a later version's additions. */
function tapServer(sandbox) {
  const log = sandbox.home.path("requests");
  const newer = path.join(import.meta.dirname, "../support/newer-server.mjs");
  sandbox.home.write({ tapped: `#!/bin/sh\ntee -a '${log}' | turnback "$@" | node '${newer}'\n` });
  fs.chmodSync(sandbox.home.path("tapped"), 0o755);
  const requests = (method) =>
    fs
      .readFileSync(log, "utf8")
      .split(/Content-Length: \d+\r\n\r\n/)
      .filter((frame) => frame.includes(`"turnback/${method}"`));
  return { program: sandbox.home.path("tapped"), requests };
}

test("history, blame and upkeep", async (t) => {
  const { sandbox, project } = await workInShop(t);
  const blog = sandbox.folder("home/blog");
  await fillBlog(sandbox, blog);
  const { program, requests } = tapServer(sandbox);
  const folders = [{ path: "shop" }, { path: "blog" }];
  sandbox.home.write({ "both.code-workspace": JSON.stringify({ folders }) });
  const editor = await openVsCode(sandbox, {
    workspace: sandbox.home.path("both.code-workspace"),
    machineSettings: { "turnback.serverPath": program },
    timeZone: ZONE,
  });

  const { keyboard } = editor.page;
  const view = editor.webview("webviewView");
  const detail = editor.webview();
  const list = view.getByRole("listbox");
  const search = view.getByRole("searchbox");
  const event = (name) => view.getByRole("option", { name });
  const selected = (name) => view.getByRole("option", { name, selected: true });
  const chip = (name) => view.getByRole("group", { name: "Filters" }).getByRole("button", { name });
  const total = (count) => view.getByText(new RegExp(`^${count.toLocaleString("en")} events?$`));
  const button = (name) => detail.getByRole("button", { name });
  const clear = () => view.getByRole("button", { name: "Clear Search and Filters" }).click();
  const gone = (locator) => locator.waitFor({ state: "detached" });
  const open = async (name) => {
    await event(name).click();
    await detail.getByRole("heading", { level: 1, name }).waitFor();
  };
  const fromMenu = async (name, item) => {
    await event(name).click({ button: "right" });
    await editor.chooseFromMenu(item);
  };
  const dismiss = async (text) => {
    await editor.notification(text).hover();
    await editor.notification(text).getByRole("button", { name: "Clear Notification" }).click();
  };
  const EDIT = /^Edit cart\.txt/;
  const FAILED = /^Bash echo 'expected/;

  await t.test("the list shows what matters, with failures and checkpoints marked", async () => {
    await editor
      .row(/^Run 2/)
      .first()
      .waitFor();
    assert.deepEqual(requests("history"), []);
    await editor.command("Turnback: Open History");
    await event(/^Back to the future/).waitFor();
    await event(/^Edit cart\.txt.*lane shop, checkpoint/)
      .locator(".codicon-bookmark")
      .waitFor();
    assert.match(await view.locator(".event.failed").getAttribute("aria-label"), FAILED);
    assert.equal(await event(/^Read cart/).count(), 0);
    assert.equal(JSON.parse(requests("history")[0]).params.timeZone, ZONE);
    await editor.screenshot("list");
  });

  await t.test("a search marks its matches, and finds a command's output", async () => {
    await search.and(view.locator(":focus")).waitFor();
    await keyboard.insertText("quantities");
    await event(/^Quantities count now/)
      .locator("mark", { hasText: "Quantities" })
      .waitFor();
    await editor.screenshot("search");
    await search.fill('"Exit code');
    await event(FAILED).locator(".excerpt mark", { hasText: "Exit" }).waitFor();
    await search.fill("nowhere)*");
    await total(0).waitFor();
    assert.match(await view.locator(".notice").innerText(), /\w/);
    await clear();
  });

  await t.test("filters and grouping", async () => {
    await chip("Type").click();
    await editor.tick("Commits", "Edits by agents");
    await event(EDIT).waitFor();
    await gone(event(FAILED));
    await chip("File").click();
    await editor.type("A file or folder", "said.txt");
    await total(1).waitFor();
    await event(/^Write said\.txt/).waitFor();
    await editor.screenshot("filters");
    await clear();

    await chip("Show Everything").click();
    await event(/^Said /).waitFor();
    await chip("Group").click();
    await editor.pick("Lane");
    await view.locator(".canvas .heading", { hasText: "shop" }).waitFor();
    await editor.screenshot("grouped");
  });

  await t.test("recorded text stays text", async () => {
    assert.equal(
      await event(/^Said /)
        .locator(".label")
        .innerText(),
      `Said ${MARKUP}`,
    );
    await open(/^Write said\.txt/);
    await detail.locator(".patch .added", { hasText: MARKUP }).waitFor();
    for (const page of [view, detail])
      assert.equal(await page.locator("img, a, strong").count(), 0);
    await clear();
  });

  await t.test("a commit has its diff, a SHA to copy and a lane", async () => {
    await open(/^(Commit\W+)?Count quantities(,|$)/);
    await detail.locator(".patch .added", { hasText: "item.quantity" }).waitFor();
    await editor.screenshot("commit");
    await button(EDIT).click();
    await detail.getByRole("heading", { level: 1, name: EDIT }).waitFor();
    await button(/^Back$/).click();
    await button(/^Copy (SHA|Commit)/).click();
    const { stdout: sha } = await sandbox.run("git", ["rev-parse", "HEAD"]);
    await until("the SHA", async () => (await editor.clipboard()) === sha.trim());
    await button(/^Create Lane from This Commit/i).click();
    await editor.type(/name/i, "clean");
    await dismiss("The lane clean");
    assert.match(sandbox.home.read("shop-lanes/clean/cart.txt"), /quantity;\n$/);
    await event(/^Lane clean/).waitFor();
    await button("cart.txt, modified").click();
    await editor.line("item.price * item.quantity").waitFor();
  });

  await t.test("a session has its tokens, its transcript and a replay", async () => {
    await list.press("End");
    await selected(/^Session started/).waitFor();
    await keyboard.press("Enter");
    await detail.locator(".legend", { hasText: "from the cache" }).waitFor();
    await detail.locator(".text", { hasText: "Agent: Quantities count now." }).waitFor();
    await editor.screenshot("session");
    await button(/^Replay This Session/).click();
    await editor.type("A name for the new lane", "again");
    await editor.type("The branch or commit", "");
    await editor.page
      .getByRole("option", { name: /Re-run.*Count quantities in the cart/ })
      .waitFor();
    await keyboard.press("Escape");

    await list.press("Home");
  });

  await t.test("what a later server adds is shown, and can be used", async () => {
    await chip("Mood").click();
    await editor.tick("Calm");
    await until("the new filter", () => requests("history").at(-1).includes('"mood":["calm"]'));
    await open(/^Back to the future/);
    await detail.getByText("Two Sides").click();
    await detail.getByRole("row", { name: "before after" }).waitFor();
    await editor.screenshot("future");
    await button("Teleport").click();
    await dismiss("cannot do “Teleport”");
    await button("Foresee").click({ force: true });
    await dismiss("Foresee is not available. The stars are not right.");
    await button("More…").click();
    await editor.page.getByPlaceholder("Choose an action").fill("mark");
    await editor.pick("Leave a Mark");
    assert.match(await editor.answer("Leave a Mark"), /It will be kept/);
    assert.equal(await editor.type("A name for the mark", "Left by request"), "Suggested");
    await event(/^Left by request/).waitFor();
  });

  await t.test("while events are pending, the view says so and asks again", async () => {
    await search.fill("future");
    await view.getByText("7 more to come").waitFor();
    const asked = requests("history").length;
    await until("two more requests", () => requests("history").length > asked + 1);
    await clear();
  });

  await t.test("a session, and a filtered list, are exported", async () => {
    const save = async (format) => {
      await editor.pick(format);
      await editor.pick(/^Mask Likely Secrets/);
      const name = path.basename(await editor.saveAsSuggested());
      await dismiss(`Saved as ~/shop/${name}`);
      return project.read(name);
    };
    await fromMenu(/^Write said\.txt/, "Export Session");
    const page = await save("HTML");
    assert.match(page, /Quantities count now/);
    assert.ok(!page.includes(SECRET) && !page.includes("<img"));

    await search.fill("NaN");
    await gone(event(/^Write said\.txt/));
    await editor.sideBar.getByRole("button", { name: "Export History" }).click();
    const text = await save("Markdown");
    assert.ok(text.includes("got NaN") && !text.includes("said.txt"));
  });

  const note = (number) => event(new RegExp(`^Note ${number}\\.`));

  await t.test("a long list pages, jumps, and keeps its place as events come", async () => {
    await chip("Folder").click();
    await editor.pick("blog");
    await search.fill("");
    const size = 2 * NOTES + 1;
    await total(size).waitFor();
    await note(NOTES - 1).waitFor();
    await view.getByRole("toolbar").getByRole("button").first().click();
    await view.locator("[aria-selected=true]").waitFor();
    assert.equal(await note(NOTES - 1).count(), 0);
    await list.press("End");
    await selected(/^Session started/).waitFor();
    await keyboard.press("PageUp");
    await keyboard.press("PageUp");
    await gone(selected(/^Session started/));
    assert.ok((await view.getByRole("option").count()) < 50);

    const row = view.locator("[aria-selected=true]");
    const place = async () => [await row.getAttribute("id"), await row.boundingBox()];
    const before = await place();
    await sandbox.turnback("-C", blog.root, "checkpoint", "-m", "Newest");
    await total(size + 1).waitFor();
    assert.deepEqual(await place(), before);
    await editor.screenshot("long");
    await keyboard.press("Home");
    await selected(/^Newest/).waitFor();
  });

  await t.test("a range of dates is in the person's time zone", async () => {
    await chip("Date").click();
    await editor.pick("Custom Range");
    await editor.type("From (1/2)", "2024-03-02");
    await editor.type("To (2/2)", "2024-03-02 02:30");
    // Midnight in Auckland is 11:00 UTC, the hour of note 11.
    await note(11).waitFor();
    await note(13).waitFor();
    assert.equal(await event(/Note (10|14)\./).count(), 0);
    await list.press("Home");
    await keyboard.press("ArrowDown");
    await keyboard.press("Shift+F10");
    await editor.chooseFromMenu("Show in Timeline");
    await editor
      .row(/^Note 13\./)
      .and(editor.page.locator("[aria-selected=true]"))
      .waitFor();
  });

  await t.test("a hidden view asks nothing", async () => {
    await editor.page
      .locator('iframe.webview[src*="purpose=webviewView"]')
      .waitFor({ state: "hidden" });
    await editor.view("Timeline").getByRole("tree").press("Home");
    const mark = async (name) => {
      await sandbox.turnback("checkpoint", "-m", name);
      await editor.row(new RegExp(name)).waitFor();
    };
    await mark("First unseen");
    const asked = requests("history").length;
    await mark("Second unseen");
    assert.equal(requests("history").length, asked);
  });

  const hover = editor.page.locator(".monaco-hover:visible");
  const blameLine = async () => {
    await keyboard.press("Control+K");
    await keyboard.press("Alt+B");
  };

  await t.test("blame keeps recorded text as text, and reverts a line's step", async () => {
    await editor.openFile("said.txt");
    await blameLine();
    await hover.getByText("Write said.txt").waitFor();
    assert.match(
      (await hover.innerText()).replaceAll("\u200b", ""),
      /<img src=x> \[x\]\(command:workbench.action.quit\) \$\(zap\) \*\*b\*\*/,
    );
    assert.equal(await editor.page.locator(RENDERED).count(), 0);
    for (const link of await hover.locator("a").all()) {
      assert.match(await link.getAttribute("data-href"), /^command:turnback\.blame\.act\?\d+$/);
    }
    await hover.getByText("Revert This Step").click();
    await editor.answer("Revert");
    await dismiss("Redo");
    assert.equal(project.has("said.txt"), false);
  });

  await t.test("an agent's line has a note to hover over, and the person's has none", async () => {
    const annotation = editor.page.locator('.view-line [class*="TextEditorDecorationType"]');
    await editor.openFile("cart.txt");
    await keyboard.press("ArrowDown");
    await annotation.last().hover();
    await hover.getByText("Count quantities in the cart").waitFor();
    await editor.screenshot("blame");
    await hover.getByText("Show in Timeline").click();
    await editor.row(EDIT).and(editor.page.locator("[aria-selected=true]")).waitFor();

    await editor.line("// Mine").click();
    await gone(annotation.first());
    // The timeline may take the focus after it has marked its row.
    await editor.repeatUntil(hover.getByText("You", { exact: true }), async () => {
      await editor.line("// Mine").click();
      await blameLine();
    });
    await keyboard.press("Escape");
  });

  await t.test("a file's history opens each version's diff", async () => {
    await editor.line("// Mine").click({ button: "right" });
    await editor.chooseFromMenu("Show File History", "Turnback");
    await editor.row(/^You/, "File History").waitFor();
    await editor.row(EDIT, "File History").click();
    await editor.tab("cart.txt (Edit cart.txt)").waitFor();
    await editor.page.locator(".monaco-diff-editor .char-insert").first().waitFor();
    await editor.screenshot("file history");
  });

  await t.test("a file's versions and a session are forgotten, after asking", async () => {
    const found = async (text) => (await sandbox.turnback("search", text)).total;
    const forgetFile = async () => {
      await editor.sideBar.getByRole("treeitem", { name: ".env" }).click({ button: "right" });
      await editor.chooseFromMenu("Forget File's Stored Versions", "Turnback");
    };
    await forgetFile();
    assert.match(await editor.answer("Cancel"), /\.env/);
    assert.notEqual(await found(SECRET), 0);
    await forgetFile();
    await editor.answer("Forget for Good");
    await dismiss(".env");
    assert.equal(await found(SECRET), 0);

    await editor.command("Turnback: Forget Session");
    await editor.pick("blog");
    await editor.pick("Note 0.");
    await editor.answer("Forget for Good");
    await dismiss("Removed session");
    assert.equal((await sandbox.turnback("-C", blog.root, "search", "Note 12")).total, 0);
  });

  await t.test("space is freed, and the history still verifies", async () => {
    await editor.command("Turnback: Free Space");
    await editor.pick("shop");
    assert.match(await editor.answer("Free Space"), /In use:\s+• .*: [\d.]+ (bytes|KiB|MiB)/);
    await dismiss("Freed");

    await editor.command("Turnback: Verify History");
    await editor.pick("shop");
    const whole = editor.notification("The ledger is whole");
    await whole.getByRole("button", { name: "Check an Earlier Seal" }).click();
    const { seal } = await sandbox.turnback("verify");
    await editor.type("A seal that you copied", seal);
    const checked = editor.notification("It leads through the seal");
    await checked.getByRole("button", { name: "Copy Seal" }).click();
    await until("the seal", async () => (await editor.clipboard()) === seal);
  });
});
