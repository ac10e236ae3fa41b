// Stand in for Claude Code's and Codex's own extensions, which only the Marketplace has. Each
// registers what the real one is opened through, and says which session it was given.

function extension(publisher, name, contributes, activate) {
  const manifest = {
    name,
    publisher,
    version: "1.0.0",
    engines: { vscode: "^1.90.0" },
    main: "main.js",
    activationEvents: ["*"],
    contributes,
  };
  const folder = `${publisher}.${name}-1.0.0`;
  return {
    [`${folder}/package.json`]: JSON.stringify(manifest),
    [`${folder}/main.js`]: `const vscode = require("vscode"); exports.activate = () => { ${activate} };`,
  };
}

const claude = `
  vscode.commands.registerCommand("claude-vscode.primaryEditor.open", (session) => {
    vscode.window.createWebviewPanel("claude", "Claude panel " + session, vscode.ViewColumn.Active);
  });
`;

const viewType = "chatgpt.conversationEditor";
const selector = [{ filenamePattern: "openai-codex:/**/*" }];
const codex = `
  vscode.window.registerCustomEditorProvider("${viewType}", {
    openCustomDocument: (uri) => ({ uri, dispose() {} }),
    resolveCustomEditor: ({ uri }) => void vscode.window.showInformationMessage("Codex panel " + uri),
  });
`;

export const PANEL_EXTENSIONS = {
  ...extension("Anthropic", "claude-code", {}, claude),
  ...extension(
    "openai",
    "chatgpt",
    { customEditors: [{ viewType, displayName: "Codex", selector }] },
    codex,
  ),
};
