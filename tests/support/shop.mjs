// A small project, and three runs of Claude Code in it with every kind of change.

import fs from "node:fs";
import { recordedClaude } from "./agents/claude.mjs";

export const CART = `import { TAX } from "./rates.js";

export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}

export function total(items) {
  const net = subtotal(items);
  return net * (1 + TAX);
}

export function isEmpty(items) {
  return items.length === 0;
}
`;

const FILES = {
  "README.md": "# Shop\n\nA small shopping cart.\n",
  "src/cart.js": CART,
  "src/rates.js": "export const TAX = 0.2;\n",
  "src/legacy.js": "// Windows line endings\r\nexport const OLD = true;",
  "scripts/build.sh": "#!/bin/sh\necho built\n",
  "logo.png": Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff, 0xfe, 0x0a]),
};

export const PROMPTS = [
  "Count quantities in the subtotal",
  "Add discount codes and tidy up",
  "Write tests and docs for the cart",
];
export const REPLIES = [
  "The subtotal now counts quantities.",
  "Discount codes work, and the legacy file is gone.",
  "Tests and docs are written.",
];

/** `pictures[n]` is the folder after run n, and `pictures[0]` the folder before the first. */
export async function threeRuns(t) {
  const world = await recordedClaude(t, FILES);
  const { project, claude } = world;
  fs.chmodSync(project.path("src/legacy.js"), 0o640);

  const runs = [
    [
      [{ thinking: "The subtotal ignores quantity." }, claude.read("src/cart.js")],
      claude.edit("src/cart.js", "item.price", "item.price * item.quantity", "toolu_quantity"),
      claude.write("CHANGELOG.md", "- Quantities count.\n", "toolu_changelog"),
    ],
    [
      claude.write("src/discount.js", "export const CODES = { SPRING: 0.1 };\n", "toolu_discount"),
      claude.edit(
        "src/cart.js",
        "total(items) {\n  const net = subtotal(items);",
        "total(items, discount = 0) {\n  const net = subtotal(items) * (1 - discount);",
        "toolu_total",
      ),
      claude.shell(
        "rm src/legacy.js && chmod +x scripts/build.sh && mkdir -p assets/icons && " +
          "mv logo.png assets/ && ln -s assets/logo.png icon.png && echo tidied",
        "toolu_tidy",
      ),
    ],
    [
      claude.subagent(
        "Write the cart tests",
        [
          claude.write("test/cart.test.js", 'import "../src/cart.js";\n', "toolu_test"),
          claude.shell("sed -i s/0.2/0.25/ src/rates.js", "toolu_rate"),
          "The tests are in test/cart.test.js.",
        ],
        { id: "toolu_subagent" },
      ),
      claude.read("README.md"),
      claude.edit("README.md", "cart.", "cart with discount codes.", "toolu_readme"),
    ],
  ];
  const pictures = [project.picture()];
  for (const [index, steps] of runs.entries()) {
    await claude.prompt(PROMPTS[index], [...steps, REPLIES[index]]);
    pictures.push(project.picture());
  }
  return { ...world, pictures };
}
