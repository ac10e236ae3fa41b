package dev.turnback.platform;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.intellij.openapi.editor.CaretModel;
import com.intellij.openapi.editor.Document;
import com.intellij.openapi.editor.Editor;
import com.intellij.openapi.editor.markup.GutterIconRenderer;
import com.intellij.openapi.editor.markup.MarkupModel;
import com.intellij.openapi.editor.markup.RangeHighlighter;
import com.intellij.openapi.project.Project;
import com.intellij.openapi.vfs.VirtualFile;
import dev.turnback.support.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** One file's document and its editor, whose caret is in the first line. For the UI thread. */
final class Buffer {
  record Mark(String lines, GutterIconRenderer icon) {}

  final Path path;
  final VirtualFile file;
  final Document document;
  final Editor editor;
  final Map<RangeHighlighter, Mark> marks = new LinkedHashMap<>();

  /** Null until its editor is opened. */
  Project project;

  String text;

  Buffer(Path path) {
    this.path = path;
    text = Sandbox.io(() -> Files.readString(path));
    file =
        Fakes.of(
            VirtualFile.class,
            Map.of(
                "getPath", call -> path.toString(),
                "isInLocalFileSystem", call -> true,
                "getCharset", call -> UTF_8));
    document =
        Fakes.of(
            Document.class,
            Map.of(
                "getImmutableCharSequence", call -> text,
                "getModificationStamp", call -> (long) text.hashCode(),
                "getLineCount", call -> text.split("\n", -1).length,
                "getLineStartOffset", call -> start(call.getArgument(0)),
                "getLineEndOffset", call -> start(call.<Integer>getArgument(0) + 1) - 1));
    var caret = Fakes.of(CaretModel.class, Map.of());
    var markup =
        Fakes.of(
            MarkupModel.class,
            Map.of(
                "addRangeHighlighter",
                call -> highlighter(text.substring(call.getArgument(0), call.getArgument(1))),
                "removeHighlighter",
                call -> marks.remove(call.<RangeHighlighter>getArgument(0))));
    editor =
        Fakes.of(
            Editor.class,
            Map.of(
                "getDocument", call -> document,
                "getCaretModel", call -> caret,
                "getMarkupModel", call -> markup,
                "getProject", call -> project));
  }

  private int start(int line) {
    return Stream.of(text.split("\n", -1)).limit(line).mapToInt(it -> it.length() + 1).sum();
  }

  private RangeHighlighter highlighter(String lines) {
    return Fakes.of(
        RangeHighlighter.class,
        Map.of(
            "setGutterIconRenderer",
            call ->
                marks.put(
                    (RangeHighlighter) call.getMock(), new Mark(lines, call.getArgument(0)))));
  }
}
