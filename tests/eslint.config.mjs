// For all TypeScript and JavaScript in the repository. Paths are relative to its root.

import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const sandboxOnly = "Start processes through the Sandbox, which keeps them off the real home.";

export default defineConfig(
  globalIgnores(["extension-vscode/dist", "extension-vscode/src/protocol.ts"]),
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error" } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: process.cwd() } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/switch-exhaustiveness-check": "error",
    },
  },
  {
    files: ["extension-vscode/src/**"],
    ignores: ["extension-vscode/src/{messages,markdown,web-page}.ts"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "MemberExpression[property.name=/^show(Information|Warning|Error)Message$/]",
          message: "Use messages.ts, which keeps an agent's text from becoming a link.",
        },
        {
          selector: "Identifier[name=/^(MarkdownString|html)$/]",
          message: "An agent's text is untrusted. Only markdown.ts and web-page.ts make markup.",
        },
      ],
    },
  },
  {
    files: ["extension-vscode/webview/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "Identifier[name=/HTML(Unsafe)?$|^(DOMParser|createContextualFragment)$/]",
          message: "An agent's text is untrusted. Build elements with dom.ts.",
        },
      ],
    },
  },
  {
    // Set-up joins the hook's command, shim.js and an agent's own part into one file.
    files: ["server/agents/**/*.js"],
    languageOptions: { globals: { HOOK: "readonly", report: "readonly", guarded: "readonly" } },
    rules: {
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { varsIgnorePattern: "^(report|guarded)$" }],
    },
  },
  {
    files: ["tests/vscode/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "MemberExpression[object.name!='editor'][property.name=/^(click|dblclick|hover|press|fill|focus|check|keyboard|mouse)$/]",
          message:
            "A busy VS Code drops gestures. Those of support/vscode.mjs make sure of theirs.",
        },
      ],
    },
  },
  {
    files: ["tests/**"],
    ignores: ["tests/support/sandbox.mjs"],
    rules: {
      "no-restricted-imports": [
        "error",
        { name: "node:child_process", message: sandboxOnly },
        { name: "child_process", message: sandboxOnly },
        { name: "playwright-core", message: sandboxOnly },
      ],
    },
  },
);
