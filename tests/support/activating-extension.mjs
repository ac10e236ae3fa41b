// Stands in for Microsoft's Python extensions, which only the Marketplace has. They type a command
// and Enter into each terminal that opens, unless it has `hideFromUser`: see `activateTerminal` in
// vscode-python, and `shouldSkipTerminalActivation` in vscode-python-environments.

export const ACTIVATION = "source .venv/bin/activate";

const manifest = {
  name: "activator",
  publisher: "test",
  version: "1.0.0",
  engines: { vscode: "^1.90.0" },
  main: "main.js",
  activationEvents: ["*"],
};

const main = `
  const { window } = require("vscode");
  exports.activate = () => {
    const activate = (terminal) => {
      if (!terminal.creationOptions.hideFromUser) terminal.sendText("${ACTIVATION}");
    };
    window.terminals.forEach(activate);
    window.onDidOpenTerminal(activate);
  };
`;

export const ACTIVATING_EXTENSION = {
  "test.activator-1.0.0/package.json": JSON.stringify(manifest),
  "test.activator-1.0.0/main.js": main,
};
