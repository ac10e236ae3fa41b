// Builds the packages of a release for one platform, each with a checksum.

import fs from "node:fs";
import { createHash } from "node:crypto";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { writeArchive } from "./archive.mjs";
import { Failure, inCheckout, isInstalled, output, run } from "./checkout.mjs";
import { notices } from "./notices.mjs";

const USAGE = `Usage: node packaging/build.mjs [OPTION]... [archive] [vscode] [jetbrains]

With no package named, all are built; the JetBrains plugin only if Gradle is installed.

  --target TRIPLE    Rust's name of the platform [default: this one]
  --program FILE     Pack this program, and build none
  --native FILE      The same version built for this machine, to write the completions and
                     manual pages [default: the program that is packed]
  --out FOLDER       Where the packages go [default: target/packages]`;

/** Rust's name of each platform, and VS Code's. */
const PLATFORMS = {
  "x86_64-unknown-linux-gnu": "linux-x64",
  "aarch64-unknown-linux-gnu": "linux-arm64",
  "x86_64-apple-darwin": "darwin-x64",
  "aarch64-apple-darwin": "darwin-arm64",
  "x86_64-pc-windows-msvc": "win32-x64",
  "aarch64-pc-windows-msvc": "win32-arm64",
};

/** Each writes one package to a path that begins with `stem`, and returns that path. */
const PACKAGES = {
  archive: writeArchive,

  vscode({ stem, program, target, noticesFile, version }) {
    const script = inCheckout("extension-vscode/package.mjs");
    const manifest = inCheckout("extension-vscode/package.json");
    if (JSON.parse(fs.readFileSync(manifest)).version !== version) {
      throw new Failure(`The server's version is ${version}. Set the same in ${manifest}`);
    }
    const options = ["--server", program, "--target", PLATFORMS[target], "--notices", noticesFile];
    run(process.execPath, [script, ...options, "--out", `${stem}.vsix`]);
    return `${stem}.vsix`;
  },

  jetbrains({ stem, program, noticesFile, version }) {
    const project = inCheckout("extension-jetbrains");
    const properties = [`-Pserver=${program}`, `-Pnotices=${noticesFile}`];
    run("gradle", ["--no-daemon", "--project-dir", project, ...properties, "buildPlugin"]);
    const built = path.join(project, `build/distributions/turnback-${version}.zip`);
    if (!fs.existsSync(built)) {
      throw new Failure(`The server's version is ${version}. Set the same in build.gradle.kts`);
    }
    fs.copyFileSync(built, `${stem}-jetbrains.zip`);
    return `${stem}-jetbrains.zip`;
  },
};

async function main(scratch) {
  const { values, positionals } = readArguments();
  if (values.help) return console.log(USAGE);
  const target = values.target ?? output("rustc", ["--print", "host-tuple"]).trim();
  requireOneOf(PLATFORMS, "platform", target);
  for (const kind of positionals) requireOneOf(PACKAGES, "package", kind);

  const about = ["metadata", "--locked", "--format-version=1", `--filter-platform=${target}`];
  const metadata = JSON.parse(output("cargo", about));
  const { version } = metadata.packages.find(({ name }) => name === "turnback");
  const programName = target.includes("windows") ? "turnback.exe" : "turnback";
  const built = path.join(metadata.target_directory, target, "release", programName);
  if (!values.program) buildProgram(target);
  const program = path.resolve(values.program ?? built);
  if (!fs.existsSync(program)) throw new Failure(`There is no ${program}. Check --program.`);

  const out = path.resolve(values.out ?? path.join(metadata.target_directory, "packages"));
  const stem = path.join(out, `turnback-${version}-${target}`);
  const native = path.resolve(values.native ?? program);
  const noticesFile = path.join(scratch, "THIRD-PARTY-LICENSES.txt");
  fs.writeFileSync(noticesFile, notices(metadata, target));
  fs.mkdirSync(out, { recursive: true });

  const release = { stem, version, target, program, programName, native, noticesFile, scratch };
  for (const kind of positionals.length ? positionals : possiblePackages()) {
    const file = await PACKAGES[kind](release);
    const checksum = createHash("sha256").update(fs.readFileSync(file)).digest("hex");
    fs.writeFileSync(`${file}.sha256`, `${checksum}  ${path.basename(file)}\n`);
    console.log(`Wrote ${file}`);
  }
}

function readArguments() {
  const text = { type: "string" };
  const help = { type: "boolean", short: "h" };
  const options = { target: text, program: text, native: text, out: text, help };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    throw new Failure(`${error.message}\n\n${USAGE}`);
  }
}

function requireOneOf(choices, what, name) {
  if (Object.hasOwn(choices, name)) return;
  throw new Failure(`There is no ${what} ${name}. Choose from: ${Object.keys(choices).join(", ")}`);
}

function possiblePackages() {
  if (isInstalled("gradle")) return Object.keys(PACKAGES);
  console.log("Gradle is not installed, so the JetBrains plugin is left out.");
  return ["archive", "vscode"];
}

function buildProgram(target) {
  run("cargo", ["build", "--release", "--locked", "--target", target], {
    // Otherwise the C libraries are compiled for the macOS that builds them.
    MACOSX_DEPLOYMENT_TARGET: "11.0",
    // Otherwise the program needs the Visual C++ runtime, which Windows comes without.
    CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: "-C target-feature=+crt-static",
    CARGO_TARGET_AARCH64_PC_WINDOWS_MSVC_RUSTFLAGS: "-C target-feature=+crt-static",
  });
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "turnback-packages-"));
try {
  await main(scratch);
} catch (error) {
  console.error(error instanceof Failure ? error.message : error);
  process.exitCode = 1;
} finally {
  fs.rmSync(scratch, { recursive: true });
}
