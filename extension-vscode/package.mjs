// Builds the .vsix for one platform, with the server inside.
//
//   npm run package [-- --server PROGRAM [--target PLATFORM]] [--notices FILE] [--out FILE]
//
// Without --server it makes a release build of the server. PLATFORM is the one that PROGRAM was
// built for, in VS Code's words: linux-x64, darwin-arm64, win32-x64... The default is this one.
// --notices adds the licences of the server's dependencies, as packaging/build.mjs does.

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

const text = { type: "string" };
const { values } = parseArgs({ options: { server: text, target: text, notices: text, out: text } });
const here = (name) => path.join(import.meta.dirname, name);
const thisPlatform = `${process.platform}-${process.arch}`;
const { target = thisPlatform } = values;
const program = target.startsWith("win32") ? "turnback.exe" : "turnback";

function buildServer() {
  if (target !== thisPlatform) throw new Error(`Name a server built for ${target} with --server.`);
  const cwd = here("..");
  execFileSync("cargo", ["build", "--release", "--locked"], { cwd, stdio: "inherit" });
  return path.resolve(cwd, process.env.CARGO_TARGET_DIR ?? "target", "release", program);
}

const server = fs.readFileSync(values.server ?? buildServer());
// An earlier package may have left another platform's program.
fs.rmSync(here("bin"), { recursive: true, force: true });
fs.mkdirSync(here("bin"));
fs.writeFileSync(here(`bin/${program}`), server, { mode: 0o755 });

const licences = [
  ...["MIT", "APACHE"].map((name) => fs.readFileSync(here(`../LICENSE-${name}`))),
  "The icon font is Microsoft's Codicons (https://github.com/microsoft/vscode-codicons), unchanged:\n",
  ...["LICENSE", "LICENSE-CODE"].map((name) =>
    fs.readFileSync(here(`node_modules/@vscode/codicons/${name}`)),
  ),
  "The extension contains vscode-jsonrpc:\n",
  fs.readFileSync(here("node_modules/vscode-jsonrpc/License.txt")),
  ...(values.notices ? [fs.readFileSync(values.notices)] : []),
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
