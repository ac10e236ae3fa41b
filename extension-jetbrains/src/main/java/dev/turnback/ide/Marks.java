package dev.turnback.ide;

import com.intellij.ide.util.PropertiesComponent;
import com.intellij.openapi.Disposable;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.editor.EditorFactory;
import com.intellij.openapi.editor.event.DocumentEvent;
import com.intellij.openapi.editor.event.DocumentListener;
import com.intellij.openapi.editor.event.EditorFactoryEvent;
import com.intellij.openapi.editor.event.EditorFactoryListener;
import com.intellij.openapi.editor.markup.HighlighterLayer;
import com.intellij.openapi.editor.markup.HighlighterTargetArea;
import com.intellij.openapi.editor.markup.RangeHighlighter;
import com.intellij.openapi.editor.markup.TextAttributes;
import com.intellij.openapi.fileEditor.FileDocumentManager;
import com.intellij.openapi.project.Project;
import com.intellij.ui.JBColor;
import dev.turnback.client.Coalesced;
import dev.turnback.client.Failure;
import dev.turnback.protocol.ReviewedHunk;
import dev.turnback.views.AgentChanges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Marks the hunks that are left to review, in the project's editors. */
final class Marks {
  private static final String SETTING = "turnback.markAgentChanges";
  private static final long RECORDING_REST_MS = 20;

  /** Between two answers, the IDE moves the marks along with the text. */
  private static final long TYPING_REST_MS = 200;

  private static final JBColor WRITTEN = new JBColor(0xF1EAFD, 0x352D47);

  private record Asked(Editor editor, AgentChanges.Open file, long stamp) {}

  private final Project project;
  private final AgentChanges changes;
  private final Runnable afterRecording;
  private final Runnable afterTyping;

  /** Of the editors that have had marks since they were last saved. Only for the UI thread. */
  private final Map<Editor, List<RangeHighlighter>> drawn = new HashMap<>();

  Marks(Project project, AgentChanges changes) {
    this.project = project;
    this.changes = changes;
    var workspace = changes.actions().workspace;
    afterRecording = new Coalesced(workspace::run, RECORDING_REST_MS, () -> read(true));
    afterTyping = new Coalesced(workspace::run, TYPING_REST_MS, () -> read(false));
  }

  static boolean areWanted() {
    return PropertiesComponent.getInstance().getBoolean(SETTING, true);
  }

  static void setWanted(boolean wanted) {
    PropertiesComponent.getInstance().setValue(SETTING, wanted, true);
  }

  /** Empty for an editor that shows no file on this machine. For the UI thread. */
  static Optional<AgentChanges.Open> fileIn(Editor editor) {
    var manager = FileDocumentManager.getInstance();
    var document = editor.getDocument();
    var unsaved = manager.isDocumentUnsaved(document) ? document.getImmutableCharSequence() : null;
    var line = document.getLineNumber(editor.getCaretModel().getOffset()) + 1;
    return Optional.ofNullable(manager.getFile(document))
        .filter(file -> file.isInLocalFileSystem())
        .map(file -> new AgentChanges.Open(file.getPath(), unsaved, line));
  }

  void start(Disposable lifetime) {
    changes.actions().workspace.onChange(afterRecording);
    var editors = EditorFactory.getInstance();
    editors.addEditorFactoryListener(
        new EditorFactoryListener() {
          @Override
          public void editorCreated(EditorFactoryEvent event) {
            afterRecording.run();
          }

          @Override
          public void editorReleased(EditorFactoryEvent event) {
            drawn.remove(event.getEditor());
          }
        },
        lifetime);
    var typing =
        new DocumentListener() {
          @Override
          public void documentChanged(DocumentEvent event) {
            afterTyping.run();
          }
        };
    editors.getEventMulticaster().addDocumentListener(typing, lifetime);
  }

  /** One at a time, or an older answer could be drawn over a newer one. */
  private synchronized void read(boolean hasRecorded) {
    for (var asked : Ui.get(project, () -> toAsk(hasRecorded))) {
      var hunks = hunksIn(asked.file());
      Ui.later(project, () -> draw(asked, hunks));
    }
  }

  private List<Asked> toAsk(boolean hasRecorded) {
    var asked = new ArrayList<Asked>();
    for (var editor : EditorFactory.getInstance().getAllEditors()) {
      if (editor.getProject() == project) {
        // Typing makes no agent's hunk, but a reload from the disk may.
        fileIn(editor)
            .filter(file -> hasRecorded || drawn.containsKey(editor) || file.unsaved() == null)
            .map(file -> new Asked(editor, file, editor.getDocument().getModificationStamp()))
            .ifPresent(asked::add);
      }
    }
    return asked;
  }

  private List<ReviewedHunk> hunksIn(AgentChanges.Open file) {
    try {
      changes.actions().workspace.checkConnected();
      return areWanted() ? changes.hunksIn(file) : List.of();
    } catch (Failure unasked) {
      // Nothing may have been recorded here yet, or the file lies outside the project.
      return List.of();
    }
  }

  private void draw(Asked asked, List<ReviewedHunk> hunks) {
    var editor = asked.editor();
    if (editor.isDisposed()) {
      return;
    }
    var earlier = drawn.computeIfAbsent(editor, any -> List.of());
    if (editor.getDocument().getModificationStamp() != asked.stamp()) {
      afterTyping.run();
      return;
    }
    earlier.forEach(editor.getMarkupModel()::removeHighlighter);
    drawn.put(editor, hunks.stream().map(hunk -> mark(asked, hunk)).toList());
    if (hunks.isEmpty() && (earlier.isEmpty() || asked.file().unsaved() == null)) {
      drawn.remove(editor);
    }
  }

  private RangeHighlighter mark(Asked asked, ReviewedHunk hunk) {
    var document = asked.editor().getDocument();
    var lines = Math.max(document.getLineCount(), 1);
    var look = new TextAttributes();
    look.setBackgroundColor(hunk.added() > 0 ? WRITTEN : null);
    var mark =
        asked
            .editor()
            .getMarkupModel()
            .addRangeHighlighter(
                document.getLineStartOffset(Math.min(hunk.line(), lines) - 1),
                document.getLineEndOffset(Math.min(AgentChanges.lastLine(hunk), lines) - 1),
                HighlighterLayer.CARET_ROW - 1,
                look,
                HighlighterTargetArea.LINES_IN_RANGE);
    mark.setGutterIconRenderer(new HunkIcon(changes, asked.file().path(), hunk));
    return mark;
  }
}
