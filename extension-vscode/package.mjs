// Builds the .vsix for this platform, with the server inside.
//
//   npm run package [-- --server PROGRAM] [--out FILE]
//
// Without --server it makes a release build of the server.

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

const { values } = parseArgs({ options: { server: { type: "string" }, out: { type: "string" } } });
const here = (name) => path.join(import.meta.dirname, name);
const target = `${process.platform}-${process.arch}`;

function buildServer() {
  const cwd = here("..");
  execFileSync("cargo", ["build", "--release", "--locked"], { cwd, stdio: "inherit" });
  return path.resolve(cwd, process.env.CARGO_TARGET_DIR ?? "target", "release/turnback");
}

fs.mkdirSync(here("bin"), { recursive: true });
fs.copyFileSync(values.server ?? buildServer(), here("bin/turnback"));

const licences = [
  ...["MIT", "APACHE"].map((name) => fs.readFileSync(here(`../LICENSE-${name}`))),
  "The icon font is Microsoft's Codicons (https://github.com/microsoft/vscode-codicons), unchanged:\n",
  ...["LICENSE", "LICENSE-CODE"].map((name) =>
    fs.readFileSync(here(`node_modules/@vscode/codicons/${name}`)),
  ),
];
fs.writeFileSync(here("LICENSE.txt"), licences.join("\n"));

await build({
  entryPoints: [here("src/extension.ts")],
  outfile: here("dist/extension.js"),
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

await build({
  entryPoints: ["history.ts", "event.ts", "history.css", "event.css"].map((name) =>
    here(`webview/${name}`),
  ),
  outdir: here("dist/webview"),
  bundle: true,
  target: "es2022",
  loader: { ".ttf": "file" },
  assetNames: "[name]",
});

await createVSIX({
  cwd: here("."),
  packagePath: values.out ?? here(`turnback-${target}.vsix`),
  target,
  dependencies: false,
  allowMissingRepository: true,
});
