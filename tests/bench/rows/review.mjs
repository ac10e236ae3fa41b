// Marks in a file of 10,000 lines, with 500 more files to review: by the protocol, and in VS Code.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { openVsCode } from "../../support/vscode.mjs";
import { Agent } from "../agent.mjs";
import { Editor } from "../editor.mjs";
import { Random } from "../random.mjs";
import { atMost, median, quantile, spread, time } from "../report.mjs";
import { Corpus, largeTree } from "../trees.mjs";
import { FOLDER, onWorkbench } from "../workbench.mjs";

const [LINES, FILES, CALLS, KEYS] = [10_000, 500, 101, 200];
const LONG = "long.c";
/** A fast typist's. */
const KEY_PAUSE_MS = 80;

export async function review(report) {
  const code = new Corpus(await largeTree(), "net", ".c");
  await onWorkbench(undefined, async (bench) => {
    const random = new Random(9);
    const names = Array.from({ length: FILES }, (_, number) => `src/file${number}.c`);
    for (const name of names) bench.project.write({ [name]: code.passage(random, 10_000) });
    const lines = [];
    while (lines.length < LINES) lines.push(...code.passage(random, 10_000).split("\n"));
    bench.project.write({ [LONG]: `${lines.slice(0, LINES).join("\n")}\n` });
    await bench.time(
      "git init -q && git add -A && git -c user.name=a -c user.email=a commit -qm Start",
    );
    const agent = new Agent(bench);
    await agent.start();
    await agent.prompt();
    await agent.shell(() => names.forEach((name) => bench.editLine(name, random)));

    await byProtocol(report, bench, agent, random);
    await inVsCode(report, bench, agent);
  });
}

async function byProtocol(report, bench, agent, random) {
  const [editor, folder] = [await Editor.connect(bench.sandbox), bench.project.root];
  await editor.request("turnback/open", { folder });
  const timed = async (params) => {
    const began = performance.now();
    const { files } = await editor.request("turnback/review", { folder, ...params });
    return { files, took: performance.now() - began };
  };
  const [marks, lists, typed] = [[], [], []];
  while (marks.length < CALLS) {
    const { after } = await agent.shell(() => bench.editLine(LONG, random), LONG);
    marks.push(after + (await timed({ path: LONG })).took);
    const list = await timed({});
    assert.equal(list.files.length, FILES + 1);
    lists.push(list.took);
    typed.push((await timed({ path: LONG, text: `typed\n${bench.project.read(LONG)}` })).took);
  }
  await editor.close();
  const measure = `From a call's end to the hunks of a file of 10,000 lines, over ${CALLS} calls`;
  report.target(measure, spread(marks), "", atMost(100, quantile(marks, 0.99), " ms", " ms"));
  report.other("The hunks of that file's unsaved text", spread(typed));
  report.other(`The list of ${FILES} more files to review`, spread(lists));
}

async function inVsCode(report, bench, agent) {
  const machineSettings = { "turnback.serverPath": `${FOLDER}/turnback` };
  const editor = await openVsCode(bench.sandbox, { machineSettings });
  const { page } = editor;
  await editor.toggleView("Agent Changes");
  await editor.row(/^long\.c/, "Agent Changes").waitFor();
  await editor.openFile(LONG);

  const [texts, marks] = [[], []];
  for (let line = 2; line < 24; line += 2) {
    await setTimeout(1500);
    const text = `state_${line} = 0;`;
    const seen = page.evaluate(watchLine, text);
    let ended;
    await agent.shell(() => {
      const lines = bench.project.read(LONG).split("\n");
      bench.project.write({ [LONG]: lines.with(line, text).join("\n") });
      ended = Date.now();
    }, LONG);
    const { shown, marked } = await seen;
    texts.push(shown - ended);
    marks.push(marked - ended);
  }
  await agent.stop();
  report.target(
    "In VS Code: from a call's end to its mark",
    time(median(marks)),
    `VS Code shows the new text after ${time(median(texts))}`,
    atMost(100, median(marks), " ms", " ms"),
  );

  const marked = await typing(editor);
  await editor.command("File: Save");
  await editor.command("Turnback: Keep All Agent Changes");
  await editor.counts(page.locator(".codelens-decoration:visible", { hasText: "Keep" }), 0);
  const plain = await typing(editor);
  report.target(
    "In VS Code: from a key to the next frame, with marks",
    spread(marked),
    `without ${spread(plain)}`,
    atMost(1.5, median(marked) / median(plain), "x"),
  );
  await page.close();
}

async function typing(editor) {
  await editor.putCursor("state_2 = 0;", 3);
  const delays = await editor.page.evaluateHandle(watchKeys);
  await editor.page.keyboard.type("1234 ".repeat(KEYS / 5), { delay: KEY_PAUSE_MS });
  return delays.jsonValue();
}

/** Runs in the page. Gives the times at which a line has this text, and has a mark too. */
async function watchLine(text) {
  const { document, requestAnimationFrame } = globalThis;
  const all = (selector) => [...document.querySelectorAll(`.part.editor ${selector}`)];
  const top = (element) => element.getBoundingClientRect().top;
  let shown;
  for (;;) {
    await new Promise(requestAnimationFrame);
    const line = all(".view-line").find((it) => it.textContent.replace(/\s/g, " ") === text);
    if (!line) continue;
    shown ??= Date.now();
    const marks = all(".view-overlays [class*=TextEditorDecorationType]");
    if (marks.some((mark) => top(mark) === top(line))) return { shown, marked: Date.now() };
  }
}

/** Runs in the page. */
function watchKeys() {
  const { addEventListener, requestAnimationFrame } = globalThis;
  const delays = [];
  const note = ({ timeStamp }) =>
    requestAnimationFrame(() => delays.push(performance.now() - timeStamp));
  addEventListener("keydown", note, { capture: true });
  return delays;
}
