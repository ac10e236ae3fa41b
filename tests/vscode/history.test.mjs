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
  const sent = (text) =>
    fs
      .readFileSync(log, "utf8")
      .split(/Content-Length: \d+\r\n\r\n/)
      .filter((frame) => frame.includes(text));
  const requests = (method) => sent(`"turnback/${method}"`);
  return { program: sandbox.home.path("tapped"), sent, requests };
}

test("history, blame and upkeep", async (t) => {
  const { sandbox, project } = await workInShop(t);
  const blog = sandbox.folder("home/blog");
  await fillBlog(sandbox, blog);
  const { program, sent, requests } = tapServer(sandbox);
  const folders = [{ path: "shop" }, { path: "blog" }];
  sandbox.home.write({ "both.code-workspace": JSON.stringify({ folders }) });
  const editor = await openVsCode(sandbox, {
    workspace: sandbox.home.path("both.code-workspace"),
    machineSettings: { "turnback.serverPath": program },
    timeZone: ZONE,
  });

  const view = editor.webview("webviewView");
  const detail = editor.webview();
  const list = view.getByRole("listbox");
  const search = view.getByRole("searchbox");
  const event = (name) => view.getByRole("option", { name });
  const selected = (name) => view.getByRole("option", { name, selected: true });
  const chip = (name) => view.getByRole("group", { name: "Filters" }).getByRole("button", { name });
  const total = (count) => view.getByText(new RegExp(`^${count.toLocaleString("en")} events?$`));
  const button = (name) => detail.getByRole("button", { name });
  const clear = () => editor.click(view.getByRole("button", { name: "Clear Search and Filters" }));
  const gone = (locator) => locator.waitFor({ state: "detached" });
  const open = async (name) => {
    await editor.click(event(name));
    await detail.getByRole("heading", { level: 1, name }).waitFor();
  };
  const EDIT = /^Edit cart\.txt/;
  const FAILED = /^Bash echo 'expected/;

  await editor.step(
    t,
    "the list shows what matters, with failures and checkpoints marked",
    async () => {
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
    },
  );

  await editor.step(t, "a search marks its matches, and finds a command's output", async () => {
    await search.and(view.locator(":focus")).waitFor();
    await editor.fill(search, "quantities");
    await event(/^Quantities count now/)
      .locator("mark", { hasText: "Quantities" })
      .waitFor();
    await editor.screenshot("search");
    await editor.fill(search, '"Exit code');
    await event(FAILED).locator(".excerpt mark", { hasText: "Exit" }).waitFor();
    await editor.fill(search, "nowhere)*");
    await total(0).waitFor();
    assert.match(await view.locator(".notice").innerText(), /\w/);
    await clear();
  });

  await editor.step(t, "filters and grouping", async () => {
    await editor.click(chip("Type"));
    await editor.tick("Commits", "Edits by agents");
    await event(EDIT).waitFor();
    await gone(event(FAILED));
    await editor.click(chip("File"));
    await editor.type("A file or folder", "said.txt");
    await total(1).waitFor();
    await event(/^Write said\.txt/).waitFor();
    await editor.screenshot("filters");
    await clear();

    await editor.click(chip("Show Everything"));
    await event(/^Said /).waitFor();
    await editor.click(chip("Group"));
    await editor.pick("Lane");
    await view.locator(".canvas .heading", { hasText: "shop" }).waitFor();
    await editor.screenshot("grouped");
  });

  await editor.step(t, "recorded text stays text", async () => {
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

  await editor.step(t, "a commit has its diff, a SHA to copy and a lane", async () => {
    await open(/^(Commit\W+)?Count quantities(,|$)/);
    await detail.locator(".patch .added", { hasText: "item.quantity" }).waitFor();
    await editor.screenshot("commit");
    await editor.click(button(EDIT));
    await detail.getByRole("heading", { level: 1, name: EDIT }).waitFor();
    await editor.click(button(/^Back$/));
    await editor.click(button(/^Copy (SHA|Commit)/));
    await editor.copied((await sandbox.run("git", ["rev-parse", "HEAD"])).stdout.trim());
    await editor.click(button(/^Create Lane from This Commit/i));
    await editor.type(/name/i, "clean");
    await editor.dismiss("The lane clean");
    assert.match(sandbox.home.read("shop-lanes/clean/cart.txt"), /quantity;\n$/);
    await event(/^Lane clean/).waitFor();
    await editor.click(button("cart.txt, modified"));
    await editor.line("item.price * item.quantity").waitFor();
  });

  await editor.step(t, "a session has its tokens, its transcript and a replay", async () => {
    await editor.keys(list, "End");
    await selected(/^Session started/).waitFor();
    await editor.keys(list, "Enter");
    await detail.locator(".legend", { hasText: "from the cache" }).waitFor();
    await detail.locator(".text", { hasText: "Agent: Quantities count now." }).waitFor();
    await editor.screenshot("session");
    await editor.click(button(/^Replay This Session/));
    await editor.type("A name for the new lane", "again");
    await editor.type("The branch or commit", "");
    await editor.page
      .getByRole("option", { name: /Re-run.*Count quantities in the cart/ })
      .waitFor();
    await editor.keys(editor.quickInput.locator("input[type=text]"), "Escape");

    await editor.keys(list, "Home");
  });

  await editor.step(t, "what a later server adds is shown, and can be used", async () => {
    await editor.click(chip("Mood"));
    await editor.tick("Calm");
    await until("the new filter", () => requests("history").at(-1).includes('"mood":["calm"]'));
    await open(/^Back to the future/);
    await editor.click(detail.getByText("Two Sides"));
    await detail.getByRole("row", { name: "before after" }).waitFor();
    await editor.screenshot("future");
    await editor.click(button("Teleport"));
    await editor.dismiss("cannot do “Teleport”");
    await editor.click(button("Foresee"), { force: true });
    await editor.dismiss("Foresee is not available. The stars are not right.");
    await editor.click(button("More…"));
    await editor.pick("Leave a Mark", "mark");
    assert.match(await editor.answer("Leave a Mark"), /It will be kept/);
    assert.equal(await editor.type("A name for the mark", "Left by request"), "Suggested");
    await event(/^Left by request/).waitFor();
  });

  await editor.step(t, "while events are pending, the view says so and asks again", async () => {
    await editor.fill(search, "future");
    await view.getByText("7 more to come").waitFor();
    const asked = requests("history").length;
    await until("two more requests", () => requests("history").length > asked + 1);
    await clear();
  });

  await editor.step(t, "a session, and a filtered list, are exported", async () => {
    const save = async (title, format) => {
      await editor.pick(format);
      await editor.pick(/^Mask Likely Secrets/);
      const name = path.basename(await editor.chooseFile(title));
      await editor.dismiss(`Saved as ~/${name}`);
      return sandbox.home.read(name);
    };
    await editor.choose(event(/^Write said\.txt/), "Export Session");
    const page = await save("Export Session", "HTML");
    assert.match(page, /Quantities count now/);
    assert.ok(!page.includes(SECRET) && !page.includes("<img"));

    await editor.fill(search, "NaN");
    await gone(event(/^Write said\.txt/));
    await editor.click(editor.sideBar.getByRole("button", { name: "Export History" }));
    const text = await save("Export History", "Markdown");
    assert.ok(text.includes("got NaN") && !text.includes("said.txt"));
  });

  const note = (number) => event(new RegExp(`^Note ${number}\\.`));

  await editor.step(t, "a long list pages, jumps, and keeps its place as events come", async () => {
    await editor.click(chip("Folder"));
    await editor.pick("blog");
    await editor.fill(search, "");
    const size = 2 * NOTES + 2;
    await total(size).waitFor();
    await note(NOTES - 1).waitFor();
    await editor.click(view.getByRole("toolbar").getByRole("button").first());
    await view.locator("[aria-selected=true]").waitFor();
    assert.equal(await note(NOTES - 1).count(), 0);
    await editor.keys(list, "End");
    await selected(/^Session started/).waitFor();
    await editor.keys(list, "PageUp", "PageUp");
    await gone(selected(/^Session started/));
    assert.ok((await view.getByRole("option").count()) < 50);

    const row = view.locator("[aria-selected=true]");
    const place = async () => [await row.getAttribute("id"), await row.boundingBox()];
    const before = await place();
    await sandbox.turnback("-C", blog.root, "checkpoint", "-m", "Newest");
    await total(size + 1).waitFor();
    assert.deepEqual(await place(), before);
    await editor.screenshot("long");
    await editor.keys(list, "Home");
    await selected(/^Newest/).waitFor();
  });

  await editor.step(t, "a range of dates is in the person's time zone", async () => {
    await editor.click(chip("Date"));
    await editor.pick("Custom Range");
    await editor.type("From (1/2)", "2024-03-02");
    await editor.type("To (2/2)", "2024-03-02 02:30");
    // Midnight in Auckland is 11:00 UTC, the hour of note 11.
    await note(11).waitFor();
    await note(13).waitFor();
    assert.equal(await event(/Note (10|14)\./).count(), 0);
    await editor.keys(list, "Home", "ArrowDown");
    await editor.chooseByKey(list, "Show in Timeline");
    await editor
      .row(/^Note 13\./)
      .and(editor.page.locator("[aria-selected=true]"))
      .waitFor();
  });

  await editor.step(t, "a hidden view asks nothing", async () => {
    await editor.page
      .locator('iframe.webview[src*="purpose=webviewView"]')
      .waitFor({ state: "hidden" });
    await editor.keys(editor.view("Timeline").getByRole("tree"), "Home");
    const mark = async (name) => {
      await sandbox.turnback("checkpoint", "-m", name);
      await editor.row(new RegExp(name)).waitFor();
    };
    await mark("First unseen");
    const asked = requests("history").length;
    await mark("Second unseen");
    assert.equal(requests("history").length, asked);
  });

  await editor.step(t, "blame keeps recorded text as text, and reverts a line's step", async () => {
    await editor.openFile("said.txt");
    const { text, links, tags } = await editor.blameLine("Write said.txt");
    assert.ok(text.includes(MARKUP), text);
    assert.doesNotMatch(tags.join(" "), /\bimg\.|codicon-zap/);
    assert.equal(await editor.page.locator(RENDERED).count(), 0);
    for (const link of links) assert.match(link, /^command:turnback\.blame\.act\?\d+$/);
    await editor.followLink("Revert This Step");
    await editor.answer("Revert");
    await editor.dismiss("Undo This");
    assert.equal(project.has("said.txt"), false);
  });

  await editor.step(
    t,
    "an agent's line has a note to hover over, and the person's has none",
    async () => {
      const annotation = editor.page.locator('.view-line [class*="TextEditorDecorationType"]');
      await editor.openFile("cart.txt");
      await editor.keys(editor.text, "ArrowDown");
      await editor.pointAt(annotation.last(), "Count quantities in the cart");
      await editor.screenshot("blame");
      await editor.followLink("Show in Timeline");
      await editor.row(EDIT).and(editor.page.locator("[aria-selected=true]")).waitFor();

      await editor.putCursor("// Mine", 3);
      await gone(annotation.first());
      await editor.blameLine("You");
      await editor.keys(editor.text, "Escape");
    },
  );

  // Only then does the server take back a save that a snapshot has already given to a running call.
  await editor.step(t, "a save is reported with its buffer still counting as edited", async () => {
    await editor.keys(editor.text, "End", "!", "Control+S");
    const reports = () => sent('cart.txt"').map((frame) => /"textDocument\/(\w+)/.exec(frame)?.[1]);
    await until("the save", () => reports().includes("didSave"));
    const all = reports().filter(Boolean);
    assert.equal(all[all.indexOf("didSave") - 1], "didChange");
  });

  await editor.step(t, "a file's history opens each version's diff", async () => {
    await editor.choose(editor.line("// Mine"), "Show File History", "Turnback");
    await editor.row(/^You/, "File History").first().waitFor();
    await editor.click(editor.row(EDIT, "File History"));
    await editor.tab("cart.txt (Edit cart.txt)").waitFor();
    await editor.page.locator(".monaco-diff-editor .char-insert").first().waitFor();
    await editor.screenshot("file history");
  });

  await editor.step(t, "a file's versions and a session are forgotten, after asking", async () => {
    const found = async (text) => (await sandbox.turnback("search", text)).total;
    const file = editor.sideBar.getByRole("treeitem", { name: ".env" });
    const forgetFile = () => editor.choose(file, "Forget File's Stored Versions", "Turnback");
    await forgetFile();
    assert.match(await editor.answer("Cancel"), /\.env/);
    assert.notEqual(await found(SECRET), 0);
    await forgetFile();
    await editor.answer("Forget for Good");
    await editor.dismiss(".env");
    assert.equal(await found(SECRET), 0);

    await editor.command("Turnback: Forget Session");
    await editor.pick("blog");
    await editor.pick("Note 0.");
    await editor.answer("Forget for Good");
    await editor.dismiss("Removed session");
    assert.equal((await sandbox.turnback("-C", blog.root, "search", "Note 12")).total, 0);
  });

  await editor.step(t, "space is freed, and the history still verifies", async () => {
    await editor.command("Turnback: Free Space");
    await editor.pick("shop");
    assert.match(await editor.answer("Free Space"), /In use:\s+• .*: [\d.]+ (B|KiB|MiB)/);
    await editor.dismiss("Freed");

    await editor.command("Turnback: Verify History");
    await editor.pick("shop");
    await editor.dismiss("The ledger is whole", "Check an Earlier Seal");
    const { seal } = await sandbox.turnback("verify");
    await editor.type("A seal that you copied", seal);
    await editor.dismiss("It leads through the seal", "Copy Seal");
    await editor.copied(seal);
  });
});
