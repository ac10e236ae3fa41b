// Installing and removing the agents' hooks. The person sees each file before it is edited.

import { ask, inform, warn } from "../messages";
import type { AgentStatus } from "../protocol";
import type { Server } from "../server/server";
import { sentence, shortPath } from "../words";
import type { RecordingState } from "./state";

export async function startRecording(server: Server, state: RecordingState): Promise<void> {
  await readAgents(state);
  const agents = state.agentsIn("toSetUp");
  if (agents.length === 0) return report(state.agents);
  const detail =
    `Turnback adds its hooks to:\n\n${listFiles(agents)}\n\n` +
    "Your other settings stay as they are. “Turnback: Stop Recording” takes the hooks out again.";
  if (await ask("Start recording?", detail, "Add Hooks")) await setUp(server, state, agents, false);
}

export async function stopRecording(server: Server, state: RecordingState): Promise<void> {
  await readAgents(state);
  const agents = state.agentsIn("toRemove");
  if (agents.length === 0) return report(state.agents);
  const detail = `Turnback takes its hooks out of:\n\n${listFiles(agents)}\n\nWhat was recorded stays.`;
  if (await ask("Stop recording?", detail, "Remove Hooks"))
    await setUp(server, state, agents, true);
}

async function readAgents(state: RecordingState): Promise<void> {
  await state.read();
  if (state.folders.length === 0) throw new Error(state.failure ?? "Open a trusted folder first.");
}

async function setUp(
  server: Server,
  state: RecordingState,
  agents: AgentStatus[],
  remove: boolean,
): Promise<void> {
  for (const { name } of agents) await server.request("turnback/setup", { agent: name, remove });
  await state.read();
  const edited = state.agents.filter(({ name }) => agents.some((agent) => agent.name === name));
  if (remove) void inform("The hooks were removed.");
  else report(edited, "Restart any agent that is running.");
}

function listFiles(agents: AgentStatus[]): string {
  return agents.map(({ title, settings }) => `• ${shortPath(settings)} (${title})`).join("\n");
}

function report(agents: AgentStatus[], nextStep = ""): void {
  const text = agents.map(({ title, message }) => sentence(`${title}: ${message}`)).join(" ");
  void (agents.some(({ hooks }) => hooks === "broken") ? warn : inform)(
    `${text} ${nextStep}`.trim(),
  );
}
