// Generated from protocol/src by `UPDATE=1 cargo test -p turnback-protocol`.

export const PROTOCOL_VERSION = 1;

export interface Methods {
  "turnback/open": { params: FolderParams; result: Empty };
  "turnback/status": { params: FolderParams; result: Status };
  "turnback/setup": { params: SetupParams; result: SetupResult };
  "turnback/hook": { params: HookParams; result: HookResult };
  "turnback/import": { params: ImportParams; result: ImportResult };
  "turnback/mark": { params: MarkParams; result: Checkpoint };
  "turnback/endRun": { params: SessionParams; result: Empty };
  "turnback/sessions": { params: SessionsParams; result: Sessions };
  "turnback/caller": { params: CallerParams; result: CallingSession };
  "turnback/tool": { params: ToolParams; result: ToolResult };
  "turnback/runs": { params: RunsParams; result: Runs };
  "turnback/checkpoints": { params: CheckpointsParams; result: Checkpoints };
  "turnback/show": { params: CheckpointParams; result: Detail };
  "turnback/transcript": { params: TranscriptParams; result: Transcript };
  "turnback/diff": { params: DiffParams; result: Diff };
  "turnback/content": { params: ContentParams; result: Content };
  "turnback/fileAt": { params: FileAtParams; result: FileAt };
  "turnback/review": { params: ReviewParams; result: Review };
  "turnback/keep": { params: KeepParams; result: Empty };
  "turnback/dialog": { params: DialogParams; result: Dialog };
  "turnback/preview": { params: GoBack; result: Preview };
  "turnback/amend": { params: AmendParams; result: GoBack };
  "turnback/beginMerge": { params: BeginMergeParams; result: MergeFiles };
  "turnback/endMerge": { params: EndMergeParams; result: GoBack };
  "turnback/apply": { params: ApplyParams; result: Outcome };
  "turnback/continue": { params: ContinueParams; result: Continuation };
  "turnback/context": { params: ContextParams; result: ContextSelection };
  "turnback/compact": { params: CompactParams; result: CompactionStart };
  "turnback/endCompaction": { params: EndCompactionParams; result: Compacted };
  "turnback/launch": { params: LaunchParams; result: Launch };
  "turnback/tabs": { params: Empty; result: AgentTabs };
  "turnback/lanes": { params: FolderParams; result: Lanes };
  "turnback/newLane": { params: NewLaneParams; result: MadeLane };
  "turnback/setLane": { params: SetLaneParams; result: Lane };
  "turnback/deleteLane": { params: DeleteLaneParams; result: Deletion };
  "turnback/compare": { params: CompareParams; result: Comparison };
  "turnback/steps": { params: FolderParams; result: Steps };
  "turnback/bisect": { params: BisectParams; result: Bisection };
  "turnback/history": { params: HistoryParams; result: History };
  "turnback/event": { params: EventParams; result: EventDetail };
  "turnback/dismissConflict": { params: DismissParams; result: Empty };
  "turnback/blame": { params: BlameParams; result: Blame };
  "turnback/versions": { params: VersionsParams; result: Versions };
  "turnback/export": { params: ExportParams; result: Export };
  "turnback/verify": { params: VerifyParams; result: Verification };
  "turnback/gc": { params: GcParams; result: Space };
  "turnback/forget": { params: ForgetParams; result: Forgetting };
  "turnback/link": { params: LinkParams; result: Linked };
  "turnback/record": { params: RecordParams; result: Recorded };
  "turnback/recordPrompt": { params: RecordText; result: Empty };
  "turnback/recordReply": { params: RecordText; result: Empty };
  "turnback/recordCall": { params: RecordCall; result: Empty };
  "turnback/recordResult": { params: RecordResult; result: Empty };
  "turnback/recordStop": { params: RecordStop; result: Empty };
  "turnback/stopDaemon": { params: Empty; result: Empty };
}

export type Action = { kind: ActionKind, label: string,
/**
 * Why it is not available.
 */
disabled: string | null, };

export type ActionKind = "rollback" | "rollbackBefore" | "revert" | "restoreExact" | "restoreVersion" | "redo" | "continue" | "copyOutput" | "showChanges" | "compareWithNow" | "endRun" | "continueWith" | "editContext" | "openInChat" | "compact" | "fork" | "replay" | "newLane" | "bisect" | "openLane" | "compareLane" | "landLane" | "forkLane" | "archiveLane" | "unarchiveLane" | "deleteLane" | "reveal" | "export" | "request";

export type Activity = {
/**
 * The stretch of time and its counts, in words.
 */
label: string, count: number, failures: number,
/**
 * Where its first event is in the list. Absent if it has none.
 */
offset: number | null, };

export type Adjustment = { checkpoint: string, kept: boolean, reason: string, };

export type AgentSetup = { agent: AgentStatus,
/**
 * Whether any of its files was written.
 */
changed: boolean,
/**
 * `turnback mcp` is registered with it.
 */
mcp: boolean,
/**
 * Why the `/turnback` command or the MCP server was not added.
 */
notes: Array<string>, };

export type AgentStatus = {
/**
 * `claude`, for example.
 */
name: string,
/**
 * `Claude Code`, for example.
 */
title: string,
/**
 * The file that set-up edits.
 */
settings: string, hooks: HookState,
/**
 * The state in words, with the next step if there is one.
 */
message: string, };

/**
 * A running `turnback tab --of SESSION`.
 */
export type AgentTab = { session: string,
/**
 * Its process, by which an editor knows its own tab again.
 */
pid: number, };

/**
 * Those of every editor and window.
 */
export type AgentTabs = { tabs: Array<AgentTab>,
/**
 * Show this and ask, before an action that restarts one and has no preview.
 */
restartWarning: string, };

/**
 * The person's choice about one planned file.
 */
export type AmendParams = { request: GoBack, path: string, choice: FileChoice, };

export type Answers = { field: string, values: Array<string>, };

export type ApplyParams = { request: GoBack,
/**
 * The id of the preview that the person confirmed.
 */
preview: string, };

/**
 * One step that changed the file.
 */
export type Author = { kind: AuthorKind, icon: Icon,
/**
 * One line: the call, or who else it was.
 */
label: string,
/**
 * One line: the agent, the run and the time in words.
 */
description: string,
/**
 * RFC 3339.
 */
time: string | null, session: string | null, checkpoint: string | null, nativeId: string | null,
/**
 * The start of the prompt that the call was made for.
 */
prompt: string | null, actions: Array<EventAction>, };

export type AuthorKind = "agent" | "person" | "git" | "operation" | "uncertain" | "earlier";

export type BeginMergeParams = { request: GoBack,
/**
 * A planned file that has `conflicts`.
 */
path: string, };

/**
 * Call it again with each verdict added, until the answer has no `probe`.
 */
export type BisectParams = { folder: string, session?: string,
/**
 * The client's own process. The scratch lane is removed if it dies.
 */
process: Process,
/**
 * What is being tried, for the history.
 */
command?: string,
/**
 * A checkpoint at which the command passed. Earlier ones are not tried.
 */
from?: string,
/**
 * Whether the command passed at each probe so far.
 */
passed: Array<boolean>, };

export type Bisection = { probe: Probe | null, found: Culprit | null,
/**
 * The result, or what is being tried.
 */
message: string, };

export type Blame = { path: string, lines: Array<BlamedLine>, authors: Array<Author>, };

export type BlameParams = { folder: string, path: string,
/**
 * An editor's unsaved text, to go by in place of the file.
 */
text?: string,
/**
 * Only this line, counted from 1.
 */
line?: number, };

export type BlamedLine = { number: number, text: string,
/**
 * An index into `authors`.
 */
author: number, };

export type Button = { label: string,
/**
 * Why it is not available.
 */
disabled: string | null,
/**
 * Absolute paths of documents to save before `next` is sent.
 */
save: Array<string>, next: JsonValue, };

export type CallStatus = "running" | "waiting" | "done" | "failed" | "denied" | "interrupted";

/**
 * What tells which agent a client has been started by.
 */
export type CallerParams = { folder: string,
/**
 * The client's variables in which agents name their session.
 */
environment: { [key in string]: string },
/**
 * The client's parent, that one's parent, and so on.
 */
ancestors: Array<Process>, };

export type CallingSession = {
/**
 * Absent unless that agent's session has runs in the folder's lane.
 */
session: string | null, };

export type ChangeKind = "created" | "modified" | "deleted";

/**
 * Sent to the clients that opened a folder of the project, after anything was recorded.
 */
export type Changed = {
/**
 * As it was given to `turnback/open`.
 */
folder: string, };

/**
 * How a command that ran tests went.
 */
export type Check = { passed: boolean,
/**
 * Absent if its output has none that Turnback can read.
 */
counts: TestCounts | null, };

/**
 * Rows with boxes. A tick goes to the server, and the question that comes back replaces this one.
 */
export type Checklist = { kind: ChecklistKind,
/**
 * Lines to show above the rows.
 */
message: string, rows: Array<ChecklistRow>,
/**
 * The folder that the rows' paths are in. A button may write any of them.
 */
root: string | null,
/**
 * Send it with the answers `row`, an id, and `choice`: `tick`, `untick` or `overwrite`.
 */
next: JsonValue,
/**
 * Also send `next`, with no answers, after `turnback/changed`.
 */
live: boolean, };

export type ChecklistKind = "files" | "context";

export type ChecklistRow = {
/**
 * Stays the same from one answer to the next.
 */
id: string,
/**
 * Without one, draw the row as its only file.
 */
label: string | null, description: string, icon: Icon | null, dimmed: boolean,
/**
 * Absent for a row without a box.
 */
ticked: boolean | null,
/**
 * It is a conflict, for which the choice `overwrite` can be sent.
 */
overwritable: boolean,
/**
 * From now to afterwards, for its diff. A move has several.
 */
files: Array<FileChange>, children: Array<ChecklistRow>, };

export type Checkpoint = { id: string, kind: CheckpointKind,
/**
 * The agent's own id of a tool call.
 */
nativeId: string | null,
/**
 * RFC 3339.
 */
time: string, summary: string, tool: string | null, status: CallStatus | null, compaction: Compaction | null,
/**
 * Of the tests that it ran, or that were run on it.
 */
check: Check | null,
/**
 * The subagent call that it is nested in.
 */
container: string | null,
/**
 * How many checkpoints are nested in it.
 */
children: number,
/**
 * The first 50 of the files that it changed. `turnback/diff` has them all.
 */
files: Array<FileChange>, diff: DiffSummary,
/**
 * What it did to repositories, such as "deleted the branch topic".
 */
git: Array<string>,
/**
 * What cannot be undone here, and why.
 */
gaps: Array<Gap>, head: boolean, row: Row, };

export type CheckpointKind = "prompt" | "reply" | "reasoning" | "tool" | "compaction" | "rollback" | "contextEdit" | "commit" | "mark" | "sessionEnd";

export type CheckpointParams = { folder: string,
/**
 * The session in which to look at it. By default the checkpoint's own, or the latest for `run:N`.
 */
session?: string,
/**
 * A checkpoint's id or name, the agent's own id of a tool call, `run:N`, `last` or `green`.
 */
checkpoint: string, };

export type Checkpoints = { checkpoints: Array<Checkpoint>, total: number, };

export type CheckpointsParams = { folder: string, session: string,
/**
 * A run's id, or the id of a checkpoint that has children.
 */
parent: string,
/**
 * Leave out the rows that only say that the agent has exited.
 */
skipSessionEnds?: boolean, page: Page, };

export type Choice = { value: string, label: string, };

/**
 * `initializationOptions` of `initialize`.
 */
export type ClientOptions = {
/**
 * The version that the client was written for. Another than the server's is refused.
 */
protocolVersion?: number,
/**
 * `HOME`, `PATH` and the variables that move agents' home folders. `turnback lsp` fills it in.
 */
environment?: { [key in string]: string }, };

export type Colour = "blue" | "green" | "orange" | "purple" | "red" | "yellow";

export type Commit = { sha: string, branch: string | null, author: string,
/**
 * The calls since the commit before it that changed one of its files.
 */
steps: Array<Checkpoint>, };

/**
 * An offer to compact a large context whose cache has expired.
 */
export type CompactFirst = { question: string,
/**
 * Compacts, and then does what the plain launch does.
 */
launch: Launch, };

export type CompactParams = { folder: string, session?: string,
/**
 * The client's own process. If it dies, the compaction has failed.
 */
process: Process | null, };

/**
 * A compaction that failed is an error, so that no prompt is sent after it.
 */
export type Compacted = { checkpoint: Checkpoint, launch: Launch, };

export type Compaction = {
/**
 * `running`, `done` or `failed`.
 */
status: CallStatus, automatic: boolean, tokensBefore: number | null, tokensAfter: number | null, milliseconds: number | null, failure: string | null, };

export type CompactionStart = { checkpoint: string,
/**
 * The agent's own compaction. The client runs it, since it needs the person's keys.
 */
command: Launch, };

export type CompareParams = { folder: string,
/**
 * By default the lane that `folder` is in.
 */
left?: string, right: string,
/**
 * Only what landing `right` would change in `left`.
 */
landing?: boolean, patch: boolean, };

export type Comparison = { left: LaneWork, right: LaneWork,
/**
 * From left to right.
 */
files: Array<FileChange>, patch: string | null, };

export type ConflictingLines = {
/**
 * The first of them in the file as it is now, counted from 1.
 */
line: number,
/**
 * For example "lines 3–5".
 */
label: string,
/**
 * The edit that is in the way.
 */
current: string,
/**
 * That edit is no longer on disk, since the agent has written over it.
 */
covered: boolean,
/**
 * What overwriting would put there.
 */
other: string, };

export type Content = {
/**
 * For display. Binary content is replaced by a line that describes it.
 */
text: string, binary: boolean, bytes: number, };

export type ContentParams = { folder: string, content: string, };

export type ContextAction = "preview" | "apply" | "newSession";

export type ContextItem = { id: string, kind: CheckpointKind, nativeId: string | null, label: string,
/**
 * Its size or state, and why it was adjusted.
 */
description: string, icon: Icon, kept: boolean,
/**
 * A later compaction stands in for it, so it is not counted.
 */
summarised: boolean, tokens: number, };

export type ContextMeter = { used: number,
/**
 * The agent has not yet reported on this context.
 */
estimated: boolean, window: number | null, compactsAt: number | null,
/**
 * For example "312k of 1M used, compacts at 400k".
 */
label: string, };

/**
 * A selection, as a difference from the session's context as it is.
 */
export type ContextParams = { folder: string, session?: string,
/**
 * Checkpoints and runs to untick.
 */
drop: Array<string>,
/**
 * Checkpoints and runs to tick. A checkpoint overrules its run.
 */
keep: Array<string>, action: ContextAction, };

export type ContextRun = { id: string, label: string,
/**
 * Its size, and how much of it is kept.
 */
description: string,
/**
 * Any of its items is.
 */
kept: boolean, items: Array<ContextItem>, };

export type ContextSelection = {
/**
 * With `newSession`, the new one.
 */
session: string, runs: Array<ContextRun>,
/**
 * A call counts as two, with its result.
 */
messages: number,
/**
 * An estimate, without the agent's own instructions and tools.
 */
tokens: number,
/**
 * For example "12 messages, about 13.4k tokens", as the meter would count them.
 */
label: string,
/**
 * It differs from the session's context. If not, `apply` does nothing and gives no `launch`.
 */
changed: boolean,
/**
 * Where the selection differs from what was asked, to stay coherent.
 */
adjustments: Array<Adjustment>,
/**
 * Why it cannot be applied now.
 */
disabled: string | null,
/**
 * After `apply`: the checkpoint that records it, for `redo`.
 */
checkpoint: string | null,
/**
 * Resumes the conversation with this selection.
 */
launch: Launch | null, };

export type Continuation = {
/**
 * The new session. After a handover by a link there is none yet, and this is the old one.
 */
session: string,
/**
 * Empty after a handover by a link.
 */
nativeId: string, launch: Launch, lane: Lane | null, compactFirst: CompactFirst | null,
/**
 * For the person: which later changes are still on disk, for example.
 */
notes: Array<string>, };

export type ContinueParams = { folder: string, session?: string, checkpoint: string, before: boolean,
/**
 * Hand the conversation over to this agent, as text.
 */
agent?: string,
/**
 * Give the new session a brief, and not the whole conversation.
 */
summary?: boolean,
/**
 * Continue in a new lane that holds the files as they were there.
 */
lane?: NewLane,
/**
 * Send the prompts that followed again. `prompt` then replaces the first of them.
 */
rerun?: boolean,
/**
 * Sent as the first prompt.
 */
prompt?: string,
/**
 * Absolute paths of text files and images that go with the first prompt.
 */
attach?: Array<string>, };

export type Culprit = { checkpoint: Checkpoint,
/**
 * The fault came just before this call, from someone else.
 */
before: boolean, prompt: string, patch: string, };

export type DeleteLaneParams = { folder: string, lane: string,
/**
 * The `losses` that the person has agreed to. Left out, nothing is deleted.
 */
confirmed?: Array<string>,
/**
 * The `sessions` whose agents have been stopped since. Any other refuses the deletion.
 */
stopped?: Array<string>, };

export type Deletion = { lane: Lane,
/**
 * What is in the folder and not captured, and so goes for good.
 */
losses: Array<string>,
/**
 * Those whose agent is still open in the lane.
 */
sessions: Array<string>,
/**
 * Before deleting, these belong in the question: they name work that never landed.
 */
notes: Array<string>, };

export type Detail = { session: string, run: number, checkpoint: Checkpoint,
/**
 * A call's arguments, as indented JSON.
 */
input: string | null,
/**
 * The text of a prompt, reply or summary, or a call's result.
 */
output: string, commit: Commit | null,
/**
 * The first prompt that a replay from it would send. For a prompt, that is itself.
 */
nextPrompt: string | null, };

/**
 * Do each part that is there, in this order. Unless one gives a `next`, the flow ends.
 */
export type Dialog = {
/**
 * Read all views and the status again.
 */
changed: boolean,
/**
 * Absolute paths that have been written, for an editor that does not notice by itself.
 */
written: Array<string>,
/**
 * For the clipboard.
 */
copy: string | null,
/**
 * To open in a new window.
 */
openFolder: string | null, openFile: string | null, diffs: Diffs | null, notice: Notice | null, tab: TerminalTab | null, commands: EditorCommands | null, paste: Paste | null, write: FileToWrite | null, merge: MergeToSettle | null, question: Question | null, };

/**
 * Give `flow` and what it acts on to begin, and afterwards `next` and `answers`.
 */
export type DialogParams = { folder: string,
/**
 * The `kind` of an action, or another flow that docs/protocol.md lists.
 */
flow?: string,
/**
 * The label of the action that was chosen.
 */
label?: string, session?: string, checkpoint?: string, before?: boolean, lane?: string, path?: string,
/**
 * For `keepHunks` and `undoHunks`.
 */
hunks?: Array<string>,
/**
 * For `exportHistory`.
 */
filter?: HistoryFilter,
/**
 * For `request`.
 */
request?: PreparedRequest, next?: JsonValue,
/**
 * By the names of the fields that were asked.
 */
answers?: { [key in string]: string },
/**
 * Send it with every request.
 */
timeZone?: string,
/**
 * From VS Code, with every request.
 */
window?: EditorWindow, };

export type Diff = { title: string, lane: string, files: Array<FileChange>, patch: string | null, };

export type DiffParams = { folder: string, session?: string,
/**
 * Alone: what this call, subagent, run or version changed.
 */
checkpoint: string,
/**
 * A second checkpoint, or `now`: compare the whole lane at the two points. If either is a
 * version, only its file is compared.
 */
other?: string,
/**
 * Also return a unified diff.
 */
patch: boolean,
/**
 * Only these files and folders.
 */
paths?: Array<string>, };

export type DiffSide = { name: string, summary: string, };

export type DiffSummary = { files: number, added: number, removed: number, };

export type Diffs = { title: string, files: Array<FileChange>,
/**
 * None, or the left and the right side, to show above the files.
 */
sides: Array<DiffSide>, };

export type DismissParams = { folder: string,
/**
 * Any event of the conflict.
 */
event: string, };

/**
 * A command of VS Code or of one of its extensions.
 */
export type EditorCommand = { name: string,
/**
 * Anywhere in them, `{"$uri": URI}` and `{"$file": PATH}` stand for a `Uri`.
 */
arguments: Array<JsonValue>, };

/**
 * Commands to run in turn.
 */
export type EditorCommands = { list: Array<EditorCommand>,
/**
 * Send this when all have run.
 */
next: JsonValue | null,
/**
 * Send this if one fails.
 */
otherwise: JsonValue, };

/**
 * A window of VS Code. A client that describes none is never given commands.
 */
export type EditorWindow = {
/**
 * Its first folder, in which agents' panels work.
 */
folder: string,
/**
 * The folder in which VS Code keeps this workspace's state, above each extension's own.
 */
storage: string | null,
/**
 * Its own state may be on another computer than its extensions'.
 */
isRemote: boolean,
/**
 * The ids of the extensions that are enabled.
 */
extensions: Array<string>, };

/**
 * The parameters or result of a method that has none.
 */
export type Empty = Record<symbol, never>;

export type EndCompactionParams = { folder: string, checkpoint: string,
/**
 * What the command said, if it failed.
 */
failure?: string,
/**
 * For the launch.
 */
prompt?: string, attach: Array<string>, };

export type EndMergeParams = { request: GoBack, files: MergeFiles, };

export type ErrorCode = "versionMismatch" | "badInput" | "overLimit" | "notFound" | "runActive" | "unsavedBuffers" | "stalePreview" | "notRecorded" | "notYetWritten" | "writeFailed" | "compactionFailed" | "cancelled" | "storeTooNew" | "storeDamaged" | "unreachable" | "failed";

export type ErrorData = { code: ErrorCode,
/**
 * What the person can do next.
 */
hint: string,
/**
 * With `stalePreview`: the plan as it is now.
 */
preview: Preview | null,
/**
 * With `runActive`: the session for `turnback/endRun`, which need not be the request's own.
 */
session: string | null, };

/**
 * An action with what it acts on.
 */
export type EventAction = { action: Action, session: string | null, checkpoint: string | null,
/**
 * It starts from just before the checkpoint.
 */
before: boolean,
/**
 * For `revert`: the lane to change. Pass it on as the request's `lane`.
 */
lane: string | null,
/**
 * For the kind `request`.
 */
request: PreparedRequest | null, };

export type EventDetail = { event: HistoryEvent, facts: Array<Fact>, sections: Array<Section>, actions: Array<EventAction>, };

export type EventGroup = { id: string, label: string,
/**
 * How many events it has in the whole list.
 */
count: number, };

export type EventParams = { folder: string, event: string, timeZone?: string, };

export type EventType = "session" | "run" | "reply" | "command" | "edit" | "tool" | "change" | "commit" | "lane" | "rollback" | "checkpoint" | "context" | "cleanup" | "worker" | "check" | "automation" | "pack" | "conflict" | "pr" | "connection" | "refusal";

export type Export = { text: string,
/**
 * A name for the file.
 */
name: string,
/**
 * What was exported, masked and left out.
 */
message: string, };

export type ExportFormat = "markdown" | "json" | "html";

export type ExportParams = { folder: string, format: ExportFormat,
/**
 * For a whole session, give `session` and `all`.
 */
filter: HistoryFilter, timeZone?: string,
/**
 * Leave likely secrets as they are.
 */
keepSecrets?: boolean,
/**
 * Also give the content of ignored files.
 */
keepIgnored?: boolean, };

export type Facet = {
/**
 * The field of `HistoryFilter` that a chosen value goes in.
 */
name: string, label: string,
/**
 * That field is a list.
 */
multiple: boolean, choices: Array<Choice>, };

export type Fact = { label: string, value: string,
/**
 * Offer to copy the value.
 */
copyable: boolean, };

export type Field = {
/**
 * The key of its answer.
 */
name: string, kind: FieldKind,
/**
 * A word or two, for a form.
 */
label: string,
/**
 * A sentence that asks for it. It may be empty.
 */
prompt: string,
/**
 * Shown while it is empty.
 */
hint: string,
/**
 * What it holds at first.
 */
value: string,
/**
 * It must not be blank, and this says so.
 */
required: string | null,
/**
 * Offer the answer that was last given to a field of this name.
 */
remembered: boolean, options: Array<FieldOption>,
/**
 * It is asked, and answered, only after one of these answers to an earlier field.
 */
onlyAfter: Answers | null, };

export type FieldKind = "line" | "text" | "file" | "pick";

export type FieldOption = { value: string, label: string,
/**
 * Drawn fainter after the label.
 */
description: string,
/**
 * A second line, where there is room for one.
 */
detail: string, };

export type FileAt = { path: string, binary: boolean,
/**
 * Its bytes.
 */
base64: string, };

export type FileAtParams = { folder: string, session?: string,
/**
 * A checkpoint, or a version's id.
 */
checkpoint: string,
/**
 * A version needs none.
 */
path?: string, };

export type FileChange = { path: string, kind: ChangeKind, before: FileVersion | null, after: FileVersion | null, added: number, removed: number, };

export type FileChoice = "tick" | "untick" | "overwrite";

export type FileKind = "file" | "folder" | "symlink" | "notCaptured";

/**
 * Ask where to save it, write it, and send `next` with the answer `path`.
 */
export type FileToWrite = { title: string,
/**
 * Where to propose it.
 */
folder: string, name: string, text: string, next: JsonValue, };

export type FileVersion = { kind: FileKind,
/**
 * Permission bits.
 */
mode: number | null,
/**
 * For `turnback/content`: a file's bytes or a symlink's target. A file that is kept only so
 * that it can be restored has none.
 */
content: string | null,
/**
 * Show this in place of content that cannot be had.
 */
placeholder: string | null, };

export type FolderParams = {
/**
 * An absolute path in the project.
 */
folder: string, };

/**
 * Give one of `session`, `path` and `text`.
 */
export type ForgetParams = { folder: string, session?: string, path?: string, text?: string,
/**
 * Without it, nothing is removed.
 */
confirmed: boolean, };

export type Forgetting = {
/**
 * What goes, or has gone.
 */
message: string,
/**
 * What stays.
 */
notes: Array<string>, };

export type Form = "rollback" | "exact" | "revert" | "redo" | "land" | "undo" | "hunks" | "restore";

/**
 * Something that was not captured or cannot be restored.
 */
export type Gap = { path: string | null, checkpoint: string | null, nativeId: string | null, reason: string, };

export type GcParams = { folder: string,
/**
 * Only tell what would go.
 */
dryRun: boolean, };

/**
 * Where to go. The same request is sent to `turnback/preview` and then to `turnback/apply`.
 */
export type GoBack = { folder: string, form: Form, session?: string,
/**
 * The session whose agent has started the client, from `turnback/caller`. While that agent
 * waits for the client, its own work can be undone, and its conversation stays as it is.
 */
caller?: string,
/**
 * For `land`: the lane whose changes come into `folder`. For `revert`: the lane to change,
 * wherever the step was made.
 */
lane?: string,
/**
 * `rollback`, `exact` and `revert` need one, and the first two also take a time in RFC 3339.
 * For `redo`: the rollback or revert to reverse. For `restore`: a version's id.
 */
checkpoint?: string,
/**
 * Just before the checkpoint, not just after it.
 */
before: boolean, scope: Scope,
/**
 * Only these files and folders. The conversation then stays as it is.
 */
paths: Array<string>,
/**
 * Leave these files and folders as they are.
 */
exclude: Array<string>,
/**
 * Tick these files and folders, which would be kept. `.` is the whole lane.
 */
include: Array<string>,
/**
 * In these files and folders, write over what conflicts. `.` is every planned path.
 */
overwrite: Array<string>,
/**
 * Leave every repository as it is: its branches, stashes, index and settings.
 */
keepGit?: boolean,
/**
 * Undo only these hunks of their files. For the form `hunks` they are from
 * `turnback/review`, and otherwise from a preview with `listHunks`.
 */
hunks?: Array<string>,
/**
 * Fill in each planned file's `hunks`.
 */
listHunks?: boolean,
/**
 * Fill in the preview's `diff`.
 */
diff?: boolean,
/**
 * Where lines conflict, write both texts between conflict markers.
 */
markers?: boolean,
/**
 * The conflicts that the person has settled. `turnback/endMerge` adds to it.
 */
merged?: Array<MergedFile>, };

export type History = {
/**
 * The newest first, with those of one group together. An issue or a worker run is told from its start.
 */
events: Array<HistoryEvent>, total: number,
/**
 * `skipCount` took effect: `total` and `activity` cover only the newest hits.
 */
isCountSkipped: boolean,
/**
 * The whole filtered list in stretches of equal time, the oldest first.
 */
activity: Array<Activity>,
/**
 * What can be filtered by.
 */
facets: Array<Facet>, groupings: Array<Choice>,
/**
 * This many are not yet listed, as after a large import. Ask again until it is 0.
 */
pending: number,
/**
 * What to show in place of an empty list.
 */
message: string | null, };

export type HistoryEvent = {
/**
 * For `turnback/event`.
 */
id: string, type: EventType,
/**
 * RFC 3339.
 */
time: string,
/**
 * The time in words, such as "5 min ago".
 */
age: string, icon: Icon,
/**
 * One line.
 */
label: string,
/**
 * One line, drawn fainter after the label.
 */
description: string, failed: boolean, lane: LaneBadge, session: string | null,
/**
 * It is a checkpoint, or has one. Draw a bookmark.
 */
checkpoint: string | null,
/**
 * The agent's own id of a tool call.
 */
nativeId: string | null,
/**
 * Draw a heading wherever its `id` differs from that of the event before.
 */
group: EventGroup | null,
/**
 * In a search: `label` with the matches marked.
 */
markedLabel: Array<Span>,
/**
 * In a search: one line around a match that the label does not show.
 */
excerpt: Array<Span>, };

/**
 * An event must fit every field, and any one value of a list.
 */
export type HistoryFilter = {
/**
 * What to search for. Any text is valid. Words in double quotes must stand together.
 */
text?: string,
/**
 * Values of `EventType`.
 */
type?: Array<string>, lane?: Array<string>,
/**
 * An agent's name, or part of a model's.
 */
agent?: Array<string>,
/**
 * Part of a model's name.
 */
model?: Array<string>, session?: Array<string>,
/**
 * An issue's key or address. The list is then the oldest first.
 */
issue?: Array<string>,
/**
 * A worker run's id. The list is then the oldest first.
 */
worker?: Array<string>,
/**
 * A file, or a folder with all in it.
 */
file?: Array<string>,
/**
 * `today`, `yesterday`, `7d`, `12h`, `2026-03-01`, `2026-03-01 14:30` or RFC 3339.
 */
since?: string,
/**
 * The same. A day counts to its end.
 */
until?: string,
/**
 * Also list replies, reads, quick commands and the person's edits. A search, a type or a file does too.
 */
all?: boolean, };

export type HistoryParams = { folder: string, filter: HistoryFilter,
/**
 * A value from `groupings`. By default `none`.
 */
group?: string, page: Page,
/**
 * The person's, for dates: a name such as `Europe/Oslo`, or an offset such as `+02:00`.
 */
timeZone?: string,
/**
 * A search may answer as soon as it has its page, without counting all its hits.
 */
skipCount?: boolean, };

export type HookParams = { agent: string,
/**
 * What the agent wrote to the hook's standard input.
 */
payload: string,
/**
 * The agent's process, by which the daemon notices its death.
 */
process: Process | null,
/**
 * Instead of a payload: why the hook could not take one.
 */
refusal: string | null, };

export type HookResult = {
/**
 * What the hook prints for the agent.
 */
output: string | null, };

export type HookState = "installed" | "missing" | "broken" | "awaitingTrust" | "noAgent";

export type Icon = "session" | "run" | "running" | "prompt" | "reply" | "reasoning" | "edit" | "shell" | "read" | "subagent" | "tool" | "failed" | "denied" | "warning" | "compaction" | "rollback" | "bookmark" | "sessionEnd" | "commit" | "lane" | "done" | "person" | "cleanup" | "plan" | "automation" | "pack" | "conflict" | "pullRequest" | "connection";

export type ImportParams = { folder: string,
/**
 * Absolute paths of transcripts. With none, the agents' own folders are searched.
 */
files: Array<string>, };

export type ImportResult = {
/**
 * Ids of the sessions that the transcripts belong to.
 */
sessions: Array<string>,
/**
 * How many records were new.
 */
records: number,
/**
 * Lines and files that could not be read.
 */
problems: Array<string>, };

/**
 * For a conversation that belongs in an editor. `turnback/dialog` chooses among these.
 */
export type InEditor = {
/**
 * The first that a window of the launch's folder can open is taken.
 */
panels: Array<Panel>,
/**
 * What to tell the person otherwise, if the agent has no program to start.
 */
instructions: string | null, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

/**
 * Give `hunks`, a `checkpoint`, or `all`.
 */
export type KeepParams = { folder: string, hunks?: Array<string>, session?: string,
/**
 * All that this run or call has changed.
 */
checkpoint?: string, all?: boolean, };

export type Lane = { name: string, root: string, state: LaneState,
/**
 * The request's folder is in it.
 */
current: boolean, branch: string | null, commit: string | null,
/**
 * The lane that it was forked from.
 */
source: string | null,
/**
 * The newest commit that it shares with its source.
 */
base: string | null, colour: Colour, issue: string | null,
/**
 * The oldest first.
 */
events: Array<LaneEvent>, row: Row, };

export type LaneBadge = { name: string, colour: Colour, };

export type LaneEvent = {
/**
 * RFC 3339.
 */
time: string, kind: LaneEventKind,
/**
 * For a rebase and a new base: the commits before and after.
 */
from: string | null, to: string | null, };

export type LaneEventKind = "created" | "archived" | "unarchived" | "deleted" | "rebased" | "baseChanged";

export type LaneState = "active" | "archived" | "deleted";

/**
 * What agents have done in one lane.
 */
export type LaneWork = { lane: Lane, runs: number, tokens: Tokens,
/**
 * The newest call that ran tests.
 */
tests: TestRun | null,
/**
 * All of the above in one line.
 */
summary: string, };

export type Lanes = {
/**
 * The main checkout first. Deleted lanes come last.
 */
lanes: Array<Lane>, };

/**
 * A process to start, without a shell.
 */
export type Launch = {
/**
 * For the terminal's tab.
 */
title: string,
/**
 * Empty for an agent that is part of an editor. `inEditor` then says what to do.
 */
argv: Array<string>, cwd: string,
/**
 * Added to the person's environment.
 */
env: { [key in string]: string }, inEditor?: InEditor, };

/**
 * For the session's newest native transcript, as it is.
 */
export type LaunchParams = { folder: string, session: string, prompt?: string, attach: Array<string>,
/**
 * Answer the prompt and exit.
 */
headless: boolean, };

export type LinkParams = { folder: string,
/**
 * A Linear, Jira or GitHub key, or the issue's address. Empty removes the link.
 */
issue: string,
/**
 * With neither this nor `lane`, the latest session.
 */
session?: string, lane?: string, };

export type Linked = {
/**
 * As the history's filter knows it.
 */
issue: string | null, message: string, };

export type MadeLane = { lane: Lane,
/**
 * The configured set-up command, for the client to run.
 */
setup: Launch | null, notes: Array<string>, };

export type MarkParams = { folder: string, session?: string, message?: string, };

/**
 * Temporary files for a three-way merge, by their absolute paths. They differ only where
 * lines conflict, since all else has been merged.
 */
export type MergeFiles = { id: string, path: string,
/**
 * The file's content at the start.
 */
over: string, title: string,
/**
 * With the lines that both sides started from.
 */
base: string,
/**
 * With the lines that are in the file now.
 */
current: string, currentTitle: string,
/**
 * With the lines that the request would write.
 */
other: string, otherTitle: string,
/**
 * To be saved with the result. At first it has conflict markers.
 */
result: string, };

/**
 * Open the editor's three-way merge, and send `next` once it is closed, saved or not.
 */
export type MergeToSettle = { files: MergeFiles, next: JsonValue, };

export type MergedFile = { path: string,
/**
 * The content that the file had then. With any other, it conflicts again.
 */
over: string,
/**
 * The content to write.
 */
content: string, };

/**
 * How a new lane is to be.
 */
export type NewLane = {
/**
 * Also its branch. By default made from the source's name.
 */
name?: string,
/**
 * A commit to stand on, in place of the one that was HEAD. Uncommitted changes come along.
 */
base?: string, };

/**
 * With no `checkpoint` or `commit`, the lane starts from the present.
 */
export type NewLaneParams = { folder: string, lane: NewLane,
/**
 * By default the lane that `folder` is in. For a deleted lane, the present is its last snapshot.
 */
source?: string, session?: string, checkpoint?: string, before: boolean,
/**
 * Anything that git takes for a commit.
 */
commit?: string, };

/**
 * A notification. Nothing waits for it, and each of its buttons may be pressed at any time.
 */
export type Notice = { level: NoticeLevel, text: string, buttons: Array<Button>, };

export type NoticeLevel = "passing" | "information" | "warning" | "error";

export type Outcome = {
/**
 * The result in one line.
 */
message: string,
/**
 * For a notification: `message`, and which files were not restored.
 */
notice: string,
/**
 * Offer to redo it.
 */
redoable: boolean,
/**
 * The checkpoint that records it. Absent when there was nothing to do.
 */
checkpoint: string | null,
/**
 * Resumes the conversation at the new head.
 */
launch: Launch | null,
/**
 * The first prompt that was undone, for editing.
 */
undonePrompt: string | null,
/**
 * Names exactly this plan.
 */
id: string, session: string, lane: string,
/**
 * For example "Roll back to before Run 2".
 */
title: string,
/**
 * For example "3 files to restore, 1 kept".
 */
summary: string,
/**
 * For the button that accepts it, such as "Roll Back".
 */
verb: string,
/**
 * Applying it would change a file or a repository, or move the conversation.
 */
effective: boolean, files: Array<PlannedFile>,
/**
 * What is done to repositories, or would be if it were ticked.
 */
git: Array<PlannedGit>,
/**
 * Every group that a file can be in. What needs attention comes first.
 */
groups: Array<PlanGroup>,
/**
 * What calls did that is unknown, or cannot be undone.
 */
gaps: Array<Gap>, notes: Array<string>,
/**
 * Absolute paths of planned files with unsaved edits. Save them, then preview again.
 */
unsaved: Array<string>, movesHead: boolean,
/**
 * Something conflicts or cannot be restored, or some of the agent's work may be left.
 */
partial: boolean,
/**
 * Some of what is kept may be the agent's work. A note then says how to undo that too.
 */
keepsAgentsWork: boolean,
/**
 * A unified diff of all that is written.
 */
diff: string | null, };

/**
 * Which part of a list to return.
 */
export type Page = { offset: number,
/**
 * 200 by default, 1,000 at most.
 */
limit?: number, };

export type Panel = {
/**
 * The id of the extension that it needs.
 */
extension: string | null, file: PanelFile | null, commands: Array<EditorCommand>, };

/**
 * A file that must be in the window's storage first.
 */
export type PanelFile = { from: string,
/**
 * Relative to the storage.
 */
to: string, };

/**
 * Text to put in the input of a session's tab, without sending it.
 */
export type Paste = { session: string,
/**
 * With the brackets of a paste. Type it as it is.
 */
keys: string,
/**
 * Send this if the session has no open tab.
 */
otherwise: JsonValue, };

export type PlanGroup = {
/**
 * For a list whose ticks say what happens.
 */
name: string,
/**
 * For a list without ticks.
 */
heading: string, };

export type PlannedFile = { verdict: Verdict,
/**
 * Why it is left alone, or what is special about the write.
 */
reason: string | null,
/**
 * The name of its group.
 */
group: string,
/**
 * Whether it is written. Absent where a tick cannot change that.
 */
ticked: boolean | null,
/**
 * Its verdict in a word, such as "restore", "delete" or "keep".
 */
verb: string,
/**
 * For a file that is written: "comes back", for example.
 */
effect: string | null,
/**
 * What happens to it, beyond what its group says.
 */
remark: string | null,
/**
 * Show this in place of the path. Its row stands for a whole move: "lib/ → src/".
 */
label: string | null,
/**
 * Show no row for it. It is part of a move or of a folder of data, and goes with the row of this path.
 */
partOf: string | null,
/**
 * Where its lines conflict. Other kinds of conflict have none.
 */
conflicts: Array<ConflictingLines>,
/**
 * None for a file that can only go back whole.
 */
hunks: Array<PlannedHunk>, path: string, kind: ChangeKind, before: FileVersion | null, after: FileVersion | null, added: number, removed: number, };

export type PlannedGit = {
/**
 * For `include`, `exclude` and `turnback/amend`, such as `.git/refs/heads/main`.
 */
path: string,
/**
 * For example "main goes back from 3f2a9c1 to 9c41e07".
 */
label: string,
/**
 * `restore` or `keep`.
 */
verdict: Verdict,
/**
 * Why it is left alone.
 */
reason: string | null, };

export type PlannedHunk = {
/**
 * For `hunks` of the same request. It holds until the file changes.
 */
id: string,
/**
 * A unified diff, from now to afterwards.
 */
patch: string,
/**
 * It writes over a later edit, so its file must be named in `overwrite` too.
 */
conflicts: boolean, };

/**
 * A request that is ready but for `folder`. If its result has a `message`, show that.
 */
export type PreparedRequest = { method: string, params: JsonValue,
/**
 * Ask this first, and go on only if the person agrees.
 */
confirm: string | null,
/**
 * Ask for a line of text first.
 */
input: RequestInput | null, };

export type Preview = {
/**
 * Names exactly this plan.
 */
id: string, session: string, lane: string,
/**
 * For example "Roll back to before Run 2".
 */
title: string,
/**
 * For example "3 files to restore, 1 kept".
 */
summary: string,
/**
 * For the button that accepts it, such as "Roll Back".
 */
verb: string,
/**
 * Applying it would change a file or a repository, or move the conversation.
 */
effective: boolean, files: Array<PlannedFile>,
/**
 * What is done to repositories, or would be if it were ticked.
 */
git: Array<PlannedGit>,
/**
 * Every group that a file can be in. What needs attention comes first.
 */
groups: Array<PlanGroup>,
/**
 * What calls did that is unknown, or cannot be undone.
 */
gaps: Array<Gap>, notes: Array<string>,
/**
 * Absolute paths of planned files with unsaved edits. Save them, then preview again.
 */
unsaved: Array<string>, movesHead: boolean,
/**
 * Something conflicts or cannot be restored, or some of the agent's work may be left.
 */
partial: boolean,
/**
 * Some of what is kept may be the agent's work. A note then says how to undo that too.
 */
keepsAgentsWork: boolean,
/**
 * A unified diff of all that is written.
 */
diff: string | null, };

/**
 * The scratch lane now holds the files of one point. Run the command there.
 */
export type Probe = { folder: string,
/**
 * To run first.
 */
setup: Launch | null,
/**
 * At most this many probes follow.
 */
remaining: number, };

export type Problem = {
/**
 * RFC 3339.
 */
time: string, message: string, };

export type Process = { pid: number,
/**
 * The start time in the system's own unit. It tells a reused pid apart.
 */
started: number, };

/**
 * The flow waits for it. Every question can also be cancelled.
 */
export type Question = { title: string,
/**
 * To be read before answering. With a checklist, it says in short what the rows say.
 */
detail: string, fields: Array<Field>, checklist: Checklist | null,
/**
 * The first is the default. A question with fields has one.
 */
buttons: Array<Button>,
/**
 * Enter must not press the first button.
 */
risky: boolean,
/**
 * Send this when it is cancelled. Without it, the flow ends there.
 */
cancel: JsonValue | null, };

/**
 * Wait for the answer before running the call: it comes once the snapshot is taken.
 */
export type RecordCall = { folder: string, session: string,
/**
 * Unique in the session.
 */
id: string, tool: string,
/**
 * What it acts on, for its row.
 */
subject: string, input: JsonValue,
/**
 * The only paths that it writes, which may be none. Left out, it may write any.
 */
writes?: Array<string>, };

export type RecordParams = { folder: string,
/**
 * One JSON object a line, as `docs/features.md` describes. All are added, or none.
 */
lines: string, };

export type RecordResult = { folder: string, session: string, id: string, output: string, failed: boolean, };

/**
 * Ends the run.
 */
export type RecordStop = { folder: string, session: string,
/**
 * By default `completed`, or `error` if there is a `failure`.
 */
outcome?: RunOutcome,
/**
 * What went wrong.
 */
failure?: string,
/**
 * Of the whole run, in US dollars.
 */
cost?: number, };

/**
 * A prompt starts a run, and a reply adds to it.
 */
export type RecordText = { folder: string, session: string, text: string,
/**
 * The agent's process. If it dies, its run ends.
 */
process?: Process, };

export type Recorded = { events: number, };

export type RequestInput = { prompt: string,
/**
 * What the box holds at first.
 */
value: string,
/**
 * The field of `params` that the answer goes in.
 */
field: string, };

export type Review = {
/**
 * For example "3 hunks in 2 files".
 */
summary: string, files: Array<ReviewedFile>,
/**
 * The runs that the hunks come from, the newest first.
 */
runs: Array<ReviewedRun>, };

export type ReviewParams = { folder: string,
/**
 * Only this file.
 */
path?: string,
/**
 * With `path`: an editor's unsaved text, in which the lines are then counted.
 */
text?: string,
/**
 * Also return each hunk's `patch`. That is of the file as it is saved, whatever `text` is.
 */
patch?: boolean, };

export type ReviewedFile = { path: string,
/**
 * The absolute path.
 */
file: string, kind: ChangeKind,
/**
 * For example "2 hunks, +5 −1".
 */
description: string,
/**
 * From the top down.
 */
hunks: Array<ReviewedHunk>, };

export type ReviewedHunk = {
/**
 * For `turnback/keep`, and for `hunks` of a request with the form `hunks`. It stays the
 * same while other lines of the file change.
 */
id: string,
/**
 * Its first line, counted from 1. If it only removes lines, the line that followed them.
 */
line: number, added: number, removed: number,
/**
 * For example "Lines 3–5".
 */
label: string,
/**
 * The prompt, the agent and the run behind it.
 */
description: string,
/**
 * Somebody else has edited it since, and undoing it would undo that too.
 */
edited: boolean,
/**
 * It stands for all changes to a file that is not text. It can be kept, but not undone.
 */
binary: boolean,
/**
 * A unified diff of this hunk alone.
 */
patch: string | null, };

export type ReviewedRun = { session: string,
/**
 * `run:N`.
 */
checkpoint: string, label: string, description: string, };

/**
 * How to draw a session, run or checkpoint.
 */
export type Row = {
/**
 * One line.
 */
label: string,
/**
 * One line, drawn fainter after the label.
 */
description: string, tooltip: string, icon: Icon,
/**
 * It is not part of the conversation at the session's head.
 */
dimmed: boolean,
/**
 * The context menu, in order.
 */
actions: Array<Action>, };

export type Run = {
/**
 * `run:N`, valid as a checkpoint together with the session's id.
 */
id: string, number: number, title: string,
/**
 * RFC 3339.
 */
time: string, active: boolean,
/**
 * Absent while it is active, and if the agent left no word of it.
 */
outcome: RunOutcome | null,
/**
 * The agent's words for an error or a timeout.
 */
failure: string | null, model: string | null, tokens: Tokens,
/**
 * In US dollars, if the agent reports it.
 */
cost: number | null, diff: DiffSummary, row: Row, };

export type RunOutcome = "completed" | "cancelled" | "error" | "timedOut";

export type Runs = {
/**
 * Absent when nothing has been recorded yet.
 */
session: Session | null,
/**
 * The oldest first, beginning with the runs that a continuation inherits.
 */
runs: Array<Run>, total: number, };

export type RunsParams = { folder: string, session?: string, page: Page, };

export type Scope = "both" | "filesOnly" | "chatOnly";

/**
 * Draw whichever parts it has, in this order.
 */
export type Section = { title: string, facts: Array<Fact>,
/**
 * The parts of one stacked bar.
 */
bar: Array<Share>,
/**
 * Keep its lines and spaces.
 */
text: string | null,
/**
 * A click on one opens its diff.
 */
files: Array<FileChange>,
/**
 * A unified diff.
 */
patch: string | null,
/**
 * Two texts side by side.
 */
rows: Array<SideBySide>, events: Array<HistoryEvent>,
/**
 * Show only the title until it is asked for.
 */
collapsed: boolean, };

/**
 * `capabilities.experimental.turnback` in the result of `initialize`.
 */
export type ServerDetails = { protocolVersion: number, version: string, pid: number, };

export type Session = { id: string, agent: string,
/**
 * The agent's own id of the newest transcript behind this session.
 */
nativeId: string | null, title: string, lane: string,
/**
 * RFC 3339.
 */
updated: string, active: boolean,
/**
 * The checkpoint at which the conversation stands.
 */
head: string | null,
/**
 * The session that this one continues.
 */
parent: string | null,
/**
 * At the head. Absent until the agent has reported on it.
 */
context: ContextMeter | null, row: Row, };

export type SessionParams = { folder: string,
/**
 * Turnback's id or the agent's own. By default the lane's latest session.
 */
session?: string, };

export type Sessions = {
/**
 * The most recently active first.
 */
sessions: Array<Session>, total: number, };

export type SessionsParams = { folder: string, page: Page, };

export type SetLaneParams = { folder: string, lane: string, archived?: boolean, colour?: Colour,
/**
 * An empty one unlinks it.
 */
issue?: string, };

export type SetupParams = {
/**
 * One agent by name; otherwise every agent that is found.
 */
agent?: string,
/**
 * Take out all that set-up has added.
 */
remove: boolean,
/**
 * Also register `turnback mcp`. With `remove`, take out only that.
 */
mcp?: boolean, };

export type SetupResult = { agents: Array<AgentSetup>, };

export type Share = {
/**
 * With the amount in words.
 */
label: string, amount: number, };

/**
 * One line. A side is absent where the other has a line more.
 */
export type SideBySide = { left: string | null, right: string | null, changed: boolean, };

export type Space = {
/**
 * The size of the store before.
 */
bytes: number,
/**
 * Its size now.
 */
bytesAfter: number, limit: number,
/**
 * What takes the room.
 */
uses: Array<SpaceUse>,
/**
 * What was removed, or would be.
 */
freed: Array<SpaceUse>, message: string, };

export type SpaceUse = { label: string, bytes: number, };

export type Span = { text: string, matched: boolean, };

export type Status = { version: string, pid: number,
/**
 * The project's SQLite file. It does not exist until something is recorded.
 */
store: string, storeBytes: number,
/**
 * The root of the working folder.
 */
lane: string, watcher: WatcherState,
/**
 * The watcher's state in words.
 */
watcherMessage: string, agents: Array<AgentStatus>,
/**
 * Some agent's hooks are installed.
 */
recording: boolean,
/**
 * The names of the agents to offer set-up for.
 */
toSetUp: Array<string>,
/**
 * The names of the agents that have hooks to take out.
 */
toRemove: Array<string>,
/**
 * What going back can restore in the folder, in words.
 */
protection: string,
/**
 * Each file or folder that it cannot restore, with the reason and the setting.
 */
unprotected: Array<Gap>,
/**
 * Paths that are left out although no rule excludes them, and calls without a snapshot.
 */
gaps: Array<Gap>,
/**
 * Messages that could not be read and other faults, newest last.
 */
problems: Array<Problem>, log: string, };

/**
 * The calls that have changed files in a lane since its last commit, oldest first.
 */
export type Steps = { since: Checkpoint | null, steps: Array<Checkpoint>, };

/**
 * A terminal tab to open, through `turnback tab`.
 */
export type TerminalTab = { launch: Launch,
/**
 * `argv` holds only arguments, for the client's own `turnback` program.
 */
ownProgram: boolean,
/**
 * It replaces this session's tab.
 */
session: string | null,
/**
 * It does more than resume a conversation, so a restarted editor must not run it again.
 */
once: boolean,
/**
 * Its output is a result to be read.
 */
stay: boolean, };

export type TestCounts = { passed: number, failed: number, skipped: number, };

export type TestRun = { checkpoint: string, command: string, passed: boolean, counts: TestCounts | null,
/**
 * In words.
 */
result: string, };

export type Tokens = {
/**
 * Without those read from the cache.
 */
input: number, cached: number, output: number, };

export type ToolParams = {
/**
 * Without one, the project in which the agent's hook has reported the call.
 */
folder: string | null,
/**
 * As in `turnback/caller`.
 */
ancestors: Array<Process>,
/**
 * `search`, `blame`, `show`, `checkpoint` or `revert`.
 */
name: string, arguments: { [key in string]: string }, };

export type ToolResult = {
/**
 * For the model, with likely secrets masked.
 */
text: string, };

export type Transcript = { text: string, };

export type TranscriptParams = { folder: string, session: string,
/**
 * A checkpoint or `run:N`. By default the whole session.
 */
checkpoint?: string,
/**
 * The person's, such as `Europe/Oslo`.
 */
timeZone?: string, };

export type Verdict = "restore" | "merge" | "overwrite" | "keep" | "conflict" | "stay" | "unrestorable";

export type Verification = {
/**
 * How many entries of the ledger were checked.
 */
entries: number,
/**
 * How many pieces of stored content.
 */
contents: number,
/**
 * The first one found.
 */
fault: string | null,
/**
 * Ed25519, in hex.
 */
publicKey: string,
/**
 * A fingerprint of the whole ledger up to now, for the person to keep somewhere else.
 */
seal: string | null, message: string, };

export type VerifyParams = { folder: string,
/**
 * An earlier `seal`, which the ledger must still lead through.
 */
seal?: string, };

export type Version = {
/**
 * Such as `v:12`, for `turnback/diff`, `turnback/fileAt` and the form `restore`. A deletion
 * has none, nor has a version that is not stored.
 */
id: string | null, author: Author,
/**
 * From the version before to this one.
 */
change: FileChange, };

export type Versions = {
/**
 * The newest first.
 */
versions: Array<Version>, total: number, };

export type VersionsParams = { folder: string, path: string, page: Page, };

export type WatcherState = "idle" | "watching" | "scanning";
